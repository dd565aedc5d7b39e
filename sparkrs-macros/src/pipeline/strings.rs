//! Operators that are given column strings. Each is rewritten as the same operator with a closure,
//! and also for rows whose columns are found by name; the row's type picks one.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::{Expr, ExprLit, ExprMethodCall, Lit, LitStr, parse_quote_spanned};

use super::operators::Receiver;
use super::{Chain, aggregate, table};
use crate::closure::{Lambda, bare};
use crate::errors::Errors;
use crate::output::{generated, private, site, variable};
use crate::sql::{Aggregate, Aggregates, Item, Source, Sql, row_variable, stand_in};

/// The grouped dataset's operators that apply one aggregate to each of their columns.
const SHORTHANDS: [&str; 4] = ["sum", "avg", "min", "max"];

/// The call's arguments, if it has some and all are string literals.
fn literals(call: &ExprMethodCall) -> Option<Vec<&LitStr>> {
    let literals = call.args.iter().map(|argument| match bare(argument) {
        Expr::Lit(ExprLit { lit: Lit::Str(literal), .. }) => Some(literal),
        _ => None,
    });
    literals.collect::<Option<Vec<_>>>().filter(|literals| !literals.is_empty())
}

/// Whether `call` is an operator with column strings.
pub(super) fn takes_strings(call: &ExprMethodCall) -> bool {
    let operators = ["agg", "filter", "group_by", "order_by", "sort_by", "sort_within_partitions"];
    call.method == "select"
        || operators.iter().chain(&SHORTHANDS).any(|name| call.method == name)
            && literals(call).is_some()
}

/// The call before `call`, if that groups by strings and `call` makes a row with those columns.
pub(super) fn grouping(call: &ExprMethodCall) -> Option<&ExprMethodCall> {
    let Expr::MethodCall(before) = &*call.receiver else { return None };
    let aggregates = takes_strings(call)
        && (call.method == "agg" || SHORTHANDS.iter().any(|name| call.method == name));
    let counts = call.method == "count" && call.args.is_empty();
    (before.method == "group_by" && takes_strings(before) && (aggregates || counts))
        .then_some(before)
}

