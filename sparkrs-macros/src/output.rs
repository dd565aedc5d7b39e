//! What every expansion needs: the path to the runtime, spans, and a way to gather errors.

use proc_macro_crate::{FoundCrate, crate_name};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{quote, quote_spanned};

/// The span for generated code that stands for the user's code at `span`. Errors point there, while
/// lints leave it alone and its variables cannot clash with the user's.
pub(crate) fn generated(span: Span) -> Span {
    Span::mixed_site().located_at(span)
}

/// A variable of the generated code.
pub(crate) fn variable(name: &str) -> Ident {
    Ident::new(name, Span::mixed_site())
}

/// The hidden module that generated code names, under whatever name the user's manifest gives the crate.
pub(crate) fn private(span: Span) -> TokenStream {
    thread_local! {
        /// The name, with the folder of the manifest that it is from: an editor's server expands
        /// the macros of many crates.
        static NAME: std::cell::RefCell<Option<(Option<std::ffi::OsString>, String)>> = const { std::cell::RefCell::new(None) };
    }
    let manifest = std::env::var_os("CARGO_MANIFEST_DIR");
    let name = NAME.with_borrow_mut(|known| {
        known.take_if(|(folder, _)| *folder != manifest);
        let find = || match crate_name("sparkrs") {
            Ok(FoundCrate::Name(name)) => name,
            Ok(FoundCrate::Itself) | Err(_) => "sparkrs".to_owned(),
        };
        Ident::new(&known.get_or_insert_with(|| (manifest, find())).1, span)
    });
    quote_spanned!(span=> ::#name::__private)
}

/// The `Site` of the operator whose name is the user's token `operator`.
pub(crate) fn site(operator: &Ident) -> TokenStream {
    let (private, name, span) =
        (private(Span::mixed_site()), operator.to_string(), operator.span().unwrap());
    let (file, line) = (span.file(), u32::try_from(span.line()).unwrap_or(u32::MAX));
    quote!(#private::Site::new(#name, #file, #line))
}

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
