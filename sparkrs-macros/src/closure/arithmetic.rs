//! Arithmetic that is seen not to panic.

use quote::ToTokens;
use syn::{BinOp, Expr, ExprBinary, ExprLit, Lit};

use super::bare;

/// Whether `binary` visibly cannot panic: it is arithmetic on floats, or a remainder by a positive number.
pub(super) fn is_total(binary: &ExprBinary) -> bool {
    fn is_float(expr: &Expr) -> bool {
        let is_named = |code: &dyn ToTokens, names: [&str; 2]| {
            names.contains(&&*code.to_token_stream().to_string())
        };
        match bare(expr) {
            Expr::Lit(literal) => matches!(literal.lit, Lit::Float(_)),
            Expr::Cast(cast) => is_named(&cast.ty, ["f32", "f64"]),
            Expr::Call(call) => is_named(&call.func, ["f32 :: from", "f64 :: from"]),
            Expr::Binary(inner) => is_float(&inner.left) || is_float(&inner.right),
            _ => false,
        }
    }
    let by_positive = matches!((binary.op, bare(&binary.right)), (BinOp::Rem(_), Expr::Lit(ExprLit { lit: Lit::Int(divisor), .. })) if divisor.base10_digits() != "0");
    let is_arithmetic = matches!(
        binary.op,
        BinOp::Add(_) | BinOp::Sub(_) | BinOp::Mul(_) | BinOp::Div(_) | BinOp::Rem(_)
    );
    by_positive || is_arithmetic && (is_float(&binary.left) || is_float(&binary.right))
}
