//! Joins, which stay unfinished until it is known whether `.on(…)` follows.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::{ExprMethodCall, Ident, Pat, PatType, Type, parse_quote, parse_quote_spanned};

use super::Chain;
use super::operators::{Argument, Receiver, TypeOf, argument_variable, arguments, result_span};
use crate::closure::Lambda;
use crate::errors::Errors;
use crate::output::{generated, private, site, variable};

/// Applies the join `call`, whose twin takes the other dataset and then `keys`, after `prelude`.
fn begin(
    chain: &mut Chain,
    call: &ExprMethodCall,
    prelude: &TokenStream,
    keys: &[Ident],
    errors: &mut Errors,
) -> syn::Result<()> {
    let (operator, span) = (&call.method, generated(call.method.span()));
    let (input, other) = (variable("input"), argument_variable(0));
    let dataset = Argument::Dataset.expand(operator, &call.args[0], errors)?;
    let (twin, site) = (format_ident!("__{operator}", span = span), site(operator));
    let longer = operator.to_string().starts_with("and_").then(|| {
        let optional = (operator == "and_left_join").then(|| quote!(.optional()));
        let private = private(span);
        quote_spanned!(span=> #private::Append::longer((#input.__row(), #other.__row() #optional)))
    });
    let body = quote_spanned!(span=> let #other = #dataset; #prelude #input.#twin(#site, #other, #(#keys,)* #longer));
    chain.apply(operator, Receiver::Dataset, &body);
    chain.ending = Some(quote_spanned!(span=> .__finish()));
    Ok(())
}

pub(super) fn keyed(
    chain: &mut Chain,
    call: &ExprMethodCall,
    errors: &mut Errors,
) -> syn::Result<()> {
    let (operator, given) = (&call.method, arguments(call, 3)?);
    let left = Argument::Key(TypeOf::Row).expand(operator, given[1], errors)?;
    let right = Argument::Key(TypeOf::RowOf(0)).expand(operator, given[2], errors)?;
    // Keys of different types are reported at the second one.
    let span = result_span(given[2]);
    let (keys, private) =
        ([Ident::new("left_key", span), Ident::new("right_key", span)], private(span));
    let [left_key, right_key] = &keys;
    let prelude = quote_spanned! {span=>
        let #left_key = #left;
        let #right_key = #right;
        #private::SameKey::required(#private::key_types(&#left_key, &#right_key));
    };
    begin(chain, call, &prelude, &keys, errors)
}

pub(super) fn cross(
    chain: &mut Chain,
    call: &ExprMethodCall,
    errors: &mut Errors,
) -> syn::Result<()> {
    arguments(call, 1)?;
    begin(chain, call, &TokenStream::new(), &[], errors)
}

/// `on(|left, right| condition)` is a test of `(left, right)`.
pub(super) fn on(chain: &mut Chain, call: &ExprMethodCall, _: &mut Errors) -> syn::Result<()> {
    let (operator, span) = (&call.method, generated(call.method.span()));
    if !chain.last.ends_with("join") || chain.ending.take().is_none() {
        let message = "`on` must come right after a join, once: `.join(&other, |l| key, |r| key).on(|l, r| a && b)`; \
                       to test the rows of any other dataset, use `filter`";
        return Err(syn::Error::new_spanned(operator, message));
    }
    let mut lambda = Lambda::parse(operator, arguments(call, 1)?[0], &["left", "right"])?;
    lambda.parameters = vec![as_pair(&lambda.parameters, lambda.span)];
    let (condition, input) =
        (lambda.test(&TypeOf::Row.to_token_stream()).into_func(), variable("input"));
    let code = chain.take();
    chain.code = quote_spanned!(span=> (match #code { #input => { let condition = #condition; #input.__on(condition) } }));
    Ok(())
}

/// The pattern for a reference to a pair that binds what `parameters` bind of references to its parts.
fn as_pair(parameters: &[Pat], span: proc_macro2::Span) -> Pat {
    let split = |parameter: &Pat| match parameter {
        Pat::Type(PatType { pat, ty, .. }) => match &**ty {
            Type::Reference(reference) => (Pat::clone(pat), Type::clone(&reference.elem)),
            _ => (Pat::clone(pat), parse_quote!(_)),
        },
        untyped => (untyped.clone(), parse_quote!(_)),
    };
    let (patterns, types): (Vec<Pat>, Vec<Type>) = parameters.iter().map(split).unzip();
    let span = generated(span);
    if !patterns.iter().any(|pattern| matches!(pattern, Pat::Reference(_))) {
        return Pat::Type(parse_quote_spanned!(span=> (#(#patterns),*): &(#(#types),*)));
    }
    let explicit = patterns.iter().map(|pattern| match pattern {
        Pat::Reference(reference) => reference.pat.to_token_stream(),
        Pat::Ident(name) => quote!(ref #name),
        other => other.to_token_stream(),
    });
    Pat::Type(parse_quote_spanned!(span=> &(#(#explicit),*): &(#(#types),*)))
}
