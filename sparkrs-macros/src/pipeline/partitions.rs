//! Operators whose closure sees a whole partition. Each becomes `map_partitions_with_index`.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::ExprMethodCall;

use super::Chain;
use super::operators::{Receiver, TypeOf, arguments};
use crate::closure::Lambda;
use crate::errors::Errors;
use crate::output::{generated, private, site, variable};

/// What the user's closure gives.
#[derive(Clone, Copy)]
enum Gives {
    Rows,
    RowsOrError,
    Nothing,
    NothingOrError,
}

fn rewrite(
    chain: &mut Chain,
    call: &ExprMethodCall,
    names: &[&str],
    gives: Gives,
) -> syn::Result<()> {
    let (operator, span) = (&call.method, generated(call.method.span()));
    let mut lambda = Lambda::parse(operator, arguments(call, 1)?[0], names)?;
    if names.len() == 1 {
        lambda.parameters.insert(0, syn::parse_quote!(_));
    }
    let (private, site, input, row) =
        (private(span), site(operator), variable("input"), TypeOf::Row);
    let items = |value: TokenStream| match gives {
        Gives::Rows => value,
        Gives::RowsOrError => quote_spanned!(span=> #private::or_fail(#value, &#site)),
        Gives::Nothing => quote_spanned!(span=> #private::no_rows(#value)),
        Gives::NothingOrError => {
            quote_spanned!(span=> #private::no_rows(#private::or_fail(#value, &#site)))
        }
    };
    let fallible = matches!(gives, Gives::RowsOrError | Gives::NothingOrError);
    let closure =
        lambda.over_rows(&quote!((#private::Type::<usize>::new(), #row)), fallible, items).code;
    let action = matches!(gives, Gives::Nothing | Gives::NothingOrError)
        .then(|| quote_spanned!(span=> .__foreach(#site)));
    chain.apply(
        operator,
        Receiver::Dataset,
        &quote_spanned!(span=> #input.__map_partitions(#closure) #action),
    );
    Ok(())
}

pub(super) fn map(chain: &mut Chain, call: &ExprMethodCall, _: &mut Errors) -> syn::Result<()> {
    rewrite(chain, call, &["rows"], Gives::Rows)
}

pub(super) fn map_with_index(
    chain: &mut Chain,
    call: &ExprMethodCall,
    _: &mut Errors,
) -> syn::Result<()> {
    rewrite(chain, call, &["index", "rows"], Gives::Rows)
}

pub(super) fn try_map(chain: &mut Chain, call: &ExprMethodCall, _: &mut Errors) -> syn::Result<()> {
    rewrite(chain, call, &["rows"], Gives::RowsOrError)
}

pub(super) fn foreach(chain: &mut Chain, call: &ExprMethodCall, _: &mut Errors) -> syn::Result<()> {
    rewrite(chain, call, &["rows"], Gives::Nothing)
}

pub(super) fn try_foreach(
    chain: &mut Chain,
    call: &ExprMethodCall,
    _: &mut Errors,
) -> syn::Result<()> {
    rewrite(chain, call, &["rows"], Gives::NothingOrError)
}
