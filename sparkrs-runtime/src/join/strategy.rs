//! Choosing how a join runs, from the sizes that its inputs turn out to have.

use super::matching::Matching;
use super::{Join, Side, broadcast, filter, partitioned};
use crate::error::Result;
use crate::plan::Planned;
use crate::predicate::Test;
use crate::session::{Job, Settings};
use crate::shuffle::{Buckets, Measured};
use crate::stage::{Partitioning, Pipeline};

/// A side of so few rows is built without asking whether the other has fewer.
const FEW_ROWS: f64 = 65_536.0;

/// A table of so few rows is built faster by one thread than its join could be partitioned.
const QUICK_ROWS: f64 = 1_048_576.0;

/// The largest table that all tasks share.
const MAX_SHARED_BYTES: usize = 256 << 20;

/// What a table takes for each row beside the row itself.
const INDEX_BYTES: f64 = 24.0;

/// The size of a bucket's table that stays in the processor's cache.
const BUCKET_BYTES: f64 = 1_048_576.0;

/// The most buckets that are made for the cache's sake.
const MAX_BUCKETS: f64 = 512.0;

fn table_bytes(side: &Measured) -> f64 {
    side.bytes() + side.rows() * INDEX_BYTES
}

fn can_be_shared(side: &Measured, settings: &Settings) -> bool {
    table_bytes(side) <= MAX_SHARED_BYTES.min(settings.memory_limit / 8) as f64
}

/// The largest table that every thread may have one of.
fn task_bytes(settings: &Settings) -> f64 {
    (settings.memory_per_task() / 8) as f64
}

/// Measures `first`, the input that is expected to be the smaller, for as long as it looks so.
/// Gives the tests that its keys allow for the other input.
pub(super) fn lead(
    join: &Join,
    bound: &Matching,
    (side, first): (Side, &mut Measured),
    planned: &Planned,
    job: &mut Job<'_>,
) -> Result<Vec<Test>> {
    let other = planned.input_estimates[side.other() as usize].rows;
    let targets = join.testable_keys(side.other());
    // All rows of a large table are likely to hold all the keys that refer to it.
    let filters = |first: &Measured| {
        let selective = first.rows() <= FEW_ROWS || first.rows() < 0.75 * first.estimate.unfiltered;
        let fits = first.rows() * INDEX_BYTES <= MAX_SHARED_BYTES as f64 * 4.0;
        !targets.is_empty() && selective && fits && first.rows() < other
    };
    while !first.is_complete()
        && (first.rows() <= FEW_ROWS.max(2.0 * other))
        && (can_be_shared(first, job.settings()) || filters(first))
    {
        first.advance(job)?;
    }
    if !first.is_complete() || !filters(first) {
        return Ok(Vec::new());
    }
    let mut tests = filter::key_tests(bound, (side, first.keyed_rows()), targets, job)?;
    let share = (first.rows() / first.estimate.unfiltered.max(1.0)).min(1.0);
    let each = share.powf(1.0 / tests.len() as f64);
    tests.iter_mut().for_each(|test| test.share = each);
    Ok(tests)
}

