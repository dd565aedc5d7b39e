//! What a closure gives, wrapped so that a wrong type is one error at the user's expression.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Expr, Ident};

use crate::errors::{ends, require};
use crate::output::{generated, private};

/// `value`, which must be a row; the error if it is not is at `body`.
pub(crate) fn checked_row(value: &TokenStream, body: &Expr) -> TokenStream {
    let span = generated(body.span());
    let private = private(span);
    let check = require(
        &quote!(#private::RowType),
        &quote_spanned!(span=> #private::phantom(&row)),
        ends(body),
    );
    quote_spanned!(span=> match (#value) { row => { #check (&&#private::Probe(&row)).row_kind().keep(row) } })
}

/// The iterator `rows` in a box. Its items must be rows; the error if they are not is at `body`.
pub(super) fn boxed_rows(rows: &TokenStream, body: &Expr) -> TokenStream {
    let span = generated(body.span());
    let private = private(span);
    let item = quote_spanned!(span=> #private::phantom_item(&rows));
    let check = require(&quote!(#private::View), &item, ends(body));
    quote_spanned! {span=>
        match #rows { rows => { #check (&&#private::Probe(&rows)).rows_kind().keep(::std::boxed::Box::new(rows)) } }
    }
}

/// `value` as a `bool`, with no token of ours for an error to point at.
pub(super) fn condition(value: &impl ToTokens, span: Span) -> TokenStream {
    quote_spanned!(span=> (if (#value) { true } else { false }))
}

/// The call that writes `value`; the error if it cannot be written is at `body`.
pub(super) fn put(value: &TokenStream, body: &Expr) -> TokenStream {
    let (first, last) = ends(body);
    // The compiler reports the trait at each argument, and only once if they have the same extent.
    let (private, output) = (private(generated(first)), Ident::new("output", generated(last)));
    let value = quote_spanned!(generated(last)=> (#value));
    quote_spanned!(generated(first)=> #private::View::put_in(&#value, &mut *#output))
}
