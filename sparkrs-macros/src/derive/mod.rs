//! `#[derive(Encoder)]`: parse the attributes, decide on a layout, expand it.

mod attributes;
mod expand;
mod layout;

use proc_macro2::TokenStream;
use quote::quote;
use syn::DeriveInput;

use crate::output::Errors;

pub(crate) fn expand(input: &DeriveInput) -> TokenStream {
    let mut errors = Errors::default();
    let layout = layout::Layout::of(input, &mut errors);
    match errors.finish() {
        Ok(()) => expand::encoder(input, &layout),
        Err(error) => {
            // The type still is an `Encoder`, so that its uses add no errors of their own.
            let (errors, stub) = (error.to_compile_error(), expand::stub(input));
            quote!(#errors #stub)
        }
    }
}
