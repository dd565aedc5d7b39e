//! A column of any length, read and written a block at a time.

use std::ops::Range;

use crate::column::{BLOCK_ROWS, Block, Column, ColumnBuilder, Native};
use crate::error::Result;
use crate::task::{StoredBlock, Task};

/// Blocks in order. Most tapes have just one; any further ones are stored under the memory budget.
pub(super) struct Tape<'a> {
    task: &'a Task,
    first: Block,
    later: Vec<StoredBlock>,
    /// The number of rows up to the end of each block.
    ends: Vec<usize>,
}

impl<'a> Tape<'a> {
    pub(super) fn new(task: &'a Task) -> Self {
        Self { task, first: Block::default(), later: Vec::new(), ends: Vec::new() }
    }

    /// A tape of `values`.
    pub(super) fn of<T: Native>(values: impl Iterator<Item = T>, task: &'a Task) -> Result<Self> {
        let mut tape = Self::new(task);
        in_batches(values, |batch| tape.push(batch.to_vec().into()))?;
        Ok(tape)
    }

    pub(super) fn len(&self) -> usize {
        self.ends.last().copied().unwrap_or(0)
    }

    pub(super) fn push(&mut self, block: Block) -> Result<()> {
        if block.is_empty() {
            return Ok(());
        }
        self.ends.push(self.len() + block.len);
        if self.ends.len() == 1 {
            self.first = block;
            return Ok(());
        }
        self.task.check_stopped()?;
        let stored = self.task.aside(|aside| aside.put(0, Column::concat([&block])))?;
        self.later.extend(stored.into_iter().map(|(_, block)| block));
        Ok(())
    }

    /// The rows of block `index`, and their positions.
    fn block(&self, index: usize) -> Result<(Block, Range<usize>)> {
        match index.checked_sub(1) {
            None => Ok((self.first.clone(), 0..self.first.len)),
            Some(before) => Ok((self.later[before].load()?, self.ends[before]..self.ends[index])),
        }
    }

    /// Each block with the positions of its rows.
    pub(super) fn blocks(&self) -> impl Iterator<Item = Result<(Block, Range<usize>)>> {
        (0..self.ends.len()).map(|index| self.block(index))
    }

    /// A tape of what `each` makes of each block.
    pub(super) fn map<'b>(
        &self,
        task: &'b Task,
        mut each: impl FnMut(Block) -> Result<Block>,
    ) -> Result<Tape<'b>> {
        let mut mapped = Tape::new(task);
        self.blocks().try_for_each(|block| mapped.push(each(block?.0)?))?;
        Ok(mapped)
    }

    /// The rows in `range`.
    pub(super) fn slice(&self, range: Range<usize>) -> Result<Block> {
        if range.end <= self.first.len {
            return Ok(self.first.slice(range));
        }
        let mut rows = ColumnBuilder::default();
        let first = self.ends.partition_point(|&end| end <= range.start);
        for index in first..=self.ends.partition_point(|&end| end < range.end) {
            let (block, own) = self.block(index)?;
            rows.append(
                &block.slice(
                    range.start.saturating_sub(own.start)..range.end.min(own.end) - own.start,
                ),
            );
        }
        Ok(rows.finish())
    }

    /// The rows at `positions`, which do not descend.
    pub(super) fn pick(&self, mut positions: &[usize]) -> Result<Block> {
        let mut parts = Vec::new();
        while let Some(&next) = positions.first() {
            let (block, own) = self.block(self.ends.partition_point(|&end| end <= next))?;
            let (inside, rest) = positions.split_at(positions.partition_point(|&at| at < own.end));
            parts
                .push(block.take(&Vec::from_iter(inside.iter().map(|at| (at - own.start) as u32))));
            positions = rest;
        }
        Ok(if parts.len() == 1 { parts.remove(0) } else { Column::concat(&parts) })
    }
}

/// Gives `each` the `items` in slices of up to [`BLOCK_ROWS`].
pub(super) fn in_batches<T>(
    mut items: impl Iterator<Item = T>,
    mut each: impl FnMut(&[T]) -> Result<()>,
) -> Result<()> {
    let mut batch = Vec::new();
    items.try_for_each(|item| -> Result<()> {
        if batch.len() == BLOCK_ROWS {
            each(&batch)?;
            batch.clear();
        }
        batch.push(item);
        Ok(())
    })?;
    if batch.is_empty() { Ok(()) } else { each(&batch) }
}
