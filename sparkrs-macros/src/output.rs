//! What every expansion needs: the path to the runtime, spans, and a way to gather errors.

use proc_macro_crate::{FoundCrate, crate_name};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{quote, quote_spanned};

/// The span for generated code that stands for the user's code at `span`. Errors point there, while
/// lints leave it alone and its variables cannot clash with the user's.
pub(crate) fn generated(span: Span) -> Span {
    Span::mixed_site().located_at(span)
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

/// A variable of the generated code.
pub(crate) fn variable(name: &str) -> Ident {
    Ident::new(name, Span::mixed_site())
}

/// The hidden module that generated code names.
pub(crate) fn private(span: Span) -> TokenStream {
    let root = root(span);
    quote_spanned!(span=> #root::__private::expansion)
}

/// The names in `path` after those of [`private`], if it starts with them.
pub(crate) fn within_private(path: &syn::Path) -> Option<Vec<String>> {
    let mut names = path.segments.iter().skip(1).map(|segment| segment.ident.to_string());
    (names.next()? == "__private").then(|| names.skip(1).collect())
}

/// The crate `sparkrs`, under whatever name the user's manifest gives it.
pub(crate) fn root(span: Span) -> TokenStream {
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
    quote_spanned!(span=> ::#name)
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

/// `items` as a balanced tree, in which `pair` joins two subtrees.
pub(crate) fn tree(
    items: &[TokenStream],
    pair: &dyn Fn(TokenStream, TokenStream) -> TokenStream,
) -> Option<TokenStream> {
    if items.len() < 2 {
        return items.first().cloned();
    }
    let (left, right) = items.split_at(items.len() / 2);
    Some(pair(tree(left, pair)?, tree(right, pair)?))
}
