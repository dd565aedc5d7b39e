//! Aggregates over whole groups, when the groups are few: they are computed as `agg` would, and each
//! row looks its group's up where it lies. No row is shuffled, and no group is one task's work.

use serde::{Deserialize, Serialize};

use super::call::WindowCall;
use super::compute::BoundStep;
use crate::aggregate::{self, Function};
use crate::closure::BoundRun;
use crate::column::{BLOCK_ROWS, Column};
use crate::error::{Error, Result};
use crate::keys::{GroupTable, Probe};
use crate::plan::Planned;
use crate::schema::{Field, Fields};
use crate::session::Job;
use crate::ship::part;
use crate::shuffle::{Keyed, Measured, open_all, rows_per_block, share};
use crate::stage::{Inputs, Operator, Pipeline};
use crate::task::{BoxStream, Stop, StoredId, Task, stream};

/// The first rows, which show whether the groups are likely to be few: they have this many for each.
const SAMPLE_ROWS: usize = 2 * BLOCK_ROWS;
const ROWS_PER_GROUP: usize = 8;

/// The most groups that each task makes a table of.
const MOST_GROUPS: usize = 4 * BLOCK_ROWS;

/// Whether a window without an order can compute `call` here.
pub(super) fn serves(call: &WindowCall) -> bool {
    matches!(call, WindowCall::Aggregate(call, None) if !call.collects() && !matches!(call.function, Function::User(_)))
}

/// The rows of `step` over `input`, unless its groups are many. Some of `input` has run either way,
/// and the arguments may have been computed.
/// The partitioning is in terms of the rows of `input`.
pub(super) fn lower(
    step: &BoundStep,
    (input, keyed): (&mut Measured, &Keyed),
    planned: &Planned,
    job: &mut Job<'_>,
) -> Result<Option<Pipeline>> {
    input.advance(job)?;
    let sample = part!(Sample(keyed.clone()) => dyn Operator);
    let sample = Pipeline::new(sample, vec![input.keyed_rows()], 1);
    if job.run(&sample)?.reports::<bool>()? != [true] {
        return Ok(None);
    }
    input.complete(job)?;
    let rows = input.keyed_rows();
    let arguments = Arguments { keyed: keyed.clone(), arguments: step.arguments.clone() };
    let aggregates = step.calls.iter().filter_map(|(path, call)| match call {
        WindowCall::Aggregate(call, _) => Some((path.clone(), aggregate::Call::clone(call))),
        _ => None,
    });
    let types = (&keyed.key, &step.arguments_type, &step.results);
    let pairs = rows.clone().then(part!(arguments => dyn Operator));
    let totals = aggregate::by_key(pairs, types, aggregates.collect(), planned, job)?;
    let totals = job.store(&totals, totals.partitions)?;
    let size = totals.size();
    if size.rows > MOST_GROUPS || size.bytes > job.settings().memory_per_task() / 8 {
        return Ok(None);
    }
    let partitions = planned.node.partitions;
    let look_up = LookUp {
        keyed: keyed.clone(),
        needed: step.rows.clone(),
        totals: (totals.id(), totals.buckets()),
        sources: rows.partitions,
        partitions,
    };
    let stays = input.input.partitioning.clone().filter(|_| rows.partitions == partitions);
    let mut output =
        Pipeline::holding(part!(look_up => dyn Operator), vec![rows], partitions, totals);
    output.partitioning = stays;
    Ok(Some(output))
}

/// Reports whether the first rows of its input's first partition have few keys.
#[derive(Serialize, Deserialize)]
struct Sample(Keyed);

impl Operator for Sample {
    fn open<'a>(&'a self, _: usize, inputs: Inputs<'a>, task: &'a Task) -> Result<BoxStream<'a>> {
        let (mut table, mut groups, mut seen) = (GroupTable::new(&self.0.key), Vec::new(), 0);
        let most_bytes = task.worker.memory_per_task() / 8;
        stream::drain(inputs.open(0, 0)?, |block| {
            table.insert(
                &self.0.keys(&block.slice(0..block.len.min(SAMPLE_ROWS - seen))),
                &mut groups,
            );
            seen += groups.len();
            if seen < SAMPLE_ROWS && table.bytes() <= most_bytes {
                Ok(())
            } else {
                Err(Stop::Enough)
            }
        })?;
        task.report(&(seen > 0 && table.len() * ROWS_PER_GROUP <= seen))?;
        Ok(stream::from_blocks([]))
    }

    fn has_effects(&self) -> bool {
        false
    }
}

/// Turns keyed blocks into `(key, arguments)`.
#[derive(Serialize, Deserialize)]
struct Arguments {
    keyed: Keyed,
    arguments: BoundRun,
}

impl Operator for Arguments {
    fn open<'a>(
        &'a self,
        partition: usize,
        inputs: Inputs<'a>,
        _: &'a Task,
    ) -> Result<BoxStream<'a>> {
        Ok(stream::flat_map(inputs.open(0, partition)?, move |block, emit| {
            let arguments = self.arguments.evaluate(&Keyed::rows(&block))?;
            emit(Column::structure(block.len, vec![self.keyed.keys(&block), arguments]))
        }))
    }

    fn has_effects(&self) -> bool {
        false
    }
}

/// Turns keyed blocks into `(row, results)`.
#[derive(Serialize, Deserialize)]
struct LookUp {
    keyed: Keyed,
    /// The fields of the rows that are read later.
    needed: Fields,
    /// Each group's `(key, results)`, and the number of buckets that they are in.
    totals: (StoredId, usize),
    /// The partitions of its input, and its own.
    sources: usize,
    partitions: usize,
}

impl LookUp {
    /// The groups' keys, and their results in the same order.
    fn table(&self, key: &Field, task: &Task) -> Result<(GroupTable, Column)> {
        let (mut blocks, (stored, buckets)) = (Vec::new(), self.totals);
        stream::drain(stream::chain(0..buckets, |bucket| task.fetch(stored, bucket)), |block| {
            blocks.push(block);
            Ok(())
        })?;
        let (totals, mut table) = (Column::concat(&blocks), GroupTable::new(key));
        if table.insert(&totals.at(&[0]), &mut Vec::new()).len() < totals.len {
            return Err(Error::internal("a window's group was aggregated twice"));
        }
        Ok((table, totals.at(&[1])))
    }
}

impl Operator for LookUp {
    fn open<'a>(
        &'a self,
        partition: usize,
        inputs: Inputs<'a>,
        task: &'a Task,
    ) -> Result<BoxStream<'a>> {
        let (table, totals) = self.table(&self.keyed.key, task)?;
        let mut reservation = task.worker.budget.reservation();
        let (block_rows, mut probe, mut groups) =
            (rows_per_block(&totals), Probe::default(), Vec::new());
        let input = open_all(inputs, 0, share(self.sources, partition, self.partitions));
        Ok(stream::flat_map(input, move |block, emit| {
            reservation.resize(table.bytes() + totals.bytes());
            block.chunks(block_rows).try_for_each(|block| {
                table.probe(&self.keyed.keys(&block), &mut probe, &mut groups);
                let (rows, results) = (Keyed::rows(&block), totals.take(&groups));
                emit(Column::structure(block.len, vec![rows.project(&self.needed), results]))
            })
        }))
    }

    fn has_effects(&self) -> bool {
        false
    }
}
