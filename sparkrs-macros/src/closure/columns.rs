//! The code that column strings become, which the walk knows to have no effects.

use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use syn::{Expr, ExprCall, Lit, Macro};

use super::findings::Form;
use super::macros::name_of;
use super::methods::Effect;
use super::scope::FieldPath;
use super::walk::{Use, Walker};
use crate::errors::ends;
use crate::output::{private, within_private};

/// The first step of a path that a column string reads.
pub(super) const SQL: &str = "<sql>";

/// The call, with its function's name, if `expr` calls into the runtime's `sql` module.
pub(super) fn sql_call(expr: &Expr) -> Option<(&ExprCall, String)> {
    let Expr::Call(call) = super::bare(expr) else { return None };
    let Expr::Path(function) = &*call.func else { return None };
    let mut names = within_private(&function.path)?;
    (names.first()? == "sql").then_some((call, names.pop()?))
}

/// The call, if `expr` calls `function` of that module.
fn call_of<'a>(expr: &'a Expr, function: &str) -> Option<&'a ExprCall> {
    sql_call(expr).filter(|(_, name)| name == function).map(|(call, _)| call)
}

fn as_column(expr: &Expr) -> Option<&Macro> {
    if let Expr::Macro(invocation) = expr {
        Some(&invocation.mac).filter(|mac| name_of(mac) == "__column")
    } else {
        None
    }
}

/// The text in `&const { date!(text) }`, or in the same with `timestamp!`.
fn moment_text(operand: &Expr) -> Option<&TokenStream> {
    let Expr::Reference(reference) = operand else { return None };
    let Expr::Const(constant) = &*reference.expr else { return None };
    let [syn::Stmt::Expr(Expr::Macro(literal), None)] = &constant.block.stmts[..] else {
        return None;
    };
    (name_of(&literal.mac) != "dec").then_some(&literal.mac.tokens)
}

impl Walker {
    /// Walks `expr` if it is a part of a column string, and says whether it is.
    pub(super) fn walk_sql(&mut self, expr: &mut Expr) -> bool {
        if let Some(place) = as_column(expr).and_then(|column| column.parse_body().ok()) {
            *expr = self.walk_column(place);
            return true;
        }
        let (Some(name), Expr::Call(call)) = (sql_call(expr).map(|(_, name)| name), expr) else {
            return false;
        };
        if name == "calculate" || name == "divide" {
            self.note(Effect::Panic);
        }
        for argument in &mut call.args {
            match argument {
                Expr::Path(_) | Expr::Const(_) => {}
                Expr::Reference(literal) if matches!(*literal.expr, Expr::Const(_)) => {}
                operand => self.walk(operand, Use::Value),
            }
        }
        true
    }

    /// The runtime's `Place` for the column at `place`, any step of which may be an `Option`.
    fn walk_column(&mut self, mut place: Expr) -> Expr {
        let path = self.row_path(&place);
        let mut inner = Vec::new();
        while let Expr::Field(field) = &place
            && matches!(*field.base, Expr::Field(_))
        {
            inner.insert(0, field.member.clone());
            place = Expr::clone(&field.base);
        }
        let (_, span) = ends(&place);
        self.walk_unread(|walker| walker.walk(&mut place, Use::Borrow));
        if let Some(path) = path {
            self.found.usage.read([vec![SQL.to_owned()], path].concat());
        }
        let private = private(span);
        Expr::Verbatim(
            quote_spanned!(span=> #private::sql::Place::of(&#place).present() #(.field(|value| &value.#inner).present())*),
        )
    }

    /// If `term` is a column string's: its text, and what it compares if that is all it does.
    pub(super) fn sql_term(&mut self, term: &Expr) -> Option<(String, Option<Form>)> {
        let holds = call_of(term, "holds")?;
        let Expr::Lit(syn::ExprLit { lit: Lit::Str(text), .. }) = holds.args.get(1)? else {
            return None;
        };
        Some((text.value(), self.sql_form(&holds.args[0])))
    }

    fn sql_form(&mut self, condition: &Expr) -> Option<Form> {
        if let Expr::Closure(later) = condition {
            return self.sql_form(&later.body);
        }
        let (call, name) = sql_call(condition)?;
        if name == "compare" {
            return self.sql_comparison(call);
        }
        let first = self.sql_form(call.args.first()?)?;
        match &*name {
            "condition" => Some(first),
            "not" => self.as_set(first).negated(),
            "or" => Form::either([first, self.sql_form(&call.args[1])?]),
            "and" => first.and(self.sql_form(&call.args[1])?),
            _ => None,
        }
    }

    /// The path of `operand`, if it is a column.
    fn sql_column(&self, operand: &Expr) -> Option<FieldPath> {
        let place = as_column(&call_of(operand, "column")?.args[0])?.parse_body().ok()?;
        Some([vec![SQL.to_owned()], self.row_path(&place)?].concat())
    }

    fn sql_comparison(&mut self, compare: &ExprCall) -> Option<Form> {
        let (constant, op) =
            (&compare.args[1], compare.args[2].to_token_stream().into_iter().last()?);
        let op = ["Eq", "Ne", "Lt", "Le", "Gt", "Ge"]
            .into_iter()
            .find(|name| matches!(&op, TokenTree::Ident(op) if op == name))?;
        let column = self.sql_column(&compare.args[0])?;
        if let Some(other) = self.sql_column(constant) {
            return Some(Form { pairs: vec![(column, op, other)], ..Form::default() });
        }
        let value = call_of(constant, "value")?;
        let private = private(proc_macro2::Span::mixed_site());
        let constant = match moment_text(&value.args[0]) {
            // A second `date!` would repeat the first one's error.
            Some(text) => {
                quote!(#private::sql::Quoted::<true>::value(#text, #private::sql::moment(#text)))
            }
            None => constant.to_token_stream(),
        };
        Some(Form::bound(op, self.note_constant(quote!(#private::sql::constant(#constant)))))
    }
}
