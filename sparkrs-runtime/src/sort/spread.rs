//! Spreading a dataset's rows over ranges of keys, in stages.

use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::sample::shortened;
use super::{Cuts, Sample, range_count};
use crate::error::Result;
use crate::session::Job;
use crate::ship::part;
use crate::shuffle::{Buckets, Keyed, Measured, fetch};
use crate::stage::{Inputs, Operator, Pipeline};
use crate::task::{BoxStream, Stored, StoredId, Task, stream};

/// Rows of fewer bytes are all stored before any is placed, which costs little and never fails to
/// give even ranges.
const STORED_BYTES: usize = 16 << 20;

/// Keyed blocks, in partitions that each sort after those before.
pub(crate) struct Spread {
    pub(crate) rows: Pipeline,
    /// For each partition of the result, the sets of those partitions that are sorted together.
    pub(crate) work: Vec<Vec<Range<usize>>>,
}

impl Spread {
    /// Rows that are few enough for the first of `partitions` to sort.
    pub(crate) fn together(rows: Pipeline, partitions: usize) -> Self {
        let mut work = vec![Vec::new(); partitions];
        work[0].push(0..rows.partitions);
        Self { rows, work }
    }

    /// Spreads `input` for a result of `partitions` partitions. Sampled rows are stored, so no
    /// closure runs twice. Of a large input only the first partitions are, and the others go straight
    /// to their ranges; if those turn out uneven, they are cut again.
    pub(crate) fn new(
        mut input: Measured,
        keyed: &Keyed,
        partitions: usize,
        job: &mut Job<'_>,
    ) -> Result<Self> {
        let memory = job.settings().memory_per_task();
        let is_small = |input: &Measured| input.bytes() < STORED_BYTES.min(memory / 4) as f64;
        if !is_small(&input) {
            input.advance(job)?;
        }
        if is_small(&input) {
            input.complete(job)?;
        }
        let count = |bytes| match range_count(bytes, memory) {
            few if few <= partitions => few,
            many => many.next_multiple_of(partitions),
        };
        let (rows, sampled, ranges) =
            (input.keyed_rows(), input.done(), count(input.bytes() as usize));
        drop(input);
        if ranges == 1 {
            return Ok(Self::together(rows, partitions));
        }
        let guessed = sampled < rows.partitions;
        let mut stored = scatter(rows, sampled, keyed, ranges, job)?;
        let sizes = sizes_of(&stored);
        let total: usize = sizes.iter().sum();
        let fair = (total / partitions / 2).max(4 * total / ranges).max(1);
        if guessed && sizes.iter().any(|&size| size > fair) {
            let rows = in_parts(stored, total / (4 * job.settings().threads) + 1);
            let all = rows.partitions;
            stored = scatter(rows, all, keyed, count(total), job)?;
        }
        let work = assign(&sizes_of(&stored), partitions);
        let ranges = Buckets::whole(stored.buckets()).ranges();
        Ok(Self { rows: fetch(stored, ranges), work })
    }
}

fn sizes_of(stored: &Stored) -> Vec<usize> {
    (0..stored.buckets()).map(|bucket| stored.bytes(bucket)).collect()
}

/// Stores `rows` in up to `ranges` buckets, cut by the keys of its first `sampled` partitions.
fn scatter(
    rows: Pipeline,
    sampled: usize,
    keyed: &Keyed,
    ranges: usize,
    job: &mut Job<'_>,
) -> Result<Arc<Stored>> {
    let sampling =
        rows.clone().then(part!(Sampling { keyed: keyed.clone(), sampled } => dyn Operator));
    let samples: Vec<Sample> = job.run_part(&sampling, 0..sampled, None)?.reports()?;
    drop(sampling);
    let cuts = Cuts::new(&samples, &keyed.key, ranges);
    let ranges = cuts.ranges();
    job.store(
        &rows.then(part!(ScatterRanges { keyed: keyed.clone(), cuts } => dyn Operator)),
        ranges,
    )
}

/// The blocks of `stored` in order, in partitions of up to about `bytes`.
fn in_parts(stored: Arc<Stored>, bytes: usize) -> Pipeline {
    let cut = |(bucket, size): (usize, usize)| {
        let parts = size.div_ceil(bytes);
        (0..parts).map(move |part| (bucket, (part, parts)))
    };
    let parts: Vec<_> = sizes_of(&stored).into_iter().enumerate().flat_map(cut).collect();
    let count = parts.len();
    Pipeline::holding(
        part!(Parts { stored: stored.id(), parts } => dyn Operator),
        Vec::new(),
        count,
        stored,
    )
}

/// Shares ranges of these `sizes` among the first of `partitions`, evenly and in order.
fn assign(sizes: &[usize], partitions: usize) -> Vec<Vec<Range<usize>>> {
    let share = sizes.iter().sum::<usize>() / partitions.min(sizes.len()) + 1;
    let (mut work, mut before) = (vec![Vec::new(); partitions], 0);
    for (range, size) in sizes.iter().enumerate() {
        work[(before + size / 2) / share].push(range..range + 1);
        before += size;
    }
    work
}

/// Reports a sample of each partition.
#[derive(Serialize, Deserialize)]
struct Sampling {
    keyed: Keyed,
    sampled: usize,
}

impl Operator for Sampling {
    fn open<'a>(
        &'a self,
        partition: usize,
        inputs: Inputs<'a>,
        task: &'a Task,
    ) -> Result<BoxStream<'a>> {
        let mut sample = Sample::new(self.sampled);
        stream::drain(inputs.open(0, partition)?, |block| {
            sample.add(&shortened(self.keyed.keys(&block)), block.bytes());
            Ok(())
        })?;
        task.report(&sample)?;
        Ok(stream::from_blocks([]))
    }

    fn has_effects(&self) -> bool {
        false
    }
}

#[derive(Serialize, Deserialize)]
struct ScatterRanges {
    keyed: Keyed,
    cuts: Cuts,
}

impl Operator for ScatterRanges {
    fn open<'a>(
        &'a self,
        partition: usize,
        inputs: Inputs<'a>,
        task: &'a Task,
    ) -> Result<BoxStream<'a>> {
        self.cuts.scatter(inputs.open(0, partition)?, partition, &self.keyed, task)?;
        Ok(stream::from_blocks([]))
    }

    fn has_effects(&self) -> bool {
        false
    }
}

#[derive(Serialize, Deserialize)]
struct Parts {
    stored: StoredId,
    /// For each partition, a bucket and which of how many parts of it.
    parts: Vec<(usize, (usize, usize))>,
}

impl Operator for Parts {
    fn open<'a>(
        &'a self,
        partition: usize,
        _: Inputs<'a>,
        task: &'a Task,
    ) -> Result<BoxStream<'a>> {
        let (bucket, part) = self.parts[partition];
        task.fetch_part(self.stored, bucket, part)
    }

    fn has_effects(&self) -> bool {
        false
    }
}
