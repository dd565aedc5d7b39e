//! `agg`, which becomes a closure for the aggregates' arguments, the aggregates, and a `map`.

use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::{Expr, ExprMethodCall, Pat, parse_quote_spanned};

use super::Chain;
use super::aggregate_calls::{Arguments, Calls, pairs, replace_calls};
use super::aggregate_scope::Scope;
use super::operators::{Receiver, TypeOf, arguments};
use crate::closure::{Lambda, bare};
use crate::output::{Errors, generated, private, site, tree, variable};

pub(super) fn agg(chain: &mut Chain, call: &ExprMethodCall, _: &mut Errors) -> syn::Result<()> {
    let (operator, argument) = (&call.method, arguments(call, 1)?[0]);
    let Expr::Closure(closure) = bare(argument) else {
        let message = "`agg` takes a closure written in place: `.agg(|key, row| …)` after `group_by`, \
                       or `.agg(|row| …)` for a whole dataset";
        return Err(syn::Error::new_spanned(argument, message));
    };
    let is_grouped = chain.last == "group_by" || closure.inputs.len() > 1;
    let lambda =
        Lambda::parse(operator, argument, if is_grouped { &["key", "row"] } else { &["row"] })?;
    let (row, key) =
        (&lambda.parameters[usize::from(is_grouped)], is_grouped.then(|| &lambda.parameters[0]));
    let mut rest = lambda.statements();

    let mut errors = Errors::default();
    let scope = Scope::take(Calls::Aggregates, key, row, &mut rest, &mut errors);
    let checked = scope.check(&rest, &mut errors);
    errors.finish().and(checked)?;

    let (mut calls, mut names) = (Vec::new(), Vec::new());
    let rest = replace_calls(
        quote!(#(#rest)*),
        Calls::Aggregates,
        &mut Errors::default(),
        &mut |call, _| {
            let name =
                format_ident!("aggregate{}", calls.len(), span = generated(call.name.span()));
            calls.push(call);
            names.push(name.to_token_stream());
            name.into_token_stream()
        },
    );
    let span = generated(lambda.span);
    let block = |statements| {
        syn::parse2(quote_spanned!(span=> { #statements })).map(|block| bare(&block).clone())
    };

    let arguments = Arguments::of(&calls);
    let body = block(scope.lets_before(&arguments.values(span), true))?;
    let of_row = Lambda { parameters: vec![row.clone()], returns: None, body, ..lambda.clone() };
    let func = of_row.key(&TypeOf::Row.to_token_stream()).into_func();
    let typed = calls.iter().map(|call| call.typed(&arguments, !is_grouped));
    let (private, site) = (private(span), site(operator));
    let results = tree(
        &typed.collect::<syn::Result<Vec<_>>>()?,
        &|left, right| quote_spanned!(span=> #left.and(#right)),
    )
    .unwrap_or_else(|| quote_spanned!(span=> #private::aggregates::Results::none()));
    let (input, arguments) = (variable("input"), variable("arguments"));
    let aggregation = quote_spanned! {span=>
        let #arguments = #func;
        let results = {
            use #private::aggregates::Required as _;
            #results
        };
        #input.__agg(#site, #arguments, results)
    };
    chain.apply(
        operator,
        if is_grouped { Receiver::Grouped } else { Receiver::Dataset },
        &aggregation,
    );

    let results = pairs(&names, span);
    let parameter: Pat = match key {
        Some(Pat::Type(syn::PatType { pat, ty, .. })) => {
            Pat::Type(parse_quote_spanned!(span=> (#pat, #results): (#ty, _)))
        }
        Some(key) => parse_quote_spanned!(span=> (#key, #results)),
        None => parse_quote_spanned!(span=> #results),
    };
    let body = block(scope.lets_before(&rest, false))?;
    chain.map(&Lambda { parameters: vec![parameter], body, ..lambda.clone() });
    Ok(())
}
