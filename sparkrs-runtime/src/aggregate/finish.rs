//! The task code after an aggregation's shuffle. A bucket whose groups outgrow the task's share of
//! the budget is cut into smaller ones by more bits of the keys' hashes.

use serde::{Deserialize, Serialize};

use super::groups::{Entries, Groups, Spec};
use crate::column::{BLOCK_BYTES, Block, Column};
use crate::error::{Error, ErrorKind, Result};
use crate::keys::KeyHasher;
use crate::memory::format_size;
use crate::schema::{Field, Path};
use crate::shuffle::{Buckets, Scatter, rows_per_block};
use crate::stage::{Inputs, Operator, Site};
use crate::task::stream::Blocks;
use crate::task::{BoxStream, StoredBlock, Task, stream};

/// The bits of the hash that each cut takes, from the half that buckets do not use.
const BITS: u32 = 4;
const MAX_CUTS: u32 = 32 / BITS;

/// Gives the results of a partition's buckets, one bucket at a time. Each bucket is a partition of
/// its input, and holds all the entries of its keys.
#[derive(Serialize, Deserialize)]
pub(super) struct Finish {
    pub(super) site: Site,
    pub(super) spec: Spec,
    pub(super) buckets: Buckets,
    pub(super) row: Field,
    /// Where in the row the key goes, if it is needed, and where each call's result does.
    pub(super) key_at: Option<Path>,
    pub(super) results_at: Vec<Path>,
    /// There is one row even for no entries.
    pub(super) whole: bool,
    /// The size of the largest bucket's entries, if they were stored.
    pub(super) largest: Option<usize>,
}

/// Entries that wait for their turn.
enum Waiting {
    Bucket(usize),
    /// A part of one, after this many cuts.
    Part(Vec<StoredBlock>, u32),
}

impl Operator for Finish {
    fn open<'a>(
        &'a self,
        partition: usize,
        inputs: Inputs<'a>,
        task: &'a Task,
    ) -> Result<BoxStream<'a>> {
        let share = task.worker.budget.limit() / task.worker.threads / 8;
        // A table takes a few times the size of its entries at most. Cutting one needs its keys.
        let may_cut = self.largest.is_none_or(|bytes| bytes > share / 8);
        let mut groups = Groups::new(&self.spec, may_cut || self.key_at.is_some(), task);
        let mut waiting =
            Vec::from_iter(self.buckets.of_partition(partition).rev().map(Waiting::Bucket));
        Ok(stream::from_steps(move |emit| {
            let (entries, cuts) = match waiting.pop() {
                None => return Ok(false),
                Some(Waiting::Bucket(bucket)) => (inputs.open(0, bucket)?, 0),
                Some(Waiting::Part(blocks, cuts)) => {
                    let mut blocks = blocks.into_iter();
                    (task.read(move || blocks.next().map(|block| block.load())), cuts)
                }
            };
            let mut entries = Blocks::new(entries);
            while let Some(block) = entries.next() {
                groups.add(&block?)?;
                if !may_cut || groups.bytes() <= share {
                    continue;
                }
                if groups.len() > 1 && cuts < MAX_CUTS {
                    let states = groups.take_states();
                    groups.shrink();
                    let parts = self.cut(in_blocks(states).map(Ok).chain(entries), cuts, task)?;
                    waiting.extend(
                        parts.into_iter().rev().map(|blocks| Waiting::Part(blocks, cuts + 1)),
                    );
                    return Ok(true);
                }
                self.check_one_group(groups.bytes(), task)?;
            }
            if groups.len() > 0 || self.whole {
                let (keys, results) = groups.take_results(self.whole.into())?;
                let mut rows = Column::absent(keys.len);
                let parts =
                    self.key_at.iter().zip([keys]).chain(self.results_at.iter().zip(results));
                parts.for_each(|(path, part)| rows.set(path, &self.row, part));
                in_blocks(rows).try_for_each(emit)?;
            }
            Ok(true)
        }))
    }

    fn has_effects(&self) -> bool {
        self.spec.has_effects()
    }
}

fn in_blocks(rows: Column) -> impl Iterator<Item = Block> {
    let step = rows_per_block(&rows);
    rows.chunks(step)
}

impl Finish {
    /// The entries in parts that share no key, each in their order.
    fn cut(
        &self,
        entries: impl Iterator<Item = Result<Block>>,
        cuts: u32,
        task: &Task,
    ) -> Result<Vec<Vec<StoredBlock>>> {
        let scattered = task.aside(|aside| {
            let (mut scatter, mut hasher) =
                (Scatter::new(aside, 1 << BITS), KeyHasher::new(&self.spec.key));
            let mut were_states = true;
            for block in entries {
                let block = block?;
                let entries = Entries::of(&block)?;
                // States and arguments cannot share a block.
                if std::mem::replace(&mut were_states, entries.are_states()) != entries.are_states()
                {
                    scatter.flush()?;
                }
                let part = |hash: &u64| (hash >> (cuts * BITS)) as u32 % (1 << BITS);
                scatter
                    .push(&block, &Vec::from_iter(hasher.hash(entries.keys).iter().map(part)))?;
            }
            scatter.flush()
        })?;
        let mut parts = Vec::from_iter((0..1 << BITS).map(|_| Vec::new()));
        scattered.into_iter().for_each(|(part, block)| parts[part].push(block));
        Ok(parts)
    }

    /// One group cannot be cut. It is copied when it is finished and again when it is decoded.
    fn check_one_group(&self, bytes: usize, task: &Task) -> Result<()> {
        let most = BLOCK_BYTES.max(task.worker.budget.limit() / 4);
        if bytes <= most {
            return Ok(());
        }
        let message = format!(
            "the values of one key take more than {}, which is all that one value may; raise `memory_limit`, \
             or stream them with `group_by(…).flat_map_groups(…)`",
            format_size(most)
        );
        Err(Error::new(ErrorKind::OutOfMemory, message).at(&self.site))
    }
}
