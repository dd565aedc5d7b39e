//! Keeping only the rows with the least keys.

use super::Keys;
use super::splitters::Splitters;
use crate::column::{Block, Column, ColumnBuilder, selection};
use crate::error::Result;
use crate::memory::Reservation;
use crate::task::{BoxStream, Task, stream};

/// The first rows of a stable sort, found without sorting the others.
pub struct Top<'a> {
    wanted: usize,
    keys: &'a dyn Keys,
    kept: ColumnBuilder,
    /// Once there are enough rows, the key of the last: only a lesser one can still get in.
    bar: Option<Splitters>,
    reservation: Reservation,
}

impl<'a> Top<'a> {
    /// The `wanted` first rows of `input`, in order.
    pub fn of(
        input: BoxStream<'_>,
        wanted: usize,
        keys: &'a dyn Keys,
        task: &Task,
    ) -> Result<Block> {
        let (kept, reservation) = (ColumnBuilder::default(), task.worker.budget.reservation());
        let mut top = Self { wanted, keys, kept, bar: None, reservation };
        stream::drain(input, |block| {
            top.push(&block);
            Ok(())
        })?;
        Ok(top.take())
    }

    /// Considers the rows of `block`.
    fn push(&mut self, block: &Block) {
        match &self.bar {
            None => self.kept.append(block),
            Some(bar) => {
                let (mut ranks, mut lesser) = (Vec::new(), Vec::new());
                bar.rank(&self.keys.sort_key(block), &mut ranks);
                selection(&Vec::from_iter(ranks.iter().map(|&rank| rank == 0)), &mut lesser);
                self.kept.append_taken(block, &lesser);
            }
        }
        if self.kept.len() > 2 * self.wanted {
            let best = self.take();
            self.bar = best.len.checked_sub(1).map(|last| {
                Splitters::new(self.keys.sort_key(&Column::concat([&best.slice(last..best.len)])))
            });
            self.kept.append(&best);
        }
        self.reservation.resize(self.kept.bytes());
    }

    /// Takes the best rows so far, in order.
    fn take(&mut self) -> Block {
        let all = self.kept.finish();
        all.take(&self.keys.sort_key(&all).order()[..self.wanted.min(all.len)])
    }
}