/// Lowers the join, with the smaller of `sides` built.
pub(super) fn choose(
    join: &Join,
    bound: Matching,
    mut sides: [Measured; 2],
    planned: &Planned,
    job: &mut Job<'_>,
) -> Result<Pipeline> {
    let (partitions, keyless) = (planned.node.partitions, bound.key.children().is_empty());
    let side = measure(&mut sides, keyless, job)?;
    let (built, streamed) = (&sides[side as usize], &sides[side.other() as usize]);
    let settings = job.settings();
    let quick = built.rows() <= QUICK_ROWS.max(2.0 * streamed.rows() / settings.threads as f64);
    let stays = streamed.input.partitioning.as_ref().filter(|_| {
        streamed.input.partitions == partitions && join.layout.kind.gives_alone(side).is_none()
    });
    let stays =
        stays.and_then(|placed| placed.relocated(|path| join.layout.copy_of(path, side.other())));
    let in_place = |side: Side| {
        let input = &sides[side as usize].input;
        let by_key = Partitioning::by_closure(join.keys[side as usize].run());
        by_key.is_some() && input.partitioning == by_key && input.partitions == partitions
    };
    let shared = built.is_complete() && (keyless || quick && can_be_shared(built, settings));
    let mut output = if shared && !(in_place(side) && in_place(side.other())) {
        let mut output = broadcast::lower(
            bound,
            (side, built.keyed_rows()),
            streamed.keyed_rows(),
            partitions,
            job,
        )?;
        output.partitioning = stays;
        return Ok(output);
    } else if in_place(side.other())
        && table_bytes(built) / partitions as f64 <= task_bytes(settings)
    {
        let built = (side, built.keyed_rows(), in_place(side));
        partitioned::lower_in_place(bound, built, streamed.keyed_rows(), job)?
    } else {
        return shuffle_both(join, bound, &sides, planned, job);
    };
    output.partitioning = by_key(join);
    Ok(output)
}

/// Runs the inputs until one is known to be the smaller or both to be large, and gives the smaller.
fn measure(sides: &mut [Measured; 2], keyless: bool, job: &mut Job<'_>) -> Result<Side> {
    loop {
        let few = |side: &Side| {
            sides[*side as usize].is_complete() && sides[*side as usize].rows() <= FEW_ROWS
        };
        let smaller = if sides[0].rows() < sides[1].rows() { Side::Left } else { Side::Right };
        let side = [smaller, smaller.other()].into_iter().find(few).unwrap_or(smaller);
        let [left, right] = sides;
        let [small, large] = side.arrange(left, right);
        let first_round = (job.settings().threads as f64 / large.input.partitions as f64).min(1.0);
        // A filter may keep far less than was guessed, which is worth a look that costs less than the table.
        let doubtful = !large.is_started()
            && large.estimate.share() < 1.0
            && large.estimate.unfiltered * first_round < 2.0 * small.rows()
            && small.rows() > FEW_ROWS;
        if small.is_complete() && doubtful {
            large.advance(job)?;
        } else if !small.is_complete() && (keyless || can_be_shared(small, job.settings())) {
            small.advance(job)?;
        } else {
            return Ok(side);
        }
    }
}

/// Lowers the join with both sides shuffled.
pub(super) fn shuffle_both(
    join: &Join,
    bound: Matching,
    sides: &[Measured; 2],
    planned: &Planned,
    job: &mut Job<'_>,
) -> Result<Pipeline> {
    let bytes = table_bytes(&sides[0]).min(table_bytes(&sides[1]));
    let for_memory = (2.0 * bytes / task_bytes(job.settings())).min(f64::from(u16::MAX));
    let count = (bytes / BUCKET_BYTES).min(MAX_BUCKETS).max(for_memory) as usize;
    let partitions = planned.node.partitions;
    let buckets = Buckets { partitions, fanout: count.div_ceil(partitions).max(1) };
    let (mut output, by_keys) =
        partitioned::lower(bound, sides.each_ref().map(Measured::keyed_rows), buckets, job)?;
    output.partitioning = by_key(join).filter(|_| by_keys && planned.optimized);
    Ok(output)
}

/// How the join's rows lie if each is in the partition of its key's hash.
fn by_key(join: &Join) -> Option<Partitioning> {
    Side::BOTH.into_iter().find_map(|side| {
        let key = join.keys[side as usize].run();
        // A row whose key has a null is placed by what lies under it.
        let has_nulls =
            join.layout.kind.keeps_unmatched(side) && super::keys::is_optional(key.output());
        Partitioning::by_closure(key)
            .filter(|_| !has_nulls)?
            .relocated(|path| join.layout.copy_of(path, side))
    })
}
