//! Offering the runtime's faster `split` to the iterator of a `flat_map`.

use syn::{Expr, ExprLit, Lit, parse_quote_spanned};

use super::bare;
use crate::output::{generated, private};

/// Adaptors that ask nothing of an iterator but its items in order.
const ADAPTORS: &[&str] = &["enumerate", "filter", "filter_map", "flat_map", "map"];

/// Rewrites `items` if it is `variable.split(' ')` and adaptors. Only text is split another way.
pub(super) fn offer(items: &mut Expr) {
    let Expr::MethodCall(call) = items else { return };
    if ADAPTORS.iter().any(|adaptor| call.method == adaptor) {
        return offer(&mut call.receiver);
    }
    let separator = match call.args.first().map(bare) {
        Some(Expr::Lit(ExprLit { lit: Lit::Char(character), .. })) => character.value().to_string(),
        Some(Expr::Lit(ExprLit { lit: Lit::Str(text), .. })) => text.value(),
        _ => return,
    };
    let (receiver, span) = (&call.receiver, generated(call.method.span()));
    if let (&[separator], true) =
        (separator.as_bytes(), call.method == "split" && is_place(receiver))
    {
        let private = private(span);
        *items = parse_quote_spanned!(span=> (&&#private::Probe(&#receiver)).splitter().pieces(#call, #separator));
    }
}

/// Whether `expr` is a variable or a field of one, and so may be written twice.
fn is_place(expr: &Expr) -> bool {
    match expr {
        Expr::Path(_) => true,
        Expr::Field(field) => is_place(&field.base),
        _ => false,
    }
}
