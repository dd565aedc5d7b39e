//! Lets a `try_` closure use `?` and `Err` with errors of any types that implement `Display`.
//!
//! Plain `?` needs one error type with a `From` for each, and no type can have one both for
//! `Box<dyn Error>` and for every error that is worth keeping as a source.

use proc_macro2::TokenStream;
use quote::quote_spanned;
use syn::spanned::Spanned;
use syn::visit_mut::{self, VisitMut};
use syn::{Block, Expr, Stmt, parse_quote_spanned};

use super::Lambda;
use super::macros::name_of;
use crate::output::{generated, private};

/// An expression of type `Result<_, Failure>` that runs `body`, the closure's after the walk.
pub(super) fn with_failures(lambda: &Lambda, body: &Expr) -> TokenStream {
    let span = generated(lambda.span);
    let private = private(span);
    let mut exits = Exits { own_error: lambda.returns.is_some() };
    let mut rewritten = body.clone();
    exits.visit_expr_mut(&mut rewritten);
    if exits.own_error {
        let returns = lambda.returns.iter();
        let mut result = parse_quote_spanned!(span=> #private::once(|| #(-> #returns)* { #body }));
        convert_any(&mut result);
        return quote_spanned!(span=> #result);
    }
    convert(&mut rewritten);
    quote_spanned!(span=> #private::once(|| -> ::core::result::Result<_, #private::Failure> { #rewritten }))
}

fn failure(error: &Expr) -> TokenStream {
    let span = generated(error.span());
    let private = private(span);
    quote_spanned! {span=>
        ::core::result::Result::Err(match (#error) { error => (&&#private::Probe(&error)).cause_kind().failure(error) })
    }
}

/// Makes `result`, a value that the closure returns, a `Result<_, Failure>`.
fn convert(result: &mut Expr) {
    let convert_block = |block: &mut Block| {
        if let Some(Stmt::Expr(last, None)) = block.stmts.last_mut() {
            convert(last);
        }
    };
    match result {
        Expr::Paren(inner) => convert(&mut inner.expr),
        Expr::Group(inner) => convert(&mut inner.expr),
        Expr::Block(block) if block.label.is_none() => convert_block(&mut block.block),
        Expr::If(branch) => {
            convert_block(&mut branch.then_branch);
            branch.else_branch.iter_mut().for_each(|(_, otherwise)| convert(otherwise));
        }
        Expr::Match(choice) => choice.arms.iter_mut().for_each(|arm| convert(&mut arm.body)),
        Expr::Call(call) if is_name(&call.func, "Ok") => {}
        Expr::Call(call) if is_name(&call.func, "Err") && call.args.len() == 1 => {
            // `Err("…".into())` has no type to turn into, and needs none.
            let error = match &call.args[0] {
                Expr::MethodCall(into) if into.method == "into" => &into.receiver,
                error => error,
            };
            *result = Expr::Verbatim(failure(error));
        }
        // These never give a value, or in a loop's case only by a `break` that is left as it is.
        Expr::Return(_) | Expr::Loop(_) | Expr::Verbatim(_) => {}
        Expr::Macro(invocation)
            if matches!(
                &*name_of(&invocation.mac),
                "panic" | "todo" | "unimplemented" | "unreachable"
            ) => {}
        _ => convert_any(result),
    }
}

fn convert_any(result: &mut Expr) {
    let span = generated(result.span());
    let failure = failure(&parse_quote_spanned!(span=> error));
    *result = parse_quote_spanned! {span=>
        match (#result) {
            ::core::result::Result::Ok(value) => ::core::result::Result::Ok(value),
            ::core::result::Result::Err(error) => #failure,
        }
    };
}

fn is_name(function: &Expr, name: &str) -> bool {
    matches!(function, Expr::Path(path) if path.path.is_ident(name))
}

/// Rewrites each `?` and `return` of the closure itself.
struct Exits {
    /// The closure settles its own error type, so plain `?` works in it.
    own_error: bool,
}

impl VisitMut for Exits {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        if matches!(expr, Expr::Closure(_) | Expr::Async(_)) {
            return;
        }
        visit_mut::visit_expr_mut(self, expr);
        match expr {
            Expr::Return(exit) => exit.expr.iter_mut().for_each(|result| convert(result)),
            Expr::Try(attempt) => {
                let (result, span) = (&attempt.expr, generated(attempt.question_token.span));
                let (private, failure) =
                    (private(span), failure(&parse_quote_spanned!(span=> error)));
                *expr = parse_quote_spanned! {span=>
                    (match (#result) {
                        result => match #private::Fallible::into_result(result) {
                            ::core::result::Result::Ok(value) => value,
                            ::core::result::Result::Err(error) => return #failure,
                        },
                    })
                };
            }
            _ => {}
        }
    }

    fn visit_item_mut(&mut self, _: &mut syn::Item) {}

    /// A `?` may stand in a macro's arguments, as in `row! { n: text.parse::<i32>()? }`.
    fn visit_macro_mut(&mut self, invocation: &mut syn::Macro) {
        use quote::ToTokens;
        self.own_error |= matches!(&*name_of(invocation), "bail" | "ensure");
        if name_of(invocation) == "row"
            && let Ok(crate::row::RowLiteral(mut fields)) = invocation.parse_body()
        {
            fields.iter_mut().for_each(|field| self.visit_expr_mut(&mut field.value));
            invocation.tokens = fields.to_token_stream();
        } else if let Some(mut values) = super::macros::arguments(invocation) {
            let written = values.clone();
            values.iter_mut().for_each(|value| self.visit_expr_mut(value));
            if values != written {
                invocation.tokens = values.to_token_stream();
            }
        }
    }
}
