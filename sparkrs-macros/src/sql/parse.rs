//! Reading a column string with sqlparser, and refusing all but the small part of SQL that we take.

use sqlparser::ast::{
    BinaryOperator as B, DataType, DuplicateTreatment, Expr, Function, FunctionArg,
    FunctionArgExpr, FunctionArguments, InTarget, OrderBySort, Spanned, UnaryOperator as U, Value,
};
use sqlparser::dialect::SparkSqlDialect;
use sqlparser::keywords::Keyword;
use sqlparser::parser::{Parser, ParserError};
use sqlparser::tokenizer::{Location, Span, Token};
use syn::LitStr;

use super::{Aggregates, Constant, Item, Sql};

pub(super) const SUPPORTED: &str = "column strings have AND, OR, NOT, comparisons, + - * / %, IN, BETWEEN, LIKE, \
    IS NULL and the aggregates; for anything more, write a closure";

/// A string literal that is given to an operator.
#[derive(Clone, Copy)]
pub(crate) struct Source<'a> {
    pub(crate) literal: &'a LitStr,
    pub(crate) aggregates: Aggregates,
}

impl Source<'_> {
    /// `expression [AS name]`.
    pub(crate) fn item(self) -> syn::Result<Item> {
        if self.literal.value().trim() == "*" {
            let message = "a column string cannot be `*`; to add a column to all of a row's, use \
                           `.map(|o| row! { name: value, #[flatten] o })`";
            return Err(syn::Error::new_spanned(self.literal, message));
        }
        let (expr, alias) = self.read(|parser| {
            let expr = parser.parse_expr()?;
            Ok((
                expr,
                parser.parse_keyword(Keyword::AS).then(|| parser.parse_identifier()).transpose()?,
            ))
        })?;
        self.named(&expr, alias.map_or_else(|| name_of(&expr), |alias| alias.value))
    }

    /// `expression [ASC | DESC] [NULLS FIRST | NULLS LAST]`.
    pub(crate) fn sort_key(self) -> syn::Result<Item> {
        let key = self.read(|parser| parser.parse_order_by_expr())?;
        let (descending, nulls_last) = (
            key.options.sort == Some(OrderBySort::Desc),
            key.options.nulls_first.map(|first| !first),
        );
        Ok(Item { descending, nulls_last, ..self.named(&key.expr, name_of(&key.expr))? })
    }

    /// The operands of a condition's outermost `AND`s.
    pub(crate) fn conditions(self) -> syn::Result<Vec<Item>> {
        fn split(expr: Expr, terms: &mut Vec<Expr>) {
            let compared = |left, op, right| Expr::BinaryOp { left, op, right };
            match expr {
                Expr::BinaryOp { left, op: B::And, right } => {
                    [*left, *right].into_iter().for_each(|term| split(term, terms))
                }
                Expr::Nested(inner) if matches!(*inner, Expr::BinaryOp { op: B::And, .. }) => {
                    split(*inner, terms)
                }
                Expr::Between { expr, negated: false, low, high } => {
                    terms.extend([
                        compared(expr.clone(), B::GtEq, low),
                        compared(expr, B::LtEq, high),
                    ]);
                }
                term => terms.push(term),
            }
        }
        let mut terms = Vec::new();
        split(self.read(|parser| parser.parse_expr())?, &mut terms);
        terms.iter().map(|term| self.named(term, term.to_string())).collect()
    }

    fn named(self, expr: &Expr, name: String) -> syn::Result<Item> {
        Ok(Item {
            value: self.convert(expr)?,
            name,
            descending: false,
            nulls_last: None,
            span: self.literal.span(),
        })
    }

    fn read<T>(
        self,
        parse: impl FnOnce(&mut Parser<'_>) -> Result<T, ParserError>,
    ) -> syn::Result<T> {
        let mut parser = Parser::new(&SparkSqlDialect)
            .try_with_sql(&self.literal.value())
            .map_err(|error| self.syntax(error))?;
        let parsed = parse(&mut parser).map_err(|error| self.syntax(error))?;
        let next = parser.peek_token();
        let advice = match next.token {
            Token::EOF => return Ok(parsed),
            Token::Comma => "give each column as a string of its own",
            Token::Word(_) => "put `AS` before a new name, and backticks around a name with spaces",
            _ => SUPPORTED,
        };
        Err(self.error(next.span, &format!("unexpected `{}`", next.token), advice))
    }

    fn syntax(self, error: ParserError) -> syn::Error {
        let (ParserError::ParserError(text) | ParserError::TokenizerError(text)) = error else {
            return self.error(Span::empty(), "too many levels of nesting", SUPPORTED);
        };
        let (message, place) = text.split_once(" at Line: ").unwrap_or((&text, ""));
        let place = place
            .split_once(", Column: ")
            .and_then(|(line, column)| Some((line.parse().ok()?, column.parse().ok()?)));
        let value = self.literal.value();
        let end = || {
            (
                value.lines().count().max(1) as u64,
                value.lines().last().unwrap_or_default().chars().count() as u64 + 1,
            )
        };
        let (line, column) = place.unwrap_or_else(end);
        let message = message
            .replace("Expected:", "expected")
            .replace("found: EOF", "found the end")
            .replace("found:", "found");
        self.error(
            Span::new(Location::new(line, column), Location::new(line, column + 1)),
            &message,
            SUPPORTED,
        )
    }

    /// A span cannot point inside a literal, so the message shows the line, with carets under `at`.
    pub(super) fn error(self, at: Span, message: &str, advice: &str) -> syn::Error {
        let text = self.literal.value();
        let line = text.lines().nth(at.start.line.saturating_sub(1) as usize).unwrap_or_default();
        let start = at.start.column.saturating_sub(1) as usize;
        let end = if at.end.line == at.start.line && at.end.column > 0 {
            at.end.column as usize - 1
        } else {
            line.chars().count()
        };
        let carets = " ".repeat(start) + &"^".repeat(end.saturating_sub(start).max(1));
        syn::Error::new_spanned(
            self.literal,
            format!("in this column string: {message}\n    {line}\n    {carets}\nhelp: {advice}"),
        )
    }

    pub(super) fn unsupported<T>(self, expr: &Expr, what: &str) -> syn::Result<T> {
        Err(self.error(expr.span(), &format!("{what} is not supported"), SUPPORTED))
    }

    fn pair(self, left: &Expr, right: &Expr) -> syn::Result<Box<[Sql; 2]>> {
        Ok(Box::new([self.convert(left)?, self.convert(right)?]))
    }

    /// A column is put on the left, where statistics look for it.
    fn compare(
        self,
        left: &Expr,
        (op, swapped): (&'static str, &'static str),
        right: &Expr,
    ) -> syn::Result<Sql> {
        let is_null =
            |expr: &Expr| matches!(expr, Expr::Value(value) if value.value == Value::Null);
        if is_null(left) || is_null(right) {
            return Ok(Sql::Constant(Constant::Unknown));
        }
        Ok(match *self.pair(left, right)? {
            [constant @ Sql::Constant(_), column @ Sql::Column(_)] => {
                Sql::Compare(swapped, Box::new([column, constant]))
            }
            operands => Sql::Compare(op, Box::new(operands)),
        })
    }

    pub(super) fn convert(self, expr: &Expr) -> syn::Result<Sql> {
        let not_if = |negated: bool, value| if negated { Sql::Not(Box::new(value)) } else { value };
        Ok(match expr {
            Expr::Identifier(name) => Sql::Column(vec![name.value.clone()]),
            Expr::CompoundIdentifier(names) => {
                Sql::Column(names.iter().map(|name| name.value.clone()).collect())
            }
            Expr::Nested(inner) => self.convert(inner)?,
            Expr::Value(value) => Sql::Constant(self.constant(&value.value, "", expr)?),
            Expr::TypedString(typed) => match (&typed.data_type, typed.value.clone().into_string())
            {
                (DataType::Date, Some(text)) => Sql::Constant(Constant::Date(text)),
                (DataType::Timestamp(..), Some(text)) => Sql::Constant(Constant::Timestamp(text)),
                _ => return self.unsupported(expr, &format!("`{expr}`")),
            },
            Expr::UnaryOp { op: U::Not | U::BangNot, expr } => not_if(true, self.convert(expr)?),
            Expr::UnaryOp { op: U::Minus, expr: inner } => match &**inner {
                Expr::Value(value) if matches!(value.value, Value::Number(..)) => {
                    Sql::Constant(self.constant(&value.value, "-", expr)?)
                }
                _ => Sql::Calculate(
                    "Mul",
                    Box::new([self.convert(inner)?, Sql::Constant(Constant::Integer(-1))]),
                ),
            },
            Expr::BinaryOp { left, op, right } => return self.binary(expr, left, op, right),
            Expr::IsNull(inner) | Expr::IsNotNull(inner) => not_if(
                matches!(expr, Expr::IsNotNull(_)),
                Sql::IsNull(Box::new(self.convert(inner)?)),
            ),
            Expr::Between { expr, negated, low, high } => {
                let ends = [
                    self.compare(expr, ("Ge", "Le"), low)?,
                    self.compare(expr, ("Le", "Ge"), high)?,
                ];
                not_if(*negated, Sql::And(Box::new(ends)))
            }
            Expr::In { expr, target: InTarget::List(values), negated, global: false }
                if !values.is_empty() =>
            {
                let tests = values.iter().map(|value| self.compare(expr, ("Eq", "Eq"), value));
                not_if(*negated, any(&tests.collect::<syn::Result<Vec<_>>>()?))
            }
            Expr::Like { negated, any: false, expr, pattern, escape_char: None } => {
                not_if(*negated, Sql::Like(self.pair(expr, pattern)?))
            }
            Expr::Function(function) => self.function(expr, function)?,
            _ => return self.unsupported(expr, &format!("`{expr}`")),
        })
    }

    fn binary(self, whole: &Expr, left: &Expr, op: &B, right: &Expr) -> syn::Result<Sql> {
        let calculate = |operator| Ok(Sql::Calculate(operator, self.pair(left, right)?));
        let compared = match op {
            B::And => return Ok(Sql::And(self.pair(left, right)?)),
            B::Or => return Ok(Sql::Or(self.pair(left, right)?)),
            B::Plus => return calculate("Add"),
            B::Minus => return calculate("Sub"),
            B::Multiply => return calculate("Mul"),
            B::Divide => return calculate("Div"),
            B::Modulo => return calculate("Rem"),
            B::Eq => self.compare(left, ("Eq", "Eq"), right)?,
            B::NotEq => self.compare(left, ("Ne", "Ne"), right)?,
            B::Lt => self.compare(left, ("Lt", "Gt"), right)?,
            B::LtEq => self.compare(left, ("Le", "Ge"), right)?,
            B::Gt => self.compare(left, ("Gt", "Lt"), right)?,
            B::GtEq => self.compare(left, ("Ge", "Le"), right)?,
            _ => return self.unsupported(whole, &format!("the operator `{op}`")),
        };
        if compared == Sql::Constant(Constant::Unknown) {
            return Err(self.error(
                whole.span(),
                "a comparison with `NULL` is never true",
                "write `IS NULL` or `IS NOT NULL`",
            ));
        }
        Ok(compared)
    }

    fn constant(self, value: &Value, sign: &str, expr: &Expr) -> syn::Result<Constant> {
        Ok(match value {
            Value::Number(digits, _) => {
                let number = format!("{sign}{digits}");
                match (number.parse(), number.parse::<f64>()) {
                    (Ok(integer), _) => Constant::Integer(integer),
                    (_, Ok(float)) if number.contains(['e', 'E']) && float.is_finite() => {
                        Constant::Float(float)
                    }
                    _ => Constant::Decimal(number),
                }
            }
            Value::SingleQuotedString(text) | Value::DoubleQuotedString(text) => {
                // Spark reads `\n` and its like in quotes, and other engines do not.
                if text.split('\\').skip(1).any(|after| !after.starts_with(['%', '_'])) {
                    let advice = "write the character itself, or put the text in a variable and name it as `:text`";
                    return Err(self.error(
                        expr.span(),
                        "a backslash in quotes can only stand before `%` or `_`",
                        advice,
                    ));
                }
                Constant::Text(text.clone())
            }
            Value::Boolean(truth) => Constant::Bool(*truth),
            Value::Placeholder(name)
                if name
                    .strip_prefix(':')
                    .is_some_and(|name| syn::parse_str::<syn::Ident>(name).is_ok()) =>
            {
                Constant::Variable(name[1..].to_owned())
            }
            _ => return self.unsupported(expr, &format!("`{value}` here")),
        })
    }
}

