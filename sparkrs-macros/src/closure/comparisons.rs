//! Recognising the terms that only compare a field: with constants, with a set of them, or with another field.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{BinOp, Expr, ExprMethodCall, Lit, Pat, RangeLimits, UnOp};

use super::bare;
use super::findings::{Case, Form};
use super::macros::{LITERALS, is_literal, name_of, parse_matches};
use super::scope::FieldPath;
use super::walk::{Use, Walker};
use crate::output::{generated, private, variable};

/// The name of the runtime's `Op` for `op`, and for `op` with its operands swapped.
pub(super) fn comparison(op: BinOp) -> Option<(&'static str, &'static str)> {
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

/// The receiver, if `expr` calls `method` without arguments.
fn receiver_of<'a>(expr: &'a Expr, method: &str) -> Option<&'a Expr> {
    let Expr::MethodCall(call) = unborrowed(expr) else { return None };
    (call.method == method && call.args.is_empty()).then_some(&call.receiver)
}

/// The call in a term such as `!ids.contains(&row.id)`.
fn lookup(term: &Expr) -> Option<&ExprMethodCall> {
    match bare(term) {
        Expr::Unary(negated) if matches!(negated.op, UnOp::Not(_)) => lookup(&negated.expr),
        Expr::MethodCall(call) => Some(call).filter(|call| call.method == "contains"),
        _ => None,
    }
}

/// `term`, which calls `contains` on a collection, made to answer the runtime's question whether
/// that is std's method.
pub(super) fn answering(term: &Expr) -> Option<Expr> {
    let ExprMethodCall { receiver, method, args, .. } = lookup(term)?;
    let (output, span) = (variable("output"), generated(method.span()));
    let private = private(span);
    Some(Expr::Verbatim(quote_spanned! {span=>
        if #output.is_asked() {
            #[allow(overflowing_literals)]
            let answer = #private::is_of_std(|| {
                use #private::StdContains as _;
                (*(&&#private::Probe(&#receiver)).list()).contains(#args)
            });
            answer
        } else {
            #term
        }
    }))
}

impl Walker {
    /// What `term` compares, if that is all it does.
    pub(super) fn form(&mut self, term: &Expr) -> Option<Form> {
        match bare(term) {
            Expr::Binary(either) if matches!(either.op, BinOp::Or(_)) => {
                let forms = [self.form(&either.left)?, self.form(&either.right)?];
                Form::either(forms)
            }
            Expr::Binary(both) if matches!(both.op, BinOp::And(_)) => {
                self.form(&both.left)?.and(self.form(&both.right)?)
            }
            Expr::Binary(binary) => {
                let (op, swapped) = comparison(binary.op)?;
                self.compared(&binary.left, &[(op, &binary.right)])
                    .or_else(|| self.compared(&binary.right, &[(swapped, &binary.left)]))
            }
            Expr::Unary(negated) if matches!(negated.op, UnOp::Not(_)) => {
                self.flag(&negated.expr, false).or_else(|| {
                    let form = self.form(&negated.expr)?;
                    self.as_set(form).negated()
                })
            }
            Expr::Field(_) | Expr::Path(_) => self.flag(term, true),
            Expr::MethodCall(call)
                if call.method == "contains" || call.method == "contains_key" =>
            {
                self.contained(call)
            }
            Expr::Macro(invocation) if name_of(&invocation.mac) == "matches" => {
                let (value, Pat::Or(cases), None) = parse_matches(&invocation.mac)? else {
                    return None;
                };
                self.field(&value)?;
                let value = |case: &Pat| self.constant(&syn::parse2(case.to_token_stream()).ok()?);
                let is_plain = |case: &Pat| matches!(case, Pat::Lit(_));
                let cases = Some(&cases.cases).filter(|cases| cases.iter().all(is_plain))?;
                let values = cases.iter().map(value).collect::<Option<Vec<_>>>()?;
                Some(self.among(&values))
            }
            _ => None,
        }
    }

