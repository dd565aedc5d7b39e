//! Rows as an iterator, for closures that see a whole partition or group.

use crate::column::Block;
use crate::encoder::{Encoder, Everything};
use crate::error::Result;

/// The rows of a partition or a group, decoded as they are asked for.
pub struct PartitionRows<'a, T> {
    blocks: Box<dyn Iterator<Item = Result<Block>> + 'a>,
    block: Block,
    next: usize,
    decoded: std::vec::IntoIter<T>,
}

impl<'a, T: Encoder> PartitionRows<'a, T> {
    /// The rows of `blocks`. An error unwinds through the user's closure to the task, so that the
    /// closure cannot take it for the end of the rows and commit a part of them.
    pub(crate) fn new(blocks: impl Iterator<Item = Result<Block>> + 'a) -> Self {
        Self {
            blocks: Box::new(blocks),
            block: Block::default(),
            next: 0,
            decoded: Vec::new().into_iter(),
        }
    }

    /// Moves on to a block that has rows left.
    fn advance(&mut self) -> Option<()> {
        while self.next == self.block.len {
            self.block = self
                .blocks
                .next()?
                .unwrap_or_else(|error| std::panic::resume_unwind(Box::new(error)));
            self.next = 0;
        }
        Some(())
    }

    fn refill(&mut self) -> Option<T> {
        /// Few enough rows that their memory is reused from the allocator's fastest lists.
        const BATCH: usize = 64;
        self.advance()?;
        let (reader, range) =
            (T::reader(&self.block), self.next..self.block.len.min(self.next + BATCH));
        self.next = range.end;
        self.decoded = range
            .map(|index| T::read::<Everything>(&reader, index))
            .collect::<Vec<_>>()
            .into_iter();
        self.decoded.next()
    }
}

impl<T: Encoder> Iterator for PartitionRows<'_, T> {
    type Item = T;

    #[inline]
    fn next(&mut self) -> Option<T> {
        self.decoded.next().or_else(|| self.refill())
    }

    #[inline]
    fn fold<A, F: FnMut(A, T) -> A>(mut self, zero: A, mut fold: F) -> A {
        let mut state = self.decoded.by_ref().fold(zero, &mut fold);
        while self.advance().is_some() {
            let (reader, range) = (T::reader(&self.block), self.next..self.block.len);
            self.next = range.end;
            state = range.map(|index| T::read::<Everything>(&reader, index)).fold(state, &mut fold);
        }
        state
    }
}
