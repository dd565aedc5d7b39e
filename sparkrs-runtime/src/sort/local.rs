//! Sorting a stream of any size within one task.

use super::{Cuts, Sample, SortKey, range_count};
use crate::column::{Block, Column};
use crate::error::Result;
use crate::memory::Reservation;
use crate::schema::Field;
use crate::shuffle::{Keyed, for_each_batch, rows_per_block};
use crate::task::stream::Blocks;
use crate::task::{BoxStream, StoredBlock, Task, stream};

/// The most bytes of rows that are sorted without being cut into ranges first.
const PIECE_BYTES: usize = 12 << 20;

/// Finds the sort keys that blocks carry.
pub trait Keys {
    /// The type of the keys.
    fn field(&self) -> &Field;

    /// The keys of the rows of `block`.
    fn of(&self, block: &Block) -> Column;

    /// Those keys, ready to be compared.
    fn sort_key(&self, block: &Block) -> SortKey {
        SortKey::new(&self.of(block), self.field())
    }
}

impl Keys for Keyed {
    fn field(&self) -> &Field {
        &self.key
    }

    fn of(&self, block: &Block) -> Column {
        self.keys(block)
    }
}

/// Rows in their first order that all sort after those of the pieces before.
struct Piece {
    rows: Block,
    _reservation: Reservation,
}

impl Piece {
    fn new(blocks: &[Block], task: &Task) -> Self {
        let (rows, mut reservation) = (Column::concat(blocks), task.worker.budget.reservation());
        // Sorting takes a copy of the keys, two words and a position.
        reservation.resize(rows.bytes() + 32 * rows.len);
        Self { rows, _reservation: reservation }
    }
}

/// The rows of `input` in pieces that are each small enough to sort at once. The first blocks are
/// held as they come, so they should not keep much else alive.
fn pieces<'a>(
    input: BoxStream<'a>,
    keys: &'a dyn Keys,
    task: &'a Task,
) -> Result<Box<dyn Iterator<Item = Result<Piece>> + 'a>> {
    let limit = PIECE_BYTES.min(task.worker.budget.limit() / task.worker.threads / 8);
    let (mut input, mut first, mut bytes) = (Blocks::new(input), Vec::new(), 0);
    while bytes <= limit {
        let Some(block) = input.next().transpose()? else {
            let whole = (!first.is_empty()).then(|| Ok(Piece::new(&first, task)));
            return Ok(Box::new(whole.into_iter()));
        };
        bytes += block.bytes();
        first.push(block);
    }
    let mut all = first.into_iter().map(Ok).chain(input);
    let ranges = cut(stream::from_fn(move || all.next().transpose()), keys, limit, task)?;
    Ok(Box::new(ranges.into_iter().filter(|blocks| !blocks.is_empty()).map(move |blocks| {
        task.check_stopped()?;
        Ok(Piece::new(&blocks.iter().map(StoredBlock::load).collect::<Result<Vec<_>>>()?, task))
    })))
}

/// The blocks of each range of the rows of `input`. A range takes less than about `limit` bytes.
fn cut(
    input: BoxStream<'_>,
    keys: &dyn Keys,
    limit: usize,
    task: &Task,
) -> Result<Vec<Vec<StoredBlock>>> {
    let mut sample = Sample::new(1);
    let waiting = task.aside(|aside| {
        for_each_batch(input, |batch| {
            sample.add(&keys.of(&batch), batch.bytes());
            aside.put(0, batch)
        })
    })?;
    let count = range_count(sample.bytes, usize::MAX).max(sample.bytes.div_ceil(limit / 2 + 1));
    let cuts = Cuts::new(&[sample], keys.field(), count);
    let mut waiting = waiting.into_iter();
    let input = stream::from_fn(move || {
        task.check_stopped()?;
        waiting.next().map(|(_, block)| block.load()).transpose()
    });
    let mut ranges: Vec<_> = (0..cuts.ranges()).map(|_| Vec::new()).collect();
    for (range, block) in task.aside(|aside| cuts.scatter(input, 0, keys, aside))? {
        ranges[range].push(block);
    }
    Ok(ranges)
}

/// What `select` keeps of the blocks of `input`, in the order of their keys.
pub fn sorted<'a>(
    input: BoxStream<'a>,
    keys: &'a dyn Keys,
    select: impl Fn(&Block) -> Block + 'a,
    task: &'a Task,
) -> Result<BoxStream<'a>> {
    Ok(stream::chain(pieces(input, keys, task)?, move |piece| {
        let piece = piece?;
        let order = keys.sort_key(&piece.rows).order();
        let rows = select(&piece.rows);
        let step = rows_per_block(&rows);
        Ok(stream::from_blocks((0..order.len()).step_by(step).map(move |start| {
            let _reserved = &piece;
            rows.take(&order[start..order.len().min(start + step)])
        })))
    }))
}
