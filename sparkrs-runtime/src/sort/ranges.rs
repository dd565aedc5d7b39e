//! Cutting rows into ranges of keys that hold about the same number of bytes.

use serde::{Deserialize, Serialize};

use super::splitters::Splitters;
use super::{Keys, Sample, SortKey};
use crate::column::Column;
use crate::error::Result;
use crate::schema::Field;
use crate::shuffle::{Scatter, for_each_batch};
use crate::task::{BoxStream, Task};

/// The size of a range that is sorted within the processor's cache.
const RANGE_BYTES: usize = 2 << 20;

/// The most ranges that rows are scattered into at once. Larger ones are cut again when read.
pub(super) const MAX_RANGES: usize = 512;

/// A row's position is its partition, shifted left by this, plus its place in that.
const PARTITION_SHIFT: u32 = 40;

/// The number of ranges to cut `bytes` of rows into, for tasks that may each use `memory`.
pub fn range_count(bytes: usize, memory: usize) -> usize {
    bytes.div_ceil(RANGE_BYTES.min(memory / 16 + 1)).clamp(1, MAX_RANGES)
}

/// The first row of each range but the first: its key, and its position among all rows.
#[derive(Serialize, Deserialize)]
pub(super) struct Cuts {
    keys: Column,
    positions: Vec<u64>,
}

impl Cuts {
    /// Cuts rows like those of the first partitions, which gave `samples`, into
    /// at most `ranges` ranges of keys of type `key`.
    pub(super) fn new(samples: &[Sample], key: &Field, ranges: usize) -> Self {
        let (mut positions, mut weights) = (Vec::new(), Vec::new());
        for (partition, sample) in (0_u64..).zip(samples) {
            positions
                .extend(sample.positions.iter().map(|row| (partition << PARTITION_SHIFT) + row));
            weights.resize(positions.len(), sample.step);
        }
        let keys = Column::concat(samples.iter().flat_map(|sample| &sample.keys));
        let (share, mut weight) = (weights.iter().sum::<usize>().div_ceil(ranges), 0);
        let mut chosen = Vec::new();
        for row in SortKey::new(&keys, key).order() {
            if weight >= share * (chosen.len() + 1) {
                chosen.push(row);
            }
            weight += weights[row as usize];
        }
        let positions = chosen.iter().map(|&row| positions[row as usize]).collect();
        Self { keys: Column::concat([&keys.take(&chosen)]), positions }
    }

    /// The number of ranges.
    pub(super) fn ranges(&self) -> usize {
        self.positions.len() + 1
    }

    /// Puts each row of `input`, which is `partition`, in the bucket of its range.
    pub(super) fn scatter(
        &self,
        input: BoxStream<'_>,
        partition: usize,
        order: &dyn Keys,
        task: &Task,
    ) -> Result<()> {
        let cuts =
            Splitters::new(SortKey::new(&self.keys, order.field()).then_by(self.positions.clone()));
        let (mut scatter, mut ranges) = (Scatter::new(task, self.ranges()), Vec::new());
        let mut next = (partition as u64) << PARTITION_SHIFT;
        for_each_batch(input, |block| {
            let positions = (next..next + block.len as u64).collect();
            next += block.len as u64;
            cuts.place(&order.sort_key(&block).then_by(positions), &mut ranges);
            scatter.push(&block, &ranges)
        })?;
        scatter.flush()
    }
}
