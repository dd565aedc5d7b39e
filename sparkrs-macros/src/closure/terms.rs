//! A test as the operands of its outermost `&&`, and which of them compare a field with constants.

use proc_macro2::Span;
use quote::{ToTokens, quote};
use syn::{BinOp, Expr, Lit, RangeLimits, UnOp};

use super::bare;
use super::findings::Term;
use super::macros::{LITERALS, is_literal, name_of};
use super::methods::Effect;
use super::walk::{Use, Walker};
use crate::output::private;

/// The runtime has one bit for each term.
const MAX_TERMS: usize = 60;

/// Whether `body` is visibly of type `bool`.
pub(super) fn is_test(body: &Expr) -> bool {
    match bare(body) {
        Expr::Binary(binary) => {
            matches!(binary.op, BinOp::And(_) | BinOp::Or(_)) || comparison(binary.op).is_some()
        }
        Expr::Macro(invocation) => name_of(&invocation.mac) == "matches",
        _ => false,
    }
}

/// The operands of the outermost `&&`, or `body` itself if there are too many.
pub(super) fn split(body: &Expr) -> Vec<Expr> {
    fn gather(expr: &Expr, terms: &mut Vec<Expr>) {
        match bare(expr) {
            Expr::Binary(binary) if matches!(binary.op, BinOp::And(_)) => {
                gather(&binary.left, terms);
                gather(&binary.right, terms);
            }
            term => terms.push(term.clone()),
        }
    }
    let mut terms = Vec::new();
    gather(body, &mut terms);
    if terms.len() > MAX_TERMS { vec![body.clone()] } else { terms }
}

/// The name of the runtime's `Op` for `op`, and for `op` with its operands swapped.
fn comparison(op: BinOp) -> Option<(&'static str, &'static str)> {
    Some(match op {
        BinOp::Eq(_) => ("Eq", "Eq"),
        BinOp::Ne(_) => ("Ne", "Ne"),
        BinOp::Lt(_) => ("Lt", "Gt"),
        BinOp::Le(_) => ("Le", "Ge"),
        BinOp::Gt(_) => ("Gt", "Lt"),
        BinOp::Ge(_) => ("Ge", "Le"),
        _ => return None,
    })
}

/// The expression behind any `&`.
fn unborrowed(expr: &Expr) -> &Expr {
    match bare(expr) {
        Expr::Reference(reference) => unborrowed(&reference.expr),
        other => other,
    }
}

impl Walker {
    /// Walks one term, and notes what it alone does.
    pub(super) fn walk_term(&mut self, term: &mut Expr) {
        let mut text = super::source_text::source_text(term.to_token_stream());
        if matches!(term, Expr::Binary(binary) if matches!(binary.op, BinOp::Or(_))) {
            text = format!("({text})");
        }
        let earlier = std::mem::take(&mut self.found.usage);
        let column_string = self.sql_term(term);
        let sql = column_string.is_some();
        let (text, bounds) =
            column_string.unwrap_or_else(|| (text, self.bounds(term).unwrap_or_default()));
        self.walk(term, Use::Value);
        let usage = std::mem::replace(&mut self.found.usage, earlier);
        usage.reads.iter().for_each(|path| self.found.usage.read(path.clone()));
        self.note(usage.effect);
        let bounds = if usage.effect == Effect::None { bounds } else { Vec::new() };
        self.found.terms.push(Term { text, usage, bounds, sql });
    }

