//! The task code of an aggregation, before its shuffle.

use serde::{Deserialize, Serialize};

use super::combine::Combiner;
use super::groups::{Entries, Spec};
use super::operand::BoundOperand;
use crate::error::Result;
use crate::shuffle::Buckets;
use crate::stage::{Inputs, Operator};
use crate::task::{BoxStream, Task, stream};

/// Turns rows into [`Entries`].
#[derive(Serialize, Deserialize)]
pub(super) struct Evaluate {
    pub(super) key: BoundOperand,
    pub(super) arguments: BoundOperand,
}

impl Operator for Evaluate {
    fn open<'a>(
        &'a self,
        partition: usize,
        inputs: Inputs<'a>,
        _: &'a Task,
    ) -> Result<BoxStream<'a>> {
        Ok(stream::flat_map(inputs.open(0, partition)?, move |rows, emit| {
            emit(Entries::of_arguments(self.key.evaluate(&rows)?, self.arguments.evaluate(&rows)?))
        }))
    }

    fn has_effects(&self) -> bool {
        self.key.has_effects() || self.arguments.has_effects()
    }
}

/// Ends the stage before the shuffle.
#[derive(Serialize, Deserialize)]
pub(super) struct Combine {
    pub(super) spec: Spec,
    pub(super) buckets: Buckets,
}

impl Operator for Combine {
    fn open<'a>(
        &'a self,
        partition: usize,
        inputs: Inputs<'a>,
        task: &'a Task,
    ) -> Result<BoxStream<'a>> {
        let mut combiner = Combiner::new(&self.spec, self.buckets, task);
        stream::drain(inputs.open(0, partition)?, |entries| Ok(combiner.push(entries)?))?;
        combiner.flush()?;
        Ok(stream::from_blocks([]))
    }

    fn has_effects(&self) -> bool {
        self.spec.has_effects()
    }
}