    /// The form of a term that holds if `subject` is in each of these `relations` to an expression.
    fn compared(&mut self, subject: &Expr, relations: &[(&'static str, &Expr)]) -> Option<Form> {
        let (year, day) = (receiver_of(subject, "year"), |of| receiver_of(of, "date"));
        let (unit, subject) = match (year, day(year.unwrap_or(subject))) {
            (Some(_), Some(time)) => ("YearOfTime", time),
            (None, Some(time)) => ("DayOfTime", time),
            (Some(date), None) => ("YearOfDate", date),
            (None, None) => ("Value", subject),
        };
        // Ours take `self`, so on a reference a user's method that takes `&self` would come first.
        let is_value = matches!(bare(subject), Expr::Field(_) | Expr::Unary(_));
        let own = self.field(subject).filter(|_| is_value || unit == "Value")?;
        let pair =
            |&(op, other): &(&'static str, &Expr)| Some((own.clone(), op, self.field(other)?));
        if let (Some(pairs), "Value") = (relations.iter().map(pair).collect(), unit) {
            return Some(Form { pairs, ..Form::default() });
        }
        let bounds = relations.iter().map(|&(op, other)| Some((op, self.constant(other)?)));
        Some(Form::of(Case { unit, bounds: bounds.collect::<Option<_>>()? }))
    }

    /// The form of `values.contains(&field)`.
    fn contained(&mut self, call: &ExprMethodCall) -> Option<Form> {
        let subject = call.args.first().filter(|_| call.args.len() == 1)?;
        let values = match bare(&call.receiver) {
            Expr::Range(range) if call.method == "contains" => {
                let upper =
                    if matches!(range.limits, RangeLimits::Closed(_)) { "Le" } else { "Lt" };
                let ends = [("Ge", &range.start), (upper, &range.end)];
                let ends = ends.into_iter().filter_map(|(op, end)| Some((op, end.as_deref()?)));
                return self.compared(subject, &Vec::from_iter(ends));
            }
            values => self.field(subject).map(|_| values)?,
        };
        let form = if let (Expr::Array(listed), true) = (values, call.method == "contains") {
            listed.elems.first()?;
            let values = listed.elems.iter().map(|value| self.constant(value));
            let values = values.collect::<Option<Vec<_>>>()?;
            self.among(&values)
        } else {
            self.outer(values).filter(|_| !self.found.declares_items)?;
            let span = generated(values.span());
            let (private, method) = (private(span), call.method.to_string());
            self.list(quote_spanned!(span=> (&&#private::Probe(&#values)).members(#method)))
        };
        Some(Form { calls_contains: call.method == "contains", ..form })
    }

    /// `form`, with a set in place of cases that each ask for one constant. The runtime uses no case
    /// unless the term reads just one field.
    pub(super) fn as_set(&mut self, form: Form) -> Form {
        match form.cases.iter().map(Case::equalled).collect::<Option<Vec<_>>>() {
            Some(values) if values.len() > 1 => self.among(&values),
            _ => form,
        }
    }

    /// The form of a term whose field equals one of the constants at `values`.
    fn among(&mut self, values: &[usize]) -> Form {
        let (private, values) =
            (private(Span::mixed_site()), values.iter().map(|&at| &self.found.constants[at]));
        self.list(quote!(#private::Constant::List(::std::vec![#(#values),*])))
    }

    fn list(&mut self, constant: TokenStream) -> Form {
        Form::bound("Eq", self.note_constant(constant))
    }

    /// The form of a term that is only a field, which passes if it has `value`.
    fn flag(&mut self, field: &Expr, value: bool) -> Option<Form> {
        self.row_path(bare(field))?;
        let value = Lit::Bool(syn::LitBool::new(value, Span::mixed_site()));
        Some(Form::bound("Eq", self.literal(&value, "")?))
    }

    /// The field or the column of the row that `expr` is, perhaps in a borrowed form that compares the same.
    fn field(&self, expr: &Expr) -> Option<FieldPath> {
        let borrowed = receiver_of(expr, "as_str").or_else(|| receiver_of(expr, "as_deref"));
        let value = borrowed.unwrap_or_else(|| unborrowed(expr));
        self.row_path(value).or_else(|| self.unwrapped_column(value))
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
            expr => self.outer(expr),
        }
    }

    /// The same for a capture or a named constant.
    fn outer(&mut self, expr: &Expr) -> Option<usize> {
        // The walk itself decides what is one, and notes it.
        let is_path = self.place(expr).is_some() || matches!(expr, Expr::Path(_));
        let count = self.found.constants.len();
        if is_path && self.row_path(expr).is_none() {
            self.walk(&mut expr.clone(), Use::Borrow);
        }
        (self.found.constants.len() > count).then_some(count)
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
