//! What rust-analyzer needs to complete a name inside `pipeline!`.
//!
//! It expands the macro twice, once with a marker at the cursor, and looks for the cursor at the same
//! offset in both. A closure's summary names its fields before its body does, so there the offsets
//! differ. The chain as written therefore comes first, in code that is never run.

use proc_macro2::{TokenStream, TokenTree};
use quote::quote;

/// `expansion`, after a copy of `written` if rust-analyzer is asking. The compiler gets no copy.
pub(super) fn with_copy(written: &TokenStream, expansion: TokenStream) -> TokenStream {
    let is_editor = |program: std::path::PathBuf| {
        program.file_name().is_some_and(|name| name.to_string_lossy().starts_with("rust-analyzer"))
    };
    if !std::env::current_exe().is_ok_and(is_editor)
        || written.clone().into_iter().any(lists_strings)
    {
        return expansion;
    }
    quote!({ if false { let _ = (#written); } #expansion })
}

/// Whether these are several column strings, for which the operator as written has too few parameters.
fn lists_strings(token: TokenTree) -> bool {
    let TokenTree::Group(group) = token else { return false };
    let arguments = Vec::from_iter(group.stream());
    matches!(&arguments[..], [TokenTree::Literal(first), _, _, ..] if first.to_string().ends_with(['"', '#']))
}
