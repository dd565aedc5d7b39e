//! Combining a partition's rows before the shuffle, for as long as that pays.
//!
//! Every choice here goes by the rows and the settings alone, never by the memory that other tasks
//! happen to use, so partial results are cut at the same rows on every run.

use super::groups::{Entries, Groups, Spec};
use crate::column::{BLOCK_ROWS, Block};
use crate::error::Result;
use crate::shuffle::{Buckets, HashScatter};
use crate::task::Task;

/// The rows from one look at how well the table does to the next.
const WINDOW: usize = 1 << 14;

/// A table of up to this many groups stays in the cache, and always pays.
const CACHED_GROUPS: usize = 1 << 15;

/// If a table is on its way to more groups than this, scattering the rows first is faster.
const MOST_GROUPS: usize = 3 << 18;

/// The rows that are scattered as they are before a table gets another try.
const PASSED_ROWS: usize = 256 * WINDOW;

/// Turns blocks of [`Entries`] into fewer, in the buckets of the task's output.
pub(super) struct Combiner<'a> {
    groups: Groups<'a>,
    scatter: HashScatter<'a>,
    most_bytes: usize,
    phase: Phase,
    /// The rows until the phase ends.
    rows_left: usize,
}

#[derive(Clone, Copy)]
enum Phase {
    /// One window of rows goes to the table. `hits` of them found one of its `known` first groups.
    Combining { known: usize, hits: usize },
    /// Rows go straight to their buckets.
    Passing,
}

impl<'a> Combiner<'a> {
    pub(super) fn new(spec: &'a Spec, buckets: Buckets, task: &'a Task) -> Self {
        let (phase, rows_left) = if spec.calls.iter().any(super::Call::keeps_rows) {
            (Phase::Passing, usize::MAX)
        } else {
            (Phase::Combining { known: 0, hits: 0 }, WINDOW)
        };
        Self {
            groups: Groups::new(spec, true, task),
            scatter: HashScatter::new(task, &spec.key, buckets),
            most_bytes: task.worker.budget.limit() / task.worker.threads / 4,
            phase,
            rows_left,
        }
    }

    pub(super) fn push(&mut self, mut block: Block) -> Result<()> {
        while block.len > self.rows_left {
            let rest = block.slice(self.rows_left..block.len);
            self.push(block.slice(0..self.rows_left))?;
            block = rest;
        }
        self.rows_left -= block.len;
        match &mut self.phase {
            Phase::Passing => self.scatter.push(&block, Entries::of(&block)?.keys)?,
            Phase::Combining { known, hits } => {
                let groups = self.groups.add(&block)?;
                if *known >= CACHED_GROUPS {
                    let known = *known as u32;
                    *hits +=
                        groups.iter().map(|&group| u32::from(group < known)).sum::<u32>() as usize;
                }
                if self.groups.bytes() > self.most_bytes {
                    *known = 0;
                    self.flush()?;
                    self.groups.shrink();
                }
            }
        }
        if self.rows_left == 0 { self.next_phase() } else { Ok(()) }
    }

    fn next_phase(&mut self) -> Result<()> {
        match self.phase {
            Phase::Passing => self.scatter.flush()?,
            // If keys are drawn evenly, `hits / WINDOW` of them all are among the known ones.
            Phase::Combining { known, hits } => {
                if known >= CACHED_GROUPS
                    && hits < WINDOW * known.min(MOST_GROUPS / 2) / MOST_GROUPS
                {
                    // Equal keys that come together are still worth combining, in a small table.
                    let clustered = self.groups.len() - known < WINDOW / 2;
                    self.flush()?;
                    if !clustered {
                        (self.phase, self.rows_left) = (Phase::Passing, PASSED_ROWS);
                        return Ok(());
                    }
                }
            }
        }
        (self.phase, self.rows_left) =
            (Phase::Combining { known: self.groups.len(), hits: 0 }, WINDOW);
        Ok(())
    }

    /// Hands over all that it holds.
    pub(super) fn flush(&mut self) -> Result<()> {
        if self.groups.len() > 0 {
            for block in self.groups.take_states().chunks(BLOCK_ROWS) {
                self.scatter.push(&block, Entries::of(&block)?.keys)?;
            }
        }
        self.scatter.flush()
    }
}
