//! Errors at the user's tokens: those that the macro finds, and those that it has the compiler find.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};

use crate::output::{generated, variable};

/// Errors in the place of an expression.
#[allow(clippy::needless_pass_by_value, reason = "it is given to `unwrap_or_else`")]
pub(crate) fn error_expression(error: syn::Error) -> TokenStream {
    let errors = error.to_compile_error();
    quote!({ #errors })
}

/// The mistakes found so far, to be reported together.
#[derive(Default)]
pub(crate) struct Errors(Option<syn::Error>);

impl Errors {
    pub(crate) fn add(&mut self, error: syn::Error) {
        match &mut self.0 {
            Some(earlier) => earlier.combine(error),
            none => *none = Some(error),
        }
    }

    pub(crate) fn at(&mut self, tokens: impl quote::ToTokens, message: impl std::fmt::Display) {
        self.add(syn::Error::new_spanned(tokens, message));
    }

    pub(crate) fn finish(self) -> syn::Result<()> {
        self.0.map_or(Ok(()), Err)
    }
}

/// The spans of the first and the last of `tokens`. Stable Rust cannot join spans, but an error at
/// code that starts with the one and ends with the other covers all between them.
pub(crate) fn ends(tokens: impl quote::ToTokens) -> (Span, Span) {
    let mut spans = tokens.into_token_stream().into_iter().map(|token| token.span());
    let first = spans.next().unwrap_or_else(Span::call_site);
    (first, spans.last().unwrap_or(first))
}

/// An expression that asks for the trait `path` of the type in `phantom`, a `PhantomData`. The trait
/// has a function `required() -> PhantomData<Self>`, so its error shows only the user's code at `ends`.
pub(crate) fn require(
    path: &TokenStream,
    phantom: &TokenStream,
    ends: (Span, Span),
) -> TokenStream {
    let at_first = |mut token: proc_macro2::TokenTree| {
        token.set_span(ends.0);
        token
    };
    let path: TokenStream = path.clone().into_iter().map(at_first).collect();
    let call = quote_spanned!(ends.1=> ::required());
    quote_spanned!(generated(ends.0)=> let _ = [#phantom, #path #call];)
}

/// An error for a trait to give, with words that only the macro knows.
pub(crate) struct Diagnostic<'a> {
    /// The trait's name, which the error shows as not implemented.
    pub(crate) name: &'a str,
    pub(crate) message: String,
    pub(crate) label: &'a str,
    pub(crate) notes: &'a [&'a str],
}

impl Diagnostic<'_> {
    /// A block that gives the error at `ends`, unless the type in the `PhantomData` `fault` is `()`.
    pub(crate) fn unless_unit(&self, fault: &TokenStream, ends: (Span, Span)) -> TokenStream {
        self.unless(&quote!(), &quote!(()), fault, ends)
    }

    /// The same, unless it is `passing`, a type with the parameters `generics`.
    pub(crate) fn unless(
        &self,
        generics: &TokenStream,
        passing: &TokenStream,
        phantom: &TokenStream,
        ends: (Span, Span),
    ) -> TokenStream {
        let marker = quote!(::core::marker::PhantomData);
        let (Self { message, label, notes, .. }, name) = (self, variable(self.name));
        let check = require(&quote!(#name), phantom, ends);
        quote!({
            #[diagnostic::on_unimplemented(message = #message, label = #label, #(note = #notes),*)]
            trait #name { fn required() -> #marker<Self> { #marker } }
            #[diagnostic::do_not_recommend]
            impl #generics #name for #passing {}
            #check
        })
    }
}
