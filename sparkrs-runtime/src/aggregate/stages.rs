//! The task code of an aggregation, on both sides of its shuffle.

use serde::{Deserialize, Serialize};

use super::combine::Combiner;
use super::groups::{Entries, Groups, Spec};
use super::operand::BoundOperand;
use crate::column::{BLOCK_ROWS, Column};
use crate::error::Result;
use crate::schema::{Field, Path};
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

/// Gives the results of a partition's buckets, one bucket at a time. Each bucket is a partition of
/// its input, and holds all the entries of its keys.
#[derive(Serialize, Deserialize)]
pub(super) struct Finish {
    pub(super) spec: Spec,
    pub(super) buckets: Buckets,
    pub(super) row: Field,
    /// Where in the row the key goes, if it is needed, and where each call's result does.
    pub(super) key_at: Option<Path>,
    pub(super) results_at: Vec<Path>,
    /// There is one row even for no entries.
    pub(super) whole: bool,
}

impl Operator for Finish {
    fn open<'a>(
        &'a self,
        partition: usize,
        inputs: Inputs<'a>,
        task: &'a Task,
    ) -> Result<BoxStream<'a>> {
        let mut groups = Groups::new(&self.spec, self.key_at.is_some(), task);
        Ok(stream::chain(self.buckets.of_partition(partition), move |bucket| {
            stream::drain(inputs.open(0, bucket)?, |entries| {
                Ok(groups.add(&entries).map(drop)?)
            })?;
            if groups.len() == 0 && !self.whole {
                return Ok(stream::from_blocks([]));
            }
            let (keys, results) = groups.take_results(self.whole.into())?;
            let mut rows = Column::absent(keys.len);
            let parts = self.key_at.iter().zip([keys]).chain(self.results_at.iter().zip(results));
            parts.for_each(|(path, part)| rows.set(path, &self.row, part));
            Ok(stream::from_blocks(rows.chunks(BLOCK_ROWS)))
        }))
    }

    fn has_effects(&self) -> bool {
        self.spec.has_effects()
    }
}

impl Spec {
    fn has_effects(&self) -> bool {
        !self.calls.iter().all(super::Call::is_pure)
    }
}
