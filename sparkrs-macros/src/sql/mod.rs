//! Column strings: parsed into a small tree, which becomes a closure's body or the runtime's `Sql`.

mod aggregates;
mod by_name;
mod by_struct;
mod parse;

pub(crate) use aggregates::Aggregates;
pub(crate) use by_name::stand_in;
pub(crate) use by_struct::{field_name, row_variable};
pub(crate) use parse::Source;
use proc_macro2::Span;

/// An expression. `IN`, `BETWEEN` and their like are spelt out in the other operators.
#[derive(Clone, PartialEq)]
pub(crate) enum Sql {
    Column(Vec<String>),
    Constant(Constant),
    /// The name of the runtime's `Op`, and the operands.
    Compare(&'static str, Box<[Sql; 2]>),
    /// The name of the runtime's `Operator`, and the operands.
    Calculate(&'static str, Box<[Sql; 2]>),
    And(Box<[Sql; 2]>),
    Or(Box<[Sql; 2]>),
    Like(Box<[Sql; 2]>),
    Not(Box<Sql>),
    IsNull(Box<Sql>),
    Aggregate(Aggregate),
    /// Inside `agg`: the group's key at this position.
    Key(usize),
}

/// A value that is the same for all rows.
#[derive(Clone, PartialEq)]
pub(crate) enum Constant {
    Variable(String),
    Bool(bool),
    Integer(i64),
    Decimal(String),
    Float(f64),
    Text(String),
    Date(String),
    Timestamp(String),
    /// The result of a comparison with `NULL`.
    Unknown,
}

/// A call of an aggregate.
#[derive(Clone, PartialEq)]
pub(crate) struct Aggregate {
    /// Its name in a closure.
    pub(crate) function: &'static str,
    pub(crate) arguments: Vec<Sql>,
    /// That of `percentile`.
    pub(crate) fraction: Option<f64>,
}

/// One string's meaning.
#[derive(Clone)]
pub(crate) struct Item {
    pub(crate) value: Sql,
    /// The column's name in a result; for a condition, its text.
    pub(crate) name: String,
    pub(crate) descending: bool,
    pub(crate) nulls_last: Option<bool>,
    /// The string literal.
    pub(crate) span: Span,
}

impl Sql {
    pub(crate) fn operands(&self) -> &[Self] {
        match self {
            Self::Compare(_, pair)
            | Self::Calculate(_, pair)
            | Self::And(pair)
            | Self::Or(pair)
            | Self::Like(pair) => &**pair,
            Self::Not(only) | Self::IsNull(only) => std::slice::from_ref(only),
            Self::Aggregate(aggregate) => &aggregate.arguments,
            Self::Column(_) | Self::Constant(_) | Self::Key(_) => &[],
        }
    }

    /// Calls `visit` with this expression and each inside it.
    pub(crate) fn each<'a>(&'a self, visit: &mut impl FnMut(&'a Self)) {
        visit(self);
        self.operands().iter().for_each(|operand| operand.each(visit));
    }

    /// Replaces each of `keys` outside the aggregates. The error is a column that is left there.
    pub(crate) fn replace_keys(&mut self, keys: &[Item]) -> Result<(), String> {
        let is_key = |key: &Item| match &*self {
            Self::Column(path) if path.len() == 1 => field_name(&path[0]) == field_name(&key.name),
            other => *other == key.value,
        };
        if let Some(position) = keys.iter().position(is_key) {
            *self = Self::Key(position);
        }
        match self {
            Self::Column(path) => Err(path.join(".")),
            Self::Compare(_, pair)
            | Self::Calculate(_, pair)
            | Self::And(pair)
            | Self::Or(pair)
            | Self::Like(pair) => {
                pair.iter_mut().try_for_each(|operand| operand.replace_keys(keys))
            }
            Self::Not(only) | Self::IsNull(only) => only.replace_keys(keys),
            Self::Aggregate(_) | Self::Constant(_) | Self::Key(_) => Ok(()),
        }
    }
}
