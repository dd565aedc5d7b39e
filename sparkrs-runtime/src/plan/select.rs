//! The task code for tests that no operator absorbed.

use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::predicate::{Test, Tests};
use crate::schema::Fields;
use crate::ship::{Part, part};
use crate::stage::{Inputs, Operator};
use crate::task::{BoxStream, Task, stream};

/// The operator that keeps the `needed` fields of the rows that pass `tests`.
pub fn select(tests: Vec<Test>, needed: Fields) -> Part<dyn Operator> {
    part!(Select { tests, needed } => dyn Operator)
}

/// Runs the tests that got no further down the plan.
#[derive(Serialize, Deserialize)]
struct Select {
    tests: Vec<Test>,
    needed: Fields,
}

impl Operator for Select {
    fn open<'a>(
        &'a self,
        partition: usize,
        inputs: Inputs<'a>,
        _: &'a Task,
    ) -> Result<BoxStream<'a>> {
        let mut tests = Tests::new(&self.tests);
        let input = inputs.open(0, partition)?;
        Ok(stream::flat_map(input, move |block, emit| emit(tests.filter(&block, &self.needed)?)))
    }

    fn has_effects(&self) -> bool {
        false
    }
}