    fn bounds(&mut self, term: &Expr) -> Option<Vec<(&'static str, usize)>> {
        match term {
            Expr::Binary(binary) => {
                let (op, swapped) = comparison(binary.op)?;
                if self.is_field(&binary.left) {
                    Some(vec![(op, self.constant(&binary.right)?)])
                } else if self.is_field(&binary.right) {
                    Some(vec![(swapped, self.constant(&binary.left)?)])
                } else {
                    None
                }
            }
            Expr::Unary(negated) if matches!(negated.op, UnOp::Not(_)) => {
                self.flag(&negated.expr, false)
            }
            Expr::Field(_) | Expr::Path(_) => self.flag(term, true),
            Expr::MethodCall(call)
                if call.method == "contains" && self.is_field(call.args.first()?) =>
            {
                let Expr::Range(range) = bare(&call.receiver) else { return None };
                let upper =
                    if matches!(range.limits, RangeLimits::Closed(_)) { "Le" } else { "Lt" };
                let ends = [("Ge", &range.start), (upper, &range.end)];
                ends.into_iter()
                    .filter_map(|(op, end)| Some((op, end.as_ref()?)))
                    .map(|(op, end)| Some((op, self.constant(end)?)))
                    .collect()
            }
            _ => None,
        }
    }

    /// The bounds of a term that is only a field, which passes if it has `value`.
    fn flag(&mut self, field: &Expr, value: bool) -> Option<Vec<(&'static str, usize)>> {
        self.row_path(bare(field))?;
        let value = Lit::Bool(syn::LitBool::new(value, Span::mixed_site()));
        Some(vec![("Eq", self.literal(&value, "")?)])
    }

    /// Whether `expr` is a field of the row, or a borrowed form of one that compares the same.
    fn is_field(&self, expr: &Expr) -> bool {
        match unborrowed(expr) {
            Expr::MethodCall(call) => {
                (call.method == "as_str" || call.method == "as_deref")
                    && self.row_path(&call.receiver).is_some()
            }
            place => self.row_path(place).is_some(),
        }
    }

    /// Notes `expr` as a constant if it is one, and gives its position.
    fn constant(&mut self, expr: &Expr) -> Option<usize> {
        match unborrowed(expr) {
            Expr::Lit(literal) => self.literal(&literal.lit, ""),
            Expr::Unary(unary) => match (unary.op, bare(&unary.expr)) {
                (UnOp::Neg(_), Expr::Lit(literal)) => self.literal(&literal.lit, "-"),
                (UnOp::Deref(_), reference) => self.constant(reference),
                _ => None,
            },
            Expr::Call(call) if call.func.to_token_stream().to_string() == "Some" => {
                self.constant(call.args.first()?)
            }
            expr @ Expr::Macro(invocation)
                if LITERALS.contains(&name_of(&invocation.mac).as_str())
                    && is_literal(&invocation.mac) =>
            {
                Some(self.note_outer_value(expr))
            }
            expr => {
                // The walk itself decides what is a capture or a constant, and notes it.
                let is_path = self.place(expr).is_some() || matches!(expr, Expr::Path(_));
                let count = self.found.constants.len();
                if is_path && self.row_path(expr).is_none() {
                    self.walk(&mut expr.clone(), Use::Borrow);
                }
                (self.found.constants.len() > count).then_some(count)
            }
        }
    }

    /// A literal is given to the runtime untyped, as only the field's type says what it means.
    fn literal(&mut self, literal: &Lit, sign: &str) -> Option<usize> {
        let float = |digits: &str| {
            let text = format!("{sign}{digits}");
            quote!(FloatLiteral(#text))
        };
        let constant = match literal {
            Lit::Float(number) => float(number.base10_digits()),
            Lit::Int(number) if number.suffix().starts_with('f') => float(number.base10_digits()),
            Lit::Int(number) => {
                let value: i128 = format!("{sign}{}", number.base10_digits()).parse().ok()?;
                quote!(Exact(#value, 0))
            }
            Lit::Bool(flag) => {
                let value = i128::from(flag.value);
                quote!(Exact(#value, 0))
            }
            Lit::Str(text) => {
                let text = text.value();
                quote!(Text(::core::convert::Into::into(#text)))
            }
            _ => return None,
        };
        let private = private(Span::mixed_site());
        Some(self.note_constant(quote!(#private::Constant::#constant)))
    }
}
