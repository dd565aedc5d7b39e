//! What a walk over a closure finds: plain data, and its form in the expansion.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::Ident;

use super::captures::Capture;
use super::methods::Effect;
use super::scope::{FieldPath, Name};
use super::unseen::Hidden;
use crate::output::private;

/// A field that the closure only moves into its result.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Pass {
    /// An empty name is a step into `desc(…)` or its like.
    pub(crate) to: FieldPath,
    pub(crate) from: FieldPath,
    /// For `Struct { listed, ..from }`: the listed fields.
    pub(crate) except: Option<Vec<String>>,
}

/// What an expression does.
#[derive(Default)]
pub(super) struct Usage {
    pub(super) reads: Vec<FieldPath>,
    /// Positions in [`Findings::constants`].
    pub(super) constants: Vec<usize>,
    pub(super) effect: Effect,
}

impl Usage {
    pub(super) fn read(&mut self, path: FieldPath) {
        if !self.reads.contains(&path) {
            self.reads.push(path);
        }
    }
}

/// One operand of a test's outermost `&&`.
pub(super) struct Term {
    pub(super) text: String,
    pub(super) usage: Usage,
    pub(super) form: Form,
    /// It is a column string's, and compares by SQL's rules.
    pub(super) sql: bool,
}

/// What a term compares, if that is all it does. `Op`s and the `Unit` go by their names in the runtime.
pub(super) struct Form {
    /// How its one field compares with the constants at these positions.
    pub(super) bounds: Vec<(&'static str, usize)>,
    /// What of that field it compares.
    pub(super) unit: &'static str,
    /// The constant is a collection, which it asks with `contains`.
    pub(super) calls_contains: bool,
    /// How fields compare with each other.
    pub(super) pairs: Vec<(FieldPath, &'static str, FieldPath)>,
}

impl Default for Form {
    fn default() -> Self {
        Self { bounds: Vec::new(), unit: "Value", calls_contains: false, pairs: Vec::new() }
    }
}

impl Form {
    pub(super) fn bound(op: &'static str, constant: usize) -> Self {
        Self { bounds: vec![(op, constant)], ..Self::default() }
    }

    /// That of the opposite term, if this one tests for equality with a constant.
    pub(super) fn negated(self) -> Option<Self> {
        let [("Eq", constant)] = self.bounds[..] else { return None };
        Some(Self { bounds: vec![("Ne", constant)], ..self })
    }

    /// Its fields in the runtime's `Term`.
    fn fields(&self, private: &TokenStream) -> TokenStream {
        let name = |name| Ident::new(name, Span::call_site());
        let bounds = self.bounds.iter().map(|&(op, constant)| {
            let op = name(op);
            quote!((#private::Op::#op, #constant))
        });
        let pairs = self.pairs.iter().map(|(left, op, right)| {
            let (left, op, right) = (names(left), name(op), names(right));
            quote!((#left, #private::Op::#op, #right))
        });
        let (unit, calls_contains) = (name(self.unit), self.calls_contains);
        quote!(bounds: &[#(#bounds),*], unit: #private::Unit::#unit, calls_contains: #calls_contains, pairs: &[#(#pairs),*])
    }
}

#[derive(Default)]
pub(super) struct Findings {
    pub(super) captures: Vec<Capture>,
    pub(super) usage: Usage,
    pub(super) passes: Vec<Pass>,
    pub(super) terms: Vec<Term>,
    /// Expressions of type `Constant`.
    pub(super) constants: Vec<TokenStream>,
    /// The names inside macros that we cannot see into.
    pub(super) hidden_names: Vec<Name>,
    /// Those macros.
    pub(super) hidden_macros: Vec<Hidden>,
    /// It calls a function by a name that could be a variable's.
    pub(super) calls_names: bool,
    /// It has a `use`, a `fn` or another item.
    pub(super) declares_items: bool,
    pub(super) mistakes: Vec<syn::Error>,
    /// It may end before its last expression: by `return`, by `?`, or in such a macro.
    pub(super) exits: bool,
    /// It visibly only borrows some part of the row.
    pub(super) borrows: bool,
    /// It uses the row in a way that only an owned row allows, for all we know.
    pub(super) needs_ownership: bool,
    /// Variables that stand for parts of a lent row as receivers of methods, with their values.
    pub(super) receivers: Vec<(Ident, TokenStream)>,
}

fn names(path: &[String]) -> TokenStream {
    quote!(&[#(#path),*])
}

impl Findings {
    /// Whether the runtime has any use for the constants.
    pub(super) fn uses_constants(&self) -> bool {
        self.usage.effect < Effect::Anything
            || self.terms.first().is_some_and(|term| term.usage.effect == Effect::None)
    }

    /// An expression of type `&'static Summary`.
    pub(super) fn summary(&self) -> TokenStream {
        let private = private(Span::mixed_site());
        let passes = self.passes.iter().map(|Pass { to, from, except }| {
            let (to, from) = (names(to), names(from));
            let except = match except.as_deref().map(names) {
                Some(listed) => quote!(::core::option::Option::Some(#listed)),
                None => quote!(::core::option::Option::None),
            };
            quote!(#private::Pass { to: #to, from: #from, except: #except })
        });
        let terms = self.terms.iter().map(|Term { text, usage, form, sql }| {
            let (reads, constants) = (usage.reads.iter().map(|path| names(path)), &usage.constants);
            let (total, form) = (usage.effect == Effect::None, form.fields(&private));
            quote!(#private::Term { text: #text, reads: &[#(#reads),*], total: #total, constants: &[#(#constants),*], #form, sql: #sql })
        });
        let (reads, pure) =
            (self.usage.reads.iter().map(|path| names(path)), self.usage.effect < Effect::Anything);
        quote_spanned! {Span::mixed_site()=>
            &#private::Summary { reads: &[#(#reads),*], passes: &[#(#passes),*], pure: #pure, terms: &[#(#terms),*] }
        }
    }
}