/// What `parse` makes of each of the call's strings. All their mistakes are reported together.
fn parse_each<T>(
    call: &ExprMethodCall,
    aggregates: Aggregates,
    parse: impl Fn(Source<'_>) -> syn::Result<T>,
) -> syn::Result<Vec<T>> {
    let Some(literals) = literals(call) else {
        let message = "`select` takes column strings written in place: `.select(\"id\", \"amount * 2 AS doubled\")`; \
                       for a closure, use `map`";
        return Err(syn::Error::new(call.method.span(), message));
    };
    let mut errors = Errors::default();
    let parsed = literals.into_iter().filter_map(|literal| {
        parse(Source { literal, aggregates }).map_err(|error| errors.add(error)).ok()
    });
    let parsed = parsed.collect();
    errors.finish().map(|()| parsed)
}

/// Applies `call`, with the `group_by` before it if [`grouping`] found one.
pub(super) fn rewrite(
    chain: &mut Chain,
    call: &ExprMethodCall,
    grouping: Option<&ExprMethodCall>,
) -> syn::Result<()> {
    let (name, input) = (call.method.to_string(), variable("input"));
    let (private, site, span) =
        (private(Span::mixed_site()), site(&call.method), generated(call.method.span()));
    let dynamic = quote!(#private::sql::dynamic);
    match &*name {
        "filter" if call.args.len() == 1 => {
            let terms = parse_each(call, Aggregates::Named, |source| source.conditions())?.concat();
            let (tests, texts) =
                (terms.iter().map(Item::term), terms.iter().map(|term| &term.name));
            let trees = terms.iter().map(|term| term.value.by_name(term.span, &mut Vec::new()));
            let by_name =
                quote!(#dynamic::filter(#input, &#site, ::std::vec![#((#texts, #trees)),*]));
            either(chain, call, &terms, &by_name, |chain| {
                with_closure(chain, call, &quote_spanned!(span=> #(#tests)&&*))
            })
        }
        "filter" => Err(syn::Error::new(
            call.method.span(),
            "`filter` takes one string; join the conditions with `AND`",
        )),
        "group_by" => {
            let keys = parse_each(call, Aggregates::Named, |source| source.item())?;
            let listed = listed(&keys, &mut Vec::new());
            either(
                chain,
                call,
                &keys,
                &quote!(#dynamic::group_by(#input, &#site, #listed)),
                |chain| with_key(chain, call, &keys),
            )
        }
        "order_by" => {
            with_key(chain, call, &parse_each(call, Aggregates::Named, |source| source.sort_key())?)
        }
        "sort_by" | "sort_within_partitions" => {
            let keys = parse_each(call, Aggregates::Named, |source| source.sort_key())?;
            let (listed, method) = (listed(&keys, &mut Vec::new()), format_ident!("__{name}"));
            let by_name = quote!(#input.#method(#site, #dynamic::key(#input, &#site, #listed)));
            either(chain, call, &keys, &by_name, |chain| with_key(chain, call, &keys))
        }
        "select" => {
            let items = parse_each(call, Aggregates::Computed, |source| source.item())?;
            if items.iter().any(|item| has_aggregate(&item.value)) {
                return aggregation(chain, call, None, items);
            }
            let listed = listed(&items, &mut Vec::new());
            either(
                chain,
                call,
                &items,
                &quote!(#dynamic::select(#input, &#site, #listed)),
                |chain| {
                    let (row, body) = (row_variable(), row_of(&items, span)?);
                    chain
                        .map(&Lambda::of(&call.method, &parse_quote_spanned!(span=> |#row| #body)));
                    Ok(())
                },
            )
        }
        "agg" => aggregation(
            chain,
            call,
            grouping,
            parse_each(call, Aggregates::Computed, |source| source.item())?,
        ),
        _ => aggregation(chain, call, grouping, shorthand(call)?),
    }
}

/// The columns of a grouped dataset's `count()`, `sum("a", "b")` and their like.
fn shorthand(call: &ExprMethodCall) -> syn::Result<Vec<Item>> {
    let aggregate =
        |function, arguments| Sql::Aggregate(Aggregate { function, arguments, fraction: None });
    let Some(function) = SHORTHANDS.into_iter().find(|name| call.method == name) else {
        let (value, name) = (aggregate("count", Vec::new()), "count".to_owned());
        return Ok(vec![Item {
            value,
            name,
            descending: false,
            nulls_last: None,
            span: call.method.span(),
        }]);
    };
    let of = |column: Item| Item {
        value: aggregate(function, vec![column.value]),
        name: format!("{function}({})", column.name),
        ..column
    };
    Ok(parse_each(call, Aggregates::Named, |source| source.item())?.into_iter().map(of).collect())
}

fn has_aggregate(value: &Sql) -> bool {
    matches!(value, Sql::Aggregate(_)) || value.operands().iter().any(has_aggregate)
}

fn aggregation(
    chain: &mut Chain,
    call: &ExprMethodCall,
    grouping: Option<&ExprMethodCall>,
    mut items: Vec<Item>,
) -> syn::Result<()> {
    let keys = grouping.map_or(Ok(Vec::new()), |keys| {
        parse_each(keys, Aggregates::Named, |source| source.item())
    })?;
    let mut errors = Errors::default();
    for item in &mut items {
        if let Err(column) = item.value.replace_keys(&keys) {
            let message = format!(
                "`{column}` has a value for each row, but this is computed once for all of a group's rows; \
                 put it in an aggregate, such as `first({column})` or `max({column})`, or in `group_by`"
            );
            errors.add(syn::Error::new(item.span, message));
        }
    }
    errors.finish()?;
    let (span, row) = (generated(call.method.span()), row_variable());
    let agg = |chain: &mut Chain, closure| {
        aggregate::agg(chain, &with_argument(call, closure), &mut Errors::default())
    };
    let is_shorthand = SHORTHANDS.iter().any(|name| call.method == name);
    if grouping.is_none() && (is_shorthand || chain.last == "group_by") {
        // The key is a closure's, and has no columns' names.
        let results = match &items[..] {
            [only] if is_shorthand => only.key(),
            _ => row_of(&items, span)?,
        };
        return agg(chain, parse_quote_spanned!(span=> |key, #row| (key, #results)));
    }

    let shown = keys
        .iter()
        .enumerate()
        .map(|(position, key)| Item { value: Sql::Key(position), ..key.clone() });
    let (columns, mut calls): (Vec<_>, _) = (shown.chain(items).collect(), Vec::new());
    let (private, site, input) = (private(span), site(&call.method), variable("input"));
    let (by_keys, by_columns) = (listed(&keys, &mut calls), listed(&columns, &mut calls));
    let by_name = quote!(#private::sql::dynamic::aggregate(#input, &#site, #by_keys, ::std::vec![#(#calls),*], #by_columns));
    either(chain, call, &[&keys[..], &columns].concat(), &by_name, |chain| {
        let body = row_of(&columns, span)?;
        let Some(grouping) = grouping else {
            return agg(chain, parse_quote_spanned!(span=> |#row| #body));
        };
        with_key(chain, grouping, &keys)?;
        let names = (0..keys.len()).map(Sql::key_variable);
        let key = if keys.len() == 1 { quote!(#(#names)*) } else { quote!((#(#names),*)) };
        agg(chain, parse_quote_spanned!(span=> |#key, #row| #body))
    })
}

/// A `Vec` of the runtime's `Item`s.
fn listed(items: &[Item], calls: &mut Vec<TokenStream>) -> TokenStream {
    let items = items.iter().map(|item| item.by_name(calls));
    quote!(::std::vec![#(#items),*])
}

fn row_of(items: &[Item], span: Span) -> syn::Result<TokenStream> {
    let (private, fields) =
        (private(span), items.iter().map(Item::row_field).collect::<syn::Result<Vec<_>>>()?);
    Ok(quote_spanned!(span=> #private::row! { #(#fields),* }))
}

fn with_argument(call: &ExprMethodCall, argument: Expr) -> ExprMethodCall {
    let receiver = Box::new(Expr::PLACEHOLDER);
    ExprMethodCall {
        attrs: Vec::new(),
        receiver,
        method: call.method.clone(),
        turbofish: None,
        args: [argument].into_iter().collect(),
        ..*call
    }
}

/// Applies the operator of `call` with a closure from the row to `body`.
fn with_closure(chain: &mut Chain, call: &ExprMethodCall, body: &TokenStream) -> syn::Result<()> {
    let row = row_variable();
    let call =
        with_argument(call, parse_quote_spanned!(generated(call.method.span())=> |#row| #body));
    table::find(&call.method.to_string())
        .map_or(Ok(()), |operator| (operator.rewrite)(chain, &call, &mut Errors::default()))
}

fn with_key(chain: &mut Chain, call: &ExprMethodCall, keys: &[Item]) -> syn::Result<()> {
    let parts = keys.iter().map(Item::key);
    with_closure(
        chain,
        call,
        &if keys.len() == 1 { quote!(#(#parts)*) } else { quote!((#(#parts),*)) },
    )
}

/// Continues the chain with what `by_struct` adds to it, or with `by_name`, as the rows' type asks.
fn either(
    chain: &mut Chain,
    call: &ExprMethodCall,
    items: &[Item],
    by_name: &TokenStream,
    by_struct: impl FnOnce(&mut Chain) -> syn::Result<()>,
) -> syn::Result<()> {
    let span = generated(call.method.span());
    let (private, input) = (private(span), variable("input"));
    let mut typed = Chain::starting(input.to_token_stream());
    by_struct(&mut typed)?;
    let (by_struct, stand_in) = (typed.take(), stand_in(items));
    let body = quote_spanned! {span=>
        use #private::dispatch::*;
        (&&#private::Probe(#input)).columns_kind().apply(#input, #stand_in, |#input| #by_struct, |#input| #by_name)
    };
    chain.apply(&call.method, Receiver::Dataset, &body);
    Ok(())
}
