//! `row.get::<f64>("amount")`, which names one column if the row turns out to be a `Row`.

use quote::{ToTokens, quote};
use syn::{Expr, ExprLit, ExprMethodCall, Lit};

use super::bare;
use super::scope::FieldPath;
use super::walk::Walker;

/// What follows the classes in the step for `call`, if that is a `get` of a literal: the type that it
/// asks for or `_`, then a position or `=` and a name.
pub(super) fn asked(call: &ExprMethodCall) -> Option<String> {
    let only = call.args.first().filter(|_| call.method == "get" && call.args.len() == 1)?;
    let column = match bare(only) {
        Expr::Lit(ExprLit { lit: Lit::Str(name), .. }) => format!("={}", name.value()),
        Expr::Lit(ExprLit { lit: Lit::Int(position), .. }) => position.base10_digits().to_owned(),
        _ => return None,
    };
    let wanted = call.turbofish.as_ref().map(|types| types.args.to_token_stream().to_string());
    Some(format!(" {} {column}", wanted.as_deref().unwrap_or("_").replace(char::is_whitespace, "")))
}

impl Walker {
    /// Notes the type that such a `call` asks for, which may be a user's with the name of one that we know.
    pub(super) fn note_asked_type(&mut self, call: &ExprMethodCall) {
        let Some(types) = call.turbofish.as_ref().map(|types| &types.args) else { return };
        if types.len() == 1
            && asked(call).is_some()
            && !types.to_token_stream().to_string().contains('_')
        {
            self.note_outer_value(&quote!(::core::marker::PhantomData::<#types>));
        }
    }

    /// The path of the column, if `expr` unwraps what such a call on a part of the row gives.
    pub(super) fn unwrapped_column(&self, expr: &Expr) -> Option<FieldPath> {
        let Expr::MethodCall(unwrap) = bare(expr) else { return None };
        let unwraps = match unwrap.args.first() {
            None => unwrap.method == "unwrap",
            Some(message) => unwrap.method == "expect" && matches!(message, Expr::Lit(_)),
        };
        let Expr::MethodCall(get) = bare(&unwrap.receiver) else { return None };
        let step = format!(".{}", asked(get).filter(|_| unwraps && get.turbofish.is_some())?);
        Some([self.row_path(&get.receiver)?, vec![step]].concat())
    }
}
