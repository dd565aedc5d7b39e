//! The procedural macros of [sparkrs](https://docs.rs/sparkrs). Depend on that crate, not on this one.

mod closure;
mod derive;
mod entry;
mod output;
mod pipeline;
mod row;
mod sql;

use proc_macro::TokenStream;

/// Makes a struct or an enum a row type.
#[proc_macro_derive(Encoder, attributes(encoder))]
pub fn derive_encoder(input: TokenStream) -> TokenStream {
    derive::expand(&syn::parse_macro_input!(input)).into()
}

/// Checks the closures of a chain of operators, and fuses them.
#[proc_macro]
pub fn pipeline(input: TokenStream) -> TokenStream {
    pipeline::expand(input.into()).into()
}

/// Makes a closure into a `Func`.
#[proc_macro]
pub fn func(input: TokenStream) -> TokenStream {
    closure::expand_func(input.into()).unwrap_or_else(output::error_expression).into()
}

/// Makes an anonymous row.
#[proc_macro]
pub fn row(input: TokenStream) -> TokenStream {
    syn::parse(input)
        .and_then(|row| row::expand(&row))
        .unwrap_or_else(output::error_expression)
        .into()
}

/// Marks the `main` function of a job.
#[proc_macro_attribute]
pub fn main(arguments: TokenStream, item: TokenStream) -> TokenStream {
    entry::expand(&arguments.into(), syn::parse_macro_input!(item)).into()
}
