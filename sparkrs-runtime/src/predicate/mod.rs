//! Pure tests of a few fields, which can run anywhere between a filter and its scan.

mod range;
mod runner;

use std::ops::Bound::Unbounded;

pub use range::{Scalar, Statistics, ValueRange};
pub use runner::{TestRunner, Tests};
use serde::{Deserialize, Serialize};

use crate::column::Column;
use crate::error::Result;
use crate::schema::Path;
use crate::ship::{Part, part};

/// A function of some columns that has no effects and cannot panic.
pub trait Predicate: Send + Sync {
    /// Sets each of `passes` to the result for that row of `inputs`.
    fn evaluate(&self, inputs: &[Column], passes: &mut [bool]) -> Result<()>;
}

/// A predicate applied to fields of a row.
#[derive(Clone, Serialize, Deserialize)]
pub struct Test {
    /// The user's source text, for `explain`. It names captures but holds none of their values.
    pub text: String,
    /// The fields that the predicate is given.
    pub inputs: Vec<Path>,
    /// With one input: a range that holds every value that passes, to compare with statistics.
    pub range: Option<ValueRange>,
    /// A guess at the share of rows that pass.
    pub share: f64,
    predicate: Part<dyn Predicate>,
}

impl Test {
    /// The share of rows that a filter is guessed to keep if nothing is known of it.
    pub const USUAL_SHARE: f64 = 0.4;

    /// Applies `predicate` to the fields at `inputs`.
    pub fn new(text: String, inputs: Vec<Path>, predicate: Part<dyn Predicate>) -> Self {
        Self { text, inputs, range: None, share: Self::USUAL_SHARE, predicate }
    }

    /// Passes exactly the rows whose field at `input` is in `range`.
    pub fn in_range(text: String, input: Path, range: ValueRange) -> Self {
        let predicate = part!(range.clone() => dyn Predicate);
        let share = match (&range.low, &range.high) {
            _ if range.negated => 0.9,
            (Unbounded, _) | (_, Unbounded) => 0.5,
            _ => 0.2,
        };
        Self { text, inputs: vec![input], range: Some(range), share, predicate }
    }

    /// The same test on rows that keep its fields elsewhere, if `locate` finds them all.
    pub fn relocated(&self, locate: impl FnMut(&Path) -> Option<Path>) -> Option<Self> {
        let inputs = self.inputs.iter().map(locate).collect::<Option<_>>()?;
        Some(Self { inputs, ..self.clone() })
    }

    /// Whether a row might pass, given the statistics of the test's only input.
    pub fn may_pass(&self, statistics: &Statistics) -> bool {
        self.range.as_ref().is_none_or(|range| range.overlaps(statistics))
    }
}
