//! The code for a closure in each of the runtime's shapes.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Expr, Ident, Pat};

use super::columns::SQL;
use super::findings::Findings;
use super::methods::Effect;
use super::scope::{FieldPath, Name, Origin, SOME};
use super::walk::{Access, Use, Walker};
use super::{Lambda, fallible, terms, unseen};
use crate::output::{ends, generated, private, require, site, variable};

/// A closure as an expression of the runtime's type `Closure`, and what it does with its row.
pub(crate) struct Expanded {
    pub(crate) code: TokenStream,
    /// The fields whose values it looks at.
    pub(crate) reads: Vec<FieldPath>,
    /// The fields that it only moves into its result, as (path in the result, path in the row).
    pub(crate) passes: Vec<(FieldPath, FieldPath)>,
    /// It is given a reference to its row.
    pub(crate) by_ref: bool,
    /// It visibly only borrows some part of its row.
    pub(crate) borrows: bool,
    /// What its first term reads, if it is a test and that term may be lifted out of it.
    pub(crate) liftable: Option<Vec<FieldPath>>,
    span: Span,
}

/// Fields, as an expression whose type is the runtime's `Reading`.
pub(crate) struct Reads<'a>(pub(crate) &'a [FieldPath]);

impl ToTokens for Reads<'_> {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let private = private(Span::mixed_site());
        let (mut whole, mut partly) = (Vec::new(), Vec::new());
        for path in self.0 {
            let mut names: Vec<_> = path
                .iter()
                .filter(|step| *step != SOME && *step != SQL && !step.starts_with('.'))
                .collect();
            if path.last().is_none_or(|last| last != SOME) {
                let Some(last) = names.pop() else {
                    return tokens.extend(quote!(#private::Everything {}));
                };
                whole.push(last);
            }
            partly.extend(names);
        }
        tokens.extend(quote!(#private::Reading::<{ #private::bits(&[#(#whole),*]) }, { #private::bits(&[#(#partly),*]) }>));
    }
}

impl Expanded {
    /// `code` that takes its row whole, and of which nothing else is known.
    pub(crate) fn opaque(code: TokenStream, span: Span) -> Self {
        Self {
            code,
            reads: vec![Vec::new()],
            passes: Vec::new(),
            by_ref: false,
            borrows: false,
            liftable: None,
            span,
        }
    }

    /// An expression of type `Func`, for a closure from [`Lambda::key`] or [`Lambda::test`].
    pub(crate) fn into_func(self) -> TokenStream {
        let (private, reads, code) = (private(self.span), Reads(&self.reads), &self.code);
        quote_spanned!(self.span=> #private::Func::__new(#reads, #code))
    }
}

/// What the closure's parameters are.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Parameters {
    /// One row, by value.
    Row,
    /// One row, by reference.
    RowReference,
    /// Anything else, which is read whole.
    Other,
}

/// A body after the walk.
struct Walked {
    found: Findings,
    access: Access,
    by_value: Vec<Name>,
    /// The body, or its terms.
    parts: Vec<Expr>,
}

/// How the body is walked.
#[derive(Clone)]
enum Body {
    Whole(Use),
    Terms,
}

impl Lambda {
    fn walk_once(
        &self,
        parameters: Parameters,
        access: Access,
        body: &Body,
        by_value: Vec<Name>,
    ) -> Walked {
        let mut walker = Walker::new(access, by_value);
        let mut unfollowed = Vec::new();
        if parameters == Parameters::Other {
            self.parameters.iter().for_each(|parameter| walker.scope.declare(parameter));
            unfollowed.push(Vec::new());
        } else {
            walker.scope.declare_row(
                &self.parameters[0],
                &[],
                Origin::Parameter { reference: parameters == Parameters::RowReference },
                &mut unfollowed,
            );
        }
        let mut parts = if matches!(body, Body::Terms) {
            terms::split(&self.body)
        } else {
            vec![self.body.clone()]
        };
        for part in &mut parts {
            match body {
                Body::Whole(usage) => walker.walk(part, usage.clone()),
                Body::Terms => walker.walk_term(part),
            }
        }
        let Walker { mut found, by_value, .. } = walker;
        let whole = found.captures.iter().filter(|capture| capture.members.is_empty());
        let captured: Vec<_> = whole.map(|capture| &capture.root).collect();
        for hidden in &mut found.hidden_macros {
            hidden.suspects.retain(|name| !captured.contains(&&Name::of(name)));
        }
        found.needs_ownership |= !unfollowed.is_empty();
        for path in unfollowed {
            found.terms.iter_mut().for_each(|term| term.usage.read(path.clone()));
            found.usage.read(path);
        }
        Walked { found, access, by_value, parts }
    }

    /// Walks the body once to learn how it should be given its row, and again to rewrite it so.
    fn walk(
        &self,
        parameters: Parameters,
        mut body: Body,
        access: impl FnOnce(&Findings) -> Access,
    ) -> Walked {
        let first = self.walk_once(parameters, Access::AsWritten, &body, Vec::new()).found;
        // With another way out, the last expression is not the only result.
        if first.exits {
            body = Body::Whole(Use::Value);
        }
        self.walk_once(parameters, access(&first), &body, first.hidden_names)
    }

    /// Walks a closure that takes its row by value, and lends it the row if that saves allocations.
    /// Only a row that comes straight from a block has any to save.
    fn walk_owner(&self, usage: Use, lending: Lending) -> Walked {
        self.walk(Parameters::Row, Body::Whole(usage), |found| {
            let pays =
                lending == Lending::Preferred || lending == Lending::IfBorrowed && found.borrows;
            if pays && !found.needs_ownership { Access::Lent } else { Access::AsWritten }
        })
    }

    /// The body as written, as an expression that can be a part of another closure's body.
    pub(crate) fn enclosed_body(&self) -> TokenStream {
        let found = self
            .walk_once(Parameters::Other, Access::AsWritten, &Body::Whole(Use::Value), Vec::new())
            .found;
        self.enclose(&self.body, found.exits)
    }

    fn value(&self, walked: &Walked) -> TokenStream {
        self.enclose(&walked.parts[0], walked.found.exits)
    }

    /// `body` as one expression, which `return` and `?` leave without leaving the code around it.
    fn enclose(&self, body: &Expr, exits: bool) -> TokenStream {
        let span = generated(self.span);
        if !exits && self.returns.is_none() {
            return body.to_token_stream();
        }
        let (private, returns) = (private(span), self.returns.iter());
        quote_spanned!(span=> #private::once(|| #(-> #returns)* { #body }))
    }

    /// For `map` and `filter_map`. With `passes`, the result is the row that comes out.
    pub(crate) fn mapper(&self, row: &TokenStream, lending: Lending, passes: bool) -> Expanded {
        let walked =
            self.walk_owner(if passes { Use::Result(Vec::new()) } else { Use::Value }, lending);
        let shape = if walked.access == Access::Lent { "by_ref" } else { "by_value" };
        let (mut value, span) = (self.value(&walked), generated(self.span));
        if self.operator == "filter_map" {
            value = quote_spanned!(span=> ::core::convert::identity::<::core::option::Option<_>>(#value));
        }
        self.assemble(shape, row, &checked_row(&value, &self.body), walked, false)
    }

    /// For `flat_map`.
    pub(crate) fn flattener(&self, row: &TokenStream, lending: Lending) -> Expanded {
        let mut walked = self.walk_owner(Use::Value, lending);
        super::splitting::offer(&mut walked.parts[0]);
        let (items, span) = (self.value(&walked), generated(self.body.span()));
        let put = put(&quote_spanned!(span=> item), &self.body);
        let body = quote_spanned! {span=>
            for item in (#items) {
                #put?;
            }
            ::core::result::Result::Ok(())
        };
        self.emitter(row, &body, walked)
    }

    /// For `try_map`.
    pub(crate) fn attempter(&self, row: &TokenStream, lending: Lending) -> Expanded {
        let walked = self.walk_owner(Use::Value, lending);
        let (result, output) =
            (fallible::with_failures(self, &walked.parts[0]), variable("output"));
        let span = generated(self.span);
        let put = put(&quote_spanned!(span=> value), &self.body);
        let body = quote_spanned! {span=>
            #output.attempt();
            match #result {
                ::core::result::Result::Ok(value) => #put,
                ::core::result::Result::Err(failure) => #output.fail(failure),
            }
        };
        self.emitter(row, &body, walked)
    }

    fn emitter(&self, row: &TokenStream, body: &TokenStream, walked: Walked) -> Expanded {
        self.assemble(
            if walked.access == Access::Lent { "emit_by_ref" } else { "emit" },
            row,
            body,
            walked,
            true,
        )
    }

    /// For a filter that is fused with other operators.
    pub(crate) fn fused_test(&self, row: &TokenStream) -> Expanded {
        let walked =
            self.walk(Parameters::RowReference, Body::Whole(Use::Value), |_| Access::AsWritten);
        let (value, span) = (self.value(&walked), generated(self.span));
        self.assemble("by_ref", row, &condition(&value, span), walked, false)
    }

    /// For a test whose terms can run one by one.
    pub(crate) fn test(&self, row: &TokenStream) -> Expanded {
        let walked = self.walk(Parameters::RowReference, Body::Terms, |_| Access::AsWritten);
        let (output, span) = (variable("output"), generated(self.span));
        let value = if walked.found.terms.is_empty() {
            condition(&self.value(&walked), span)
        } else {
            let terms = (0_u32..).zip(&walked.parts).map(|(index, term)| {
                let term = condition(term, span);
                quote_spanned!(span=> (if #output.wants(#index) { #term } else { true }))
            });
            quote_spanned!(span=> #(#terms)&&*)
        };
        let body = quote_spanned!(span=> let passes = #value; #output.put(&passes));
        self.assemble("emit_by_ref", row, &body, walked, true)
    }

    /// For a key, or any other value that is computed from a borrowed row and only written.
    pub(crate) fn key(&self, row: &TokenStream) -> Expanded {
        let usage =
            if self.returns.is_some() { Use::Result(Vec::new()) } else { Use::View(Vec::new()) };
        let walked = self.walk(Parameters::RowReference, Body::Whole(usage), |_| Access::Key);
        self.assemble("emit_by_ref", row, &put(&self.value(&walked), &self.body), walked, true)
    }

    /// For `|state, value| …`. `types` is a pair of `Type`s.
    pub(crate) fn binary(&self, types: &TokenStream) -> Expanded {
        let walked = self.walk(Parameters::Other, Body::Whole(Use::Value), |_| Access::AsWritten);
        self.assemble("binary", types, &self.value(&walked), walked, false)
    }

    /// For `|key, rows| …`. `types` is a pair of `Type`s, and `items` makes something iterable of
    /// the closure's value, which with `fallible` is a `Result<_, Failure>`.
    pub(crate) fn over_rows(
        &self,
        types: &TokenStream,
        fallible: bool,
        items: impl FnOnce(TokenStream) -> TokenStream,
    ) -> Expanded {
        let mut walked =
            self.walk(Parameters::Other, Body::Whole(Use::Value), |_| Access::AsWritten);
        walked.found.usage.effect = Effect::Anything;
        let value = if fallible {
            fallible::with_failures(self, &walked.parts[0])
        } else {
            self.value(&walked)
        };
        let (items, span) = (items(value), generated(self.body.span()));
        let rows = quote_spanned!(span=> ::core::iter::IntoIterator::into_iter(#items));
        self.assemble("over_rows", types, &boxed_rows(&rows, &self.body), walked, false)
    }

    /// Wraps `body` in a closure that is given its captures, by the runtime's function `shape`.
    fn assemble(
        &self,
        shape: &str,
        types: &TokenStream,
        body: &TokenStream,
        walked: Walked,
        writes: bool,
    ) -> Expanded {
        let Walked { found, access, by_value, .. } = walked;
        let span = generated(self.span);
        let (private, shape) = (private(span), Ident::new(shape, span));
        let mut parameters: Vec<_> =
            self.parameters.iter().map(|pattern| parameter(pattern, access)).collect();
        parameters.extend(writes.then(|| variable("output").into_token_stream()));
        let holes = parameters.iter().map(|_| quote!(_));
        let names: Vec<_> =
            (0..found.captures.len()).map(|index| variable(&format!("capture{index}"))).collect();
        let pattern = names.iter().fold(quote!(()), |earlier, name| quote!((#earlier, #name)));
        let bindings =
            found.captures.iter().zip(&names).map(|(capture, name)| capture.bind(name, &by_value));
        let receivers = found.receivers.iter().map(|(name, value)| quote!(let #name = #value;));
        let (site, summary) = (site(&self.operator), found.summary());
        let borrows =
            found.captures.iter().enumerate().map(|(index, capture)| capture.borrow(index));
        let shipped = found.captures.iter().enumerate().map(|(index, capture)| capture.ship(index));
        let constants = if found.uses_constants() { &found.constants[..] } else { &[] };
        let capturing = quote_spanned! {span=>
            #private::Capturing::new(#site, #summary, ::std::vec![#(#constants),*]) #(#shipped)*
        };
        // A field behind a reference is borrowed past the variable, which the proof would not see.
        let moves =
            found.hidden_macros.iter().any(|hidden| hidden.names_fields).then(|| quote!(move));
        let code = quote_spanned! {span=>
            #[inline(always)]
            #moves |#pattern, #(#parameters),*| { #(#bindings)* #(#receivers)* #body }
        };
        let closure = if found.hidden_macros.is_empty() {
            // Called names have their own proofs, and a second would repeat their errors.
            let proof = (!found.calls_names)
                .then(|| quote_spanned!(span=> let _: fn(_, #(#holes),*) -> _ = closure.code();));
            quote_spanned!(span=> let closure = #private::#shape(#types, #capturing, #code); #proof closure)
        } else {
            let copied = moves.map(|_| quote_spanned!(span=> let _ = closure.code();));
            let make = quote_spanned!(span=> let closure = #private::#shape(given.0, given.1, #code); #copied closure);
            unseen::capturing_nothing(
                &quote_spanned!(span=> (#types, #capturing)),
                &make,
                &found.hidden_macros,
                span,
            )
        };
        let mistakes = found.mistakes.iter().map(syn::Error::to_compile_error);
        let code = quote_spanned!(span=> { use #private::dispatch::*; #(#mistakes)* #(#borrows)* #closure });
        let first = found
            .terms
            .first()
            .filter(|term| term.usage.effect == Effect::None && !term.usage.reads.is_empty());
        Expanded {
            code,
            liftable: first.map(|term| term.usage.reads.clone()),
            reads: found.usage.reads,
            passes: found.passes.into_iter().map(|pass| (pass.to, pass.from)).collect(),
            by_ref: access == Access::Lent,
            borrows: found.borrows,
            span,
        }
    }
}

/// Whether a closure that takes its row by value may be lent it instead.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Lending {
    /// The row is another closure's result, which is free to move.
    Never,
    /// If the closure only borrows some field.
    IfBorrowed,
    /// If at all possible, because a filter before it borrows from the same row.
    Preferred,
}

fn parameter(pattern: &Pat, access: Access) -> TokenStream {
    match pattern {
        Pat::Type(syn::PatType { pat, ty, .. }) if access == Access::Lent => quote!(#pat: &#ty),
        _ => pattern.to_token_stream(),
    }
}

/// `value`, which must be a row; the error if it is not is at `body`.
pub(crate) fn checked_row(value: &TokenStream, body: &Expr) -> TokenStream {
    let span = generated(body.span());
    let private = private(span);
    let check = require(
        &quote!(#private::Encoder),
        &quote_spanned!(span=> #private::phantom(&row)),
        ends(body),
    );
    quote_spanned!(span=> match (#value) { row => { #check (&&#private::Probe(&row)).row_kind().keep(row) } })
}

/// The iterator `rows` in a box. Its items must be rows; the error if they are not is at `body`.
fn boxed_rows(rows: &TokenStream, body: &Expr) -> TokenStream {
    let span = generated(body.span());
    let private = private(span);
    let item = quote_spanned!(span=> #private::phantom_item(&rows));
    let check = require(&quote!(#private::View), &item, ends(body));
    quote_spanned! {span=>
        match #rows { rows => { #check (&&#private::Probe(&rows)).rows_kind().keep(::std::boxed::Box::new(rows)) } }
    }
}

/// `value` as a `bool`, with no token of ours for an error to point at.
fn condition(value: &impl ToTokens, span: Span) -> TokenStream {
    quote_spanned!(span=> (if (#value) { true } else { false }))
}

/// The call that writes `value`; the error if it cannot be written is at `body`.
fn put(value: &TokenStream, body: &Expr) -> TokenStream {
    let (first, last) = ends(body);
    // The compiler reports the trait at each argument, and only once if they have the same extent.
    let (private, output) = (private(generated(first)), Ident::new("output", generated(last)));
    let value = quote_spanned!(generated(last)=> (#value));
    quote_spanned!(generated(first)=> #private::View::put_in(&#value, &mut *#output))
}
