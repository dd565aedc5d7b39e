//! What every expansion needs: the path to the runtime, and the spans of generated code.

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