/// The `OR` of `tests`, as a balanced tree.
fn any(tests: &[Sql]) -> Sql {
    match tests.split_at(tests.len() / 2) {
        ([], only) => only[0].clone(),
        (left, right) => Sql::Or(Box::new([any(left), any(right)])),
    }
}

/// The name that Spark gives a column of `expr`.
pub(super) fn name_of(expr: &Expr) -> String {
    match expr {
        Expr::Identifier(name) => name.value.clone(),
        Expr::CompoundIdentifier(names) => {
            names.last().map(|name| name.value.clone()).unwrap_or_default()
        }
        Expr::Nested(inner) => name_of(inner),
        Expr::BinaryOp { left, op, right } => {
            format!("({} {op} {})", name_of(left), name_of(right))
        }
        Expr::Function(Function { name, args: FunctionArguments::List(list), .. }) => {
            let argument = |argument: &FunctionArg| match argument {
                FunctionArg::Unnamed(FunctionArgExpr::Expr(Expr::CompoundIdentifier(_))) => {
                    argument.to_string()
                }
                FunctionArg::Unnamed(FunctionArgExpr::Expr(expr)) => name_of(expr),
                _ => "1".to_owned(),
            };
            let distinct = if list.duplicate_treatment == Some(DuplicateTreatment::Distinct) {
                "DISTINCT "
            } else {
                ""
            };
            let arguments: Vec<_> = list.args.iter().map(argument).collect();
            format!("{}({distinct}{})", name.to_string().to_lowercase(), arguments.join(", "))
        }
        other => other.to_string(),
    }
}
