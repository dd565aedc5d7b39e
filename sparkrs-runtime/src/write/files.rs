//! The task code that writes a partition's files.

use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::partitions::Sorter;
use super::shape::{Replaced, Shape};
use crate::column::Block;
use crate::error::{Error, ErrorKind, Result};
use crate::formats::WriteFormat;
use crate::schema::{Field, Schema, layout};
use crate::session::Job;
use crate::ship::{Part, part};
use crate::stage::{Inputs, Operator, Pipeline};
use crate::stores;
use crate::task::stream::Blocks;
use crate::task::{BoxStream, Helpers, Task, Worker, check_running, stream};

/// What a file's writer may hold under any limit, since smaller row groups would be slow to read.
const LEAST_BUFFER: usize = 4 << 20;

/// The fewest files that are worth a thread.
const FILES_PER_THREAD: usize = 4;

/// Writes each partition that has rows to new files in `folder`.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct WriteFiles {
    pub format: Part<dyn WriteFormat>,
    pub row: Field,
    pub partition_by: Vec<String>,
    pub replaced: Vec<Replaced>,
    pub folder: PathBuf,
    /// What sets this write's files apart from all others.
    pub id: String,
    /// The number in the name of the first partition's files.
    pub first_number: usize,
    /// The digits of each number, so that the order of the names is that of the rows.
    pub digits: usize,
}

/// What one task wrote, or all of them.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Written {
    /// The paths below the folder, by partition.
    pub files: Vec<String>,
    /// The type of the rows, if only they could tell it.
    pub row: Option<Field>,
}

/// The error for `Row`s that are not all alike.
pub(crate) fn mixed_rows(first: &Field, other: &Field) -> Error {
    let columns = |row| {
        let schema = Schema::of_row(row);
        Vec::from_iter(
            schema.fields().iter().map(|field| format!("{}: {}", field.name, field.data_type)),
        )
    };
    let (first, other) = (columns(first), columns(other));
    let message = format!("cannot write rows with different columns: {first:?} and {other:?}");
    Error::new(ErrorKind::Schema, message)
}

/// The type of a partition's rows and its blocks as flat columns, unless it has no rows.
pub(crate) fn flat_blocks<'a>(
    input: BoxStream<'a>,
    row: &'a Field,
    task: &'a Task,
) -> Result<Option<(Field, impl Iterator<Item = Result<Block>> + 'a)>> {
    let mut blocks = Blocks::new(input, task);
    let Some(first) = blocks.next().transpose()? else { return Ok(None) };
    let (resolved, dynamic) = (layout::resolve(row, &first), layout::is_dynamic(row));
    let result = resolved.clone();
    let flatten = move |block: Result<Block>| {
        let block = block?;
        match dynamic.then(|| layout::resolve(row, &block)) {
            Some(own) if own != resolved => Err(mixed_rows(&resolved, &own)),
            _ => Ok(layout::flatten(&block, &resolved)),
        }
    };
    Ok(Some((result, [Ok(first)].into_iter().chain(blocks).map(flatten))))
}

impl WriteFiles {
    /// Runs the last stage of a job with this at its end.
    pub(super) fn run(&self, pipeline: Pipeline, job: &mut Job<'_>) -> Result<Written> {
        let output = job.run(&pipeline.then(part!(self.clone() => dyn Operator)))?;
        let mut all = Written::default();
        for Written { mut files, row } in output.reports()? {
            all.files.append(&mut files);
            match (&all.row, row) {
                (Some(first), Some(row)) if *first != row => return Err(mixed_rows(first, &row)),
                (_, row) => all.row = row,
            }
        }
        Ok(all)
    }

    /// The name of the files of an attempt at a partition.
    pub(super) fn name(&self, partition: usize, attempt: u32) -> String {
        let Self { id, first_number, digits, .. } = self;
        let (number, extension) = (first_number + partition, self.format.extension());
        format!("part-{number:0digits$}-{id}-c{attempt:03}{extension}")
    }

    /// Writes the file at `relative`, and gives the number of its rows.
    pub(super) fn write_file(
        &self,
        relative: &str,
        schema: &Schema,
        blocks: &mut dyn Iterator<Item = Result<Block>>,
        worker: &Worker,
    ) -> Result<u64> {
        let mut out = stores::at(&self.folder)?.create(&self.folder.join(relative))?;
        let mut writer = self.format.create(schema, &mut out)?;
        let (mut reservation, mut rows) = (worker.budget.reservation(), 0);
        let most = LEAST_BUFFER.max(worker.memory_per_task() / 4);
        for block in blocks {
            let block = block?;
            check_running()?;
            writer.write(&block)?;
            if writer.buffered_bytes() > most {
                writer.flush()?;
            }
            reservation.resize(writer.buffered_bytes());
            rows += block.len as u64;
        }
        writer.finish()?;
        out.finish().map(|()| rows)
    }

    /// Writes a file of this `name` in each folder that `blocks` have rows for. Gives their paths, and the
    /// numbers of their rows.
    fn write_folders(
        &self,
        (name, shape): (String, &Shape),
        blocks: impl Iterator<Item = Result<Block>>,
        task: &Task,
    ) -> Result<Vec<(String, u64)>> {
        let (mut sorter, mut bytes) = (Sorter::new(shape, &self.replaced, task)?, 0);
        for block in blocks {
            let block = block?;
            bytes += block.bytes();
            sorter.push(block)?;
        }
        let folders = sorter.finish();
        // A few files are better shared by their columns.
        let helpers = Helpers::claim(bytes, folders.len() / FILES_PER_THREAD);
        let (write, schema, worker) =
            (self.clone(), shape.stored.clone(), Arc::clone(&task.worker));
        helpers.map(folders, move |(folder, mut rows)| {
            let file = format!("{folder}/{name}");
            write.write_file(&file, &schema, &mut rows.blocks(), &worker).map(|rows| (file, rows))
        })
    }
}

impl Operator for WriteFiles {
    fn open<'a>(
        &'a self,
        partition: usize,
        inputs: Inputs<'a>,
        task: &'a Task,
    ) -> Result<BoxStream<'a>> {
        if let Some((row, mut blocks)) = flat_blocks(inputs.open(0, partition)?, &self.row, task)? {
            let shape = Shape::new(&row, &self.partition_by, &*self.format)?;
            let name = self.name(partition, task.attempt);
            let written = if shape.keys.is_empty() {
                let rows = self.write_file(&name, &shape.stored, &mut blocks, &task.worker)?;
                vec![(name, rows)]
            } else {
                self.write_folders((name, &shape), blocks, task)?
            };
            let (files, rows): (_, Vec<_>) = written.into_iter().unzip();
            task.metrics().rows_written += rows.iter().sum::<u64>();
            task.report(&Written { files, row: layout::is_dynamic(&self.row).then_some(row) })?;
        }
        Ok(stream::from_blocks([]))
    }

    /// Files count only once they are reported and committed.
    fn has_effects(&self) -> bool {
        false
    }
}
