//! Making tests of a filter's pure terms.

use std::ops::Bound::{self, Excluded, Included, Unbounded};

use serde::{Deserialize, Serialize};

use super::resolve::{always_read, tested_column};
use super::{BoundRun, Constant, Op, Run, Term};
use crate::column::Column;
use crate::error::{Error, Result};
use crate::predicate::{Predicate, Scalar, Test, ValueRange};
use crate::schema::{DataType, Field, Fields, Path};
use crate::ship::part;

/// The test that stands for term `index` of the closure of `run`, if it is safe to run anywhere.
pub(super) fn lift(index: usize, term: &Term, constants: &[Constant], run: &Run) -> Option<Test> {
    let row = run.input();
    if !term.total || term.constants.iter().any(|&at| constants[at] == Constant::Foreign) {
        return None;
    }
    let mut inputs =
        term.reads.iter().map(|names| tested_column(names, row)).collect::<Option<Vec<_>>>()?;
    inputs.sort();
    inputs.dedup();
    let text = term.text.to_owned();
    if let [input] = &inputs[..]
        && let Some(range) = range(term.bounds, constants, &row.at(input).data_type, term.sql)
    {
        return Some(Test::in_range(text, input.clone(), range));
    }
    if inputs.is_empty() || !always_read(row).is_none() {
        return None;
    }
    Some(own_test(text, inputs, index, run))
}

/// The test that runs term `index` of the closure of `run`, which reads only `inputs`.
pub(super) fn own_test(text: String, inputs: Vec<Path>, index: usize, run: &Run) -> Test {
    let bound = run.bind_terms(1 << index, Fields::of(&inputs));
    let own = OwnTerm { run: bound, row: run.input().clone(), inputs: inputs.clone() };
    Test::new(text, inputs, part!(own => dyn Predicate))
}

/// The values that pass all of `bounds`, by Rust's rules: `None` is less than any `Some`, and NaN
/// passes only `!=`. By those of `sql`, null passes nothing, and NaN is the greatest number.
pub(super) fn range(
    bounds: &[(Op, usize)],
    constants: &[Constant],
    data_type: &DataType,
    sql: bool,
) -> Option<ValueRange> {
    let mut range = ValueRange { null: !sql, ..ValueRange::between(Unbounded, Unbounded) };
    for &(op, constant) in bounds {
        let value = constants[constant].as_scalar(data_type)?;
        let (low, high): (Option<Bound<Scalar>>, _) = match op {
            Op::Eq | Op::Ne => (Some(Included(value.clone())), Some(Included(value))),
            Op::Lt => (None, Some(Excluded(value))),
            Op::Le => (None, Some(Included(value))),
            Op::Gt => (Some(Excluded(value)), None),
            Op::Ge => (Some(Included(value)), None),
        };
        range.low = low.unwrap_or(range.low);
        range.high = high.unwrap_or(range.high);
        range.null &= matches!(op, Op::Ne | Op::Lt | Op::Le);
        range.negated = op == Op::Ne;
        range.nan = (op == Op::Ne || sql && matches!(op, Op::Gt | Op::Ge))
            && matches!(data_type, DataType::Float | DataType::Double);
    }
    (!bounds.is_empty()).then_some(range)
}

/// The user's own term, run on rows that have only its fields.
#[derive(Serialize, Deserialize)]
struct OwnTerm {
    run: BoundRun,
    row: Field,
    inputs: Vec<Path>,
}

impl Predicate for OwnTerm {
    fn evaluate(&self, inputs: &[Column], passes: &mut [bool]) -> Result<()> {
        let mut rows = Column::absent(passes.len());
        for (path, input) in self.inputs.iter().zip(inputs) {
            rows.set(path, &self.row, input.clone());
        }
        let results = self.run.evaluate(&rows)?;
        passes.copy_from_slice(
            results.values().ok_or_else(|| Error::internal("a test gave no booleans"))?,
        );
        Ok(())
    }
}
