//! Where an aggregation takes its keys and its arguments from.

use serde::{Deserialize, Serialize};

use crate::closure::{BoundRun, Expr};
use crate::column::{Block, Column};
use crate::error::{Error, Result};
use crate::schema::{Field, Fields, Path};

/// One value for each row.
#[derive(Clone)]
pub(crate) enum Operand {
    /// `()`.
    Nothing,
    /// The part of the row at this path.
    Part(Path),
    /// What a closure gives.
    Closure(Expr),
}

/// The task code of an [`Operand`].
#[derive(Serialize, Deserialize)]
pub(super) enum BoundOperand {
    Part(Path, Fields),
    Closure(Box<BoundRun>),
}

impl Operand {
    /// The whole row.
    pub(crate) const ROW: Self = Self::Part(Path::new());

    /// Its type, for rows of type `row`.
    pub(super) fn field(&self, row: &Field) -> Field {
        match self {
            Self::Nothing => Field::tuple([]),
            Self::Part(path) => row.at(path).clone(),
            Self::Closure(expr) => Field::clone(expr.run().output()),
        }
    }

    pub(super) fn refusal(&self) -> Option<Error> {
        if let Self::Closure(expr) = self { expr.refusal() } else { None }
    }

    pub(super) fn is_pure(&self) -> bool {
        !matches!(self, Self::Closure(expr) if !expr.run().is_pure())
    }

    /// The fields of the rows that it takes to give the `needed` fields of its values.
    pub(super) fn needs(&self, needed: &Fields) -> Fields {
        match self {
            Self::Nothing => Fields::None,
            Self::Part(path) => Fields::under(path, needed.clone()),
            Self::Closure(expr) => expr.run().needs(needed),
        }
    }

    /// The field of the row that the value's field at `path` is a copy of.
    pub(super) fn source_of(&self, path: &[usize]) -> Option<Path> {
        match self {
            Self::Nothing => None,
            Self::Part(own) => Some([own, path].concat()),
            Self::Closure(expr) => expr.run().source_of(path),
        }
    }

    /// The field of the value that is a copy of the row's field at `path`.
    pub(super) fn copy_of(&self, path: &[usize]) -> Option<Path> {
        match self {
            Self::Nothing => None,
            Self::Part(own) => path.strip_prefix(&own[..]).map(Vec::from),
            Self::Closure(expr) => expr.run().copy_of(path),
        }
    }

    pub(super) fn bind(&self, needed: &Fields, optimized: bool) -> BoundOperand {
        match self {
            Self::Nothing => BoundOperand::Part(Path::new(), Fields::None),
            Self::Part(path) => BoundOperand::Part(path.clone(), needed.clone()),
            Self::Closure(expr) => {
                BoundOperand::Closure(Box::new(expr.run().bind(needed, optimized)))
            }
        }
    }
}

impl BoundOperand {
    pub(super) fn evaluate(&self, rows: &Block) -> Result<Column> {
        match self {
            Self::Part(path, needed) => Ok(rows.at(path).project(needed)),
            Self::Closure(run) => run.evaluate(rows),
        }
    }

    pub(super) fn has_effects(&self) -> bool {
        matches!(self, Self::Closure(run) if run.has_effects())
    }
}
