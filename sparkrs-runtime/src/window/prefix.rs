//! Counts and sums of integers over frames of any width, as differences of running totals.

use std::ops::Range;

use super::tape::Tape;
use crate::aggregate::Aggregates;
use crate::column::{Block, Column};
use crate::error::Result;
use crate::task::Task;

/// The states of no rows, and then those after each row of a span, across its groups.
pub(super) struct Prefixes<'a> {
    totals: Tape<'a>,
    states: Aggregates,
}

impl<'a> Prefixes<'a> {
    /// `states` has no groups, and [can subtract](Aggregates::can_subtract).
    pub(super) fn new(
        arguments: &Tape<'_>,
        mut states: Aggregates,
        task: &'a Task,
    ) -> Result<Self> {
        let mut totals = Tape::new(task);
        totals.push(states.states(1))?;
        for block in arguments.blocks() {
            let (block, _) = block?;
            totals.push(states.running_states(&block, &vec![0; block.len], 1)?)?;
        }
        Ok(Self { totals, states })
    }

    /// The result for each of `frames`, of which neither end descends.
    pub(super) fn aggregate(&self, frames: &[Range<usize>]) -> Result<Column> {
        let at = |end: fn(&Range<usize>) -> usize| -> Result<Block> {
            let (wanted, mut parts) = (frames.iter().map(|frame| (end(frame), ())), Vec::new());
            self.totals.pick(&Vec::from_iter(wanted), &mut |picked, _| {
                parts.push(picked);
                Ok(())
            })?;
            Ok(Column::concat(&parts))
        };
        Ok(self.states.between(&at(|frame| frame.start)?, &at(|frame| frame.end)?)?.remove(0))
    }
}
