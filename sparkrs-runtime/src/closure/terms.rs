//! Making tests of a filter's pure terms.

use std::ops::Bound::{self, Excluded, Included, Unbounded};

use serde::{Deserialize, Serialize};

use super::output::QUESTION;
use super::resolve::{always_read, gotten, tested_column};
use super::summary::Names;
use super::{BoundRun, Case, Constant, Op, Run, Term, Unit};
use crate::column::Column;
use crate::error::{Error, Result};
use crate::predicate::{Predicate, Scalar, Test, ValueRange, ValueSet};
use crate::schema::{DataType, Field, Fields, Path};
use crate::ship::part;
use crate::values::{Date, MICROS_PER_DAY};

/// The test that stands for term `index` of the closure of `run`, if it is safe to run anywhere.
pub(super) fn lift(index: usize, term: &Term, constants: &[Constant], run: &Run) -> Option<Test> {
    let row = run.input();
    if !term.total || term.has_foreign(constants) {
        return None;
    }
    let mut inputs =
        term.reads.iter().map(|names| tested_column(names, row)).collect::<Option<Vec<_>>>()?;
    inputs.sort();
    inputs.dedup();
    if inputs.is_empty() {
        return None;
    }
    let runs_alone = always_read(row).is_none();
    if term.calls_contains && !(runs_alone && calls_std(index, &inputs, run)) {
        return None;
    }
    let bounds = |case: &Case| case.with(constants);
    let mut ranges = None;
    if let ([input], [first, others @ ..]) = (&inputs[..], term.cases) {
        if others.is_empty()
            && let Some(test) =
                comparing(term.text, (input, row), &bounds(first), first.unit, term.sql)
        {
            return Some(test);
        }
        let of = |case: &Case| range(&bounds(case), case.unit, &row.at(input).data_type, term.sql);
        ranges = term.cases.iter().map(of).collect();
    }
    let position = |names: Names| inputs.binary_search(&tested_column(names, row)?).ok();
    let pair =
        |&(left, op, right): &(Names, Op, Names)| Some((position(left)?, op, position(right)?));
    let pairs = term.pairs.iter().filter_map(pair).collect();
    let mut test = runs_alone.then(|| own_test(term.text.to_owned(), inputs, index, run))?;
    test.pairs = pairs;
    Some(if let Some(ranges) = ranges { test.within(ranges) } else { test })
}

/// Tests for the leading `terms` that compare what they unwrap of a `Row`'s column. Each passes nulls, so
/// that the term panics on them, and no later test drops such a row first.
pub(super) fn implied(terms: &[Term], constants: &[Constant], row: &Field) -> Vec<Test> {
    let mut earlier_may_panic = false;
    let test = |term: &Term| {
        let ([names], [case], false) = (term.reads, term.cases, earlier_may_panic) else {
            return None;
        };
        if term.has_foreign(constants) {
            return None;
        }
        let ((path, getter), _) = gotten(names, row).zip(tested_column(names, row))?;
        let column = Some(row.at(&path)).filter(|own| getter.gives_as_stored(&own.data_type))?;
        let values = range(&case.with(constants), case.unit, &column.data_type, false)?;
        earlier_may_panic = column.nullable && !getter.optional;
        let values = ValueRange { null: values.null || earlier_may_panic, ..values };
        Some(Test::in_range(term.text.to_owned(), path, values))
    };
    terms.iter().map_while(test).collect()
}

impl Term {
    fn has_foreign(&self, constants: &[Constant]) -> bool {
        self.constants.iter().any(|&at| constants[at] == Constant::Foreign)
    }
}

impl Case {
    /// Its bounds, with their `constants`.
    fn with<'a>(&self, constants: &'a [Constant]) -> Vec<(Op, &'a Constant)> {
        self.bounds.iter().map(|&(op, at)| (op, &constants[at])).collect()
    }
}

/// Whether the `contains` of term `index`, which reads `inputs`, is not that of a user's trait.
fn calls_std(index: usize, inputs: &[Path], run: &Run) -> bool {
    let question = run.bind_terms(QUESTION | 1 << index, Fields::of(inputs));
    let answer = question.evaluate(&Column::zeroed(run.input(), 1));
    answer.is_ok_and(|answer| answer.values() == Some(&[true]))
}

/// The test that the `unit` of the field at `input` in `row` is within `bounds`, if it needs no
/// code of the user's.
pub(super) fn comparing(
    text: &str,
    (input, row): (&Path, &Field),
    bounds: &[(Op, &Constant)],
    unit: Unit,
    sql: bool,
) -> Option<Test> {
    let (text, data_type) = (text.to_owned(), &row.at(input).data_type);
    let [(op @ (Op::Eq | Op::Ne), Constant::List(values))] = bounds else {
        return Some(Test::in_range(text, input.clone(), range(bounds, unit, data_type, sql)?));
    };
    let values = values.iter().map(|value| value.as_scalar(data_type)).collect::<Option<_>>()?;
    let negated = *op == Op::Ne;
    Some(Test::in_set(
        text,
        input.clone(),
        ValueSet::new(values, data_type, negated, negated && !sql)?,
    ))
}

/// The least and the greatest value of `data_type` whose `unit` equals `constant`.
fn extent(constant: &Constant, unit: Unit, data_type: &DataType) -> Option<[Scalar; 2]> {
    let per_day = match (unit, data_type) {
        (Unit::Value, _) => return constant.as_scalar(data_type).map(|one| [one.clone(), one]),
        (Unit::YearOfDate, DataType::Date) => 1,
        (Unit::DayOfTime | Unit::YearOfTime, DataType::Timestamp) => i128::from(MICROS_PER_DAY),
        _ => return None,
    };
    let [first, last] = match (unit, constant) {
        (Unit::DayOfTime, &Constant::Date(day)) => [day; 2],
        (Unit::YearOfDate | Unit::YearOfTime, &Constant::Exact(year, 0)) => {
            let day = |month, day| Date::from_ymd(year.try_into().ok()?, month, day).ok();
            [day(1, 1)?.days(), day(12, 31)?.days()]
        }
        _ => return None,
    };
    Some([i128::from(first) * per_day, (i128::from(last) + 1) * per_day - 1].map(Scalar::Int))
}

/// The test that runs term `index` of the closure of `run`, which reads only `inputs`.
pub(super) fn own_test(text: String, inputs: Vec<Path>, index: usize, run: &Run) -> Test {
    let bound = run.bind_terms(1 << index, Fields::of(&inputs));
    let own = OwnTerm { run: bound, row: run.input().clone(), inputs: inputs.clone() };
    Test::new(text, inputs, part!(own => dyn Predicate))
}

/// The values that pass all of `bounds`, by Rust's rules: `None` is less than any `Some`, and NaN
/// passes only `!=`. By those of `sql`, null passes nothing, and NaN is the greatest number.
fn range(
    bounds: &[(Op, &Constant)],
    unit: Unit,
    data_type: &DataType,
    sql: bool,
) -> Option<ValueRange> {
    let mut range = ValueRange { null: !sql, ..ValueRange::between(Unbounded, Unbounded) };
    for &(op, constant) in bounds {
        let [first, last] = extent(constant, unit, data_type)?;
        let (low, high): (Option<Bound<Scalar>>, _) = match op {
            Op::Eq | Op::Ne => (Some(Included(first)), Some(Included(last))),
            Op::Lt => (None, Some(Excluded(first))),
            Op::Le => (None, Some(Included(last))),
            Op::Gt => (Some(Excluded(last)), None),
            Op::Ge => (Some(Included(first)), None),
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
