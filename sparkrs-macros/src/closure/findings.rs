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
    /// It does arithmetic, so statistics can say nothing of it.
    pub(super) calculates: bool,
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

impl Term {
    /// Whether the runtime may find a test that stands for it, or that it implies.
    pub(super) fn may_be_tested(&self) -> bool {
        self.usage.effect == Effect::None || !self.form.cases.is_empty()
    }
}

/// What a term compares, if that is all it does. `Op`s and `Unit`s go by their names in the runtime.
#[derive(Default)]
pub(super) struct Form {
    /// The cases in which it holds, if it compares its one field with constants.
    pub(super) cases: Vec<Case>,
    /// The constant is a collection, which it asks with `contains`.
    pub(super) calls_contains: bool,
    /// How fields compare with each other.
    pub(super) pairs: Vec<(FieldPath, &'static str, FieldPath)>,
}

/// What of a field is compared, and how with the constants at which positions.
pub(super) struct Case {
    pub(super) unit: &'static str,
    pub(super) bounds: Vec<(&'static str, usize)>,
}

impl Case {
    /// The position of the constant, if it only asks whether the field equals that.
    pub(super) fn equalled(&self) -> Option<usize> {
        let ("Value", [("Eq", constant)]) = (self.unit, &self.bounds[..]) else { return None };
        Some(*constant)
    }
}

impl Form {
    pub(super) fn of(case: Case) -> Self {
        Self { cases: vec![case], ..Self::default() }
    }

    pub(super) fn bound(op: &'static str, constant: usize) -> Self {
        Self::of(Case { unit: "Value", bounds: vec![(op, constant)] })
    }

    /// That of the opposite term, if this one tests for equality with a constant.
    pub(super) fn negated(mut self) -> Option<Self> {
        let [Case { bounds, .. }] = &mut self.cases[..] else { return None };
        let [(op @ "Eq", _)] = &mut bounds[..] else { return None };
        *op = "Ne";
        Some(self)
    }

    /// That of `a || b`, if both compare with constants, and neither by a method that may be the user's.
    pub(super) fn either([a, b]: [Self; 2]) -> Option<Self> {
        let compares = |form: &Self| !form.cases.is_empty() && !form.calls_contains;
        (compares(&a) && compares(&b)).then(|| Self {
            cases: a.cases.into_iter().chain(b.cases).collect(),
            ..Self::default()
        })
    }

    /// That of both terms together, if one is a lower bound and the other an upper one.
    pub(super) fn and(self, other: Self) -> Option<Self> {
        let ([own], [other]) = (&self.cases[..], &other.cases[..]) else { return None };
        let mut bounds = [&own.bounds[..], &other.bounds].concat();
        bounds.sort_unstable();
        let is_range = matches!(bounds[..], [("Ge" | "Gt", _), ("Le" | "Lt", _)]);
        (is_range && own.unit == other.unit).then(|| Self::of(Case { unit: own.unit, bounds }))
    }

    /// Its fields in the runtime's `Term`.
    fn fields(&self, private: &TokenStream) -> TokenStream {
        let name = |name: &str| Ident::new(name, Span::call_site());
        let cases = self.cases.iter().map(|Case { unit, bounds }| {
            let (unit, ops) = (name(unit), bounds.iter().map(|(op, _)| name(op)));
            let constants = bounds.iter().map(|(_, constant)| constant);
            quote!(#private::Case { unit: #private::Unit::#unit, bounds: &[#((#private::Op::#ops, #constants)),*] })
        });
        let pairs = self.pairs.iter().map(|(left, op, right)| {
            let (left, op, right) = (names(left), name(op), names(right));
            quote!((#left, #private::Op::#op, #right))
        });
        let calls_contains = self.calls_contains;
        quote!(cases: &[#(#cases),*], calls_contains: #calls_contains, pairs: &[#(#pairs),*])
    }
}

#[derive(Default)]
pub(super) struct Findings {
    pub(super) captures: Vec<Capture>,
    pub(super) usage: Usage,
    pub(super) passes: Vec<Pass>,
    /// The same of a `flat_map` that does nothing else, for each item of a list.
    pub(super) unnests: Vec<Pass>,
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
    /// The calls, as written, by which it is taken to get a list's items.
    pub(super) list_calls: Vec<syn::ExprMethodCall>,
    /// It uses the row in a closure of its own, or in an `async` block, which may outlive it.
    pub(super) defers: bool,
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
        self.usage.effect < Effect::Anything || self.terms.first().is_some_and(Term::may_be_tested)
    }

    /// An expression of type `&'static Summary`.
    pub(super) fn summary(&self) -> TokenStream {
        let private = private(Span::mixed_site());
        let pass = |Pass { to, from, except }: &Pass| {
            let (to, from) = (names(to), names(from));
            let except = match except.as_deref().map(names) {
                Some(listed) => quote!(::core::option::Option::Some(#listed)),
                None => quote!(::core::option::Option::None),
            };
            quote!(#private::Pass { to: #to, from: #from, except: #except })
        };
        let (passes, unnests) = (self.passes.iter().map(pass), self.unnests.iter().map(pass));
        let terms = self.terms.iter().map(|Term { text, usage, form, sql }| {
            let (reads, constants) = (usage.reads.iter().map(|path| names(path)), &usage.constants);
            let (total, form) = (usage.effect == Effect::None, form.fields(&private));
            quote!(#private::Term { text: #text, reads: &[#(#reads),*], total: #total, constants: &[#(#constants),*], #form, sql: #sql })
        });
        let (reads, pure) =
            (self.usage.reads.iter().map(|path| names(path)), self.usage.effect < Effect::Anything);
        quote_spanned! {Span::mixed_site()=>
            &#private::Summary { reads: &[#(#reads),*], passes: &[#(#passes),*], pure: #pure, terms: &[#(#terms),*], unnests: &[#(#unnests),*] }
        }
    }
}
