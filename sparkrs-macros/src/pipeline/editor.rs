//! What rust-analyzer needs to complete a name inside `pipeline!`.
//!
//! It expands the macro twice, once with a marker at the cursor, and looks for the cursor at the same
//! offset in both. A closure's summary names its fields before its body does, so there the offsets
//! differ. The chain as written therefore comes first, in code that is never run.

use std::path::Path;
use std::sync::LazyLock;

use proc_macro2::{Group, TokenStream, TokenTree};
use quote::quote;
use syn::parse::Parser;
use syn::punctuated::Punctuated;
use syn::{LitStr, Token};

/// Whether rust-analyzer loaded the macros. The compiler would refuse the chain as written.
pub(super) static IS_ASKING: LazyLock<bool> =
    LazyLock::new(|| std::env::current_exe().is_ok_and(|program| is_editor(&program)));

fn is_editor(program: &Path) -> bool {
    program.file_name().is_some_and(|name| name.to_string_lossy().starts_with("rust-analyzer"))
}

/// `expansion`, after a copy of `written`.
pub(super) fn with_copy(written: TokenStream, expansion: &TokenStream) -> TokenStream {
    let copy = written.into_iter().map(with_one_string);
    quote!({ if false { let _ = (#(#copy)*); } #expansion })
}

/// `arguments`, or the first of them if they are column strings. As written, an operator has one
/// parameter for those, and the editor would mark the others as a mistake.
fn with_one_string(arguments: TokenTree) -> TokenTree {
    let TokenTree::Group(group) = &arguments else { return arguments };
    let strings = Punctuated::<LitStr, Token![,]>::parse_terminated.parse2(group.stream());
    let Some(first) = strings.ok().and_then(|strings| strings.into_iter().next()) else {
        return arguments;
    };
    let mut first = Group::new(group.delimiter(), quote!(#first));
    first.set_span(group.span());
    first.into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_rust_analyzers_server_is_an_editor() {
        assert!(is_editor(Path::new("/toolchain/libexec/rust-analyzer-proc-macro-srv")));
        assert!(is_editor(Path::new("rust-analyzer.exe")));
        assert!(!is_editor(Path::new("/home/rust-analyzer/bin/rustc")));
        assert!(!*IS_ASKING);
    }

    #[test]
    fn the_cursor_has_one_offset_whatever_the_expansion_holds() {
        let offset = |field: TokenStream| {
            let written = quote!(orders.filter(|o| o.#field > 1.0).count());
            let expansion = quote!(summary(stringify!(#field)).run(#written));
            with_copy(written, &expansion).to_string().find("o . am").unwrap()
        };
        assert_eq!(offset(quote!(am)), offset(quote!(am_and_a_marker)));
    }

    #[test]
    fn the_copy_gives_each_operator_one_string() {
        let written = quote!(orders.map(|o| f("a", "b")).sort_by("a", r"b").join(&c, k, k));
        let copy = quote!(orders.map(|o| f("a", "b")).sort_by("a").join(&c, k, k));
        let expected = quote!({ if false { let _ = (#copy); } expansion });
        assert_eq!(with_copy(written, &quote!(expansion)).to_string(), expected.to_string());
    }
}
