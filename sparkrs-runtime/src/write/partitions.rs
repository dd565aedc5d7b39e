//! Sorting a task's rows by their folder, so that it writes one file at a time and one to a folder.
//!
//! Rows gather in memory, and go to a private temporary file in sorted runs when they are too many.

use std::collections::HashMap;
use std::fs::File;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::Path;

use super::invalid;
use super::shape::{Replaced, Shape};
use crate::column::{BLOCK_ROWS, Block, Column, ColumnBuilder};
use crate::error::Result;
use crate::keys::GroupTable;
use crate::memory::Reservation;
use crate::schema::Field;
use crate::ship;
use crate::stores::local::naming;
use crate::tables::hive::Partition;
use crate::task::Task;

/// The most that a task holds in memory, and the least that is worth a run.
const RUN_BYTES: Range<usize> = 256 << 10..32 << 20;

pub(super) struct Sorter<'a> {
    shape: &'a Shape,
    /// The partitions that every row must be in.
    required: Vec<Partition>,
    groups: GroupTable,
    /// Each group's folder. Values that differ may still be spelt alike.
    folder_of_group: Vec<u32>,
    folder_named: HashMap<String, u32>,
    /// For each folder, where its blocks are in the temporary file.
    spilled: Vec<Vec<Range<u64>>>,
    rows: ColumnBuilder,
    folder_of_row: Vec<u32>,
    reservation: Reservation,
    file: Option<(File, u64)>,
    spill_dir: &'a Path,
    task: &'a Task,
}

/// Some rows, and their positions in the order of their folders.
struct Run {
    rows: Block,
    order: Vec<u32>,
    ends: Vec<usize>,
}

impl Run {
    fn blocks(&self, folder: usize) -> impl Iterator<Item = Block> {
        let start = folder.checked_sub(1).map_or(0, |before| self.ends[before]);
        self.order[start..self.ends[folder]].chunks(BLOCK_ROWS).map(|rows| self.rows.take(rows))
    }
}

impl<'a> Sorter<'a> {
    pub(super) fn new(
        shape: &'a Shape,
        replaced: &[Replaced],
        spill_dir: &'a Path,
        task: &'a Task,
    ) -> Result<Self> {
        let key = Field::structure(shape.keys.iter().map(|(_, field)| field.clone()).collect());
        Ok(Self {
            shape,
            required: replaced
                .iter()
                .map(|one| one.partition(Some(shape)))
                .collect::<Result<_>>()?,
            groups: GroupTable::new(&key),
            folder_of_group: Vec::new(),
            folder_named: HashMap::new(),
            spilled: Vec::new(),
            rows: ColumnBuilder::default(),
            folder_of_row: Vec::new(),
            reservation: task.worker.budget.reservation(),
            file: None,
            spill_dir,
            task,
        })
    }

    /// Adds flat `rows`.
    pub(super) fn push(&mut self, rows: &Block) -> Result<()> {
        let keys = self.shape.keys.iter().map(|(at, _)| rows.at(&[*at])).collect();
        let mut groups = Vec::new();
        let firsts = self.groups.insert(&Column::structure(rows.len, keys), &mut groups).to_vec();
        for first in firsts {
            let name = self.folder(&self.shape.partitions(rows, first as usize)?)?;
            let next = self.folder_named.len() as u32;
            self.folder_of_group.push(*self.folder_named.entry(name).or_insert(next));
        }
        self.spilled.resize(self.folder_named.len(), Vec::new());
        self.folder_of_row.extend(groups.iter().map(|&group| self.folder_of_group[group as usize]));
        self.rows.append(&self.shape.stored_part(rows));
        let bytes = self.rows.bytes() + 8 * self.rows.len();
        if bytes >= RUN_BYTES.end || !self.reservation.try_resize(bytes) && bytes >= RUN_BYTES.start
        {
            self.spill()?;
        }
        Ok(())
    }

    fn folder(&self, partitions: &[Partition]) -> Result<String> {
        let names = partitions.iter().map(Partition::folder).collect::<Result<Vec<_>>>()?;
        let folder = names.join("/");
        match self.required.iter().find(|required| !partitions.contains(required)) {
            None => Ok(folder),
            Some(required) => Err(invalid(format!(
                "a row belongs in {folder}, but the write replaces only {}; filter the rows, or \
                 use `SaveMode::OverwritePartitions`",
                required.folder()?
            ))),
        }
    }

    fn take_run(&mut self) -> Run {
        let mut ends = vec![0; self.spilled.len()];
        self.folder_of_row.iter().for_each(|&folder| ends[folder as usize] += 1);
        let mut start = 0;
        ends.iter_mut().for_each(|count| start += std::mem::replace(count, start));
        let mut order = vec![0; self.folder_of_row.len()];
        for (row, folder) in self.folder_of_row.drain(..).enumerate() {
            order[ends[folder as usize]] = row as u32;
            ends[folder as usize] += 1;
        }
        Run { rows: self.rows.finish(), order, ends }
    }

    fn spill(&mut self) -> Result<()> {
        let (run, failed) = (self.take_run(), naming(self.spill_dir));
        let (file, end) = match &mut self.file {
            Some(open) => open,
            unopened => {
                std::fs::create_dir_all(self.spill_dir).map_err(&failed)?;
                unopened.insert((tempfile::tempfile_in(self.spill_dir).map_err(&failed)?, 0))
            }
        };
        for (folder, places) in self.spilled.iter_mut().enumerate() {
            for block in run.blocks(folder) {
                let bytes = ship::to_bytes(&Column::concat([&block]))?;
                file.write_all_at(&bytes, *end).map_err(&failed)?;
                places.push(*end..*end + bytes.len() as u64);
                *end += bytes.len() as u64;
                self.task.metrics().spilled_bytes += bytes.len() as u64;
            }
        }
        self.reservation.resize(0);
        Ok(())
    }

    /// Gives `write` each folder with its rows, in their first order.
    pub(super) fn finish(
        mut self,
        mut write: impl FnMut(&str, &mut dyn Iterator<Item = Result<Block>>) -> Result<()>,
    ) -> Result<()> {
        let run = self.take_run();
        let load = |(file, _): &(File, u64), place: &Range<u64>| {
            let mut bytes = vec![0; (place.end - place.start) as usize];
            file.read_exact_at(&mut bytes, place.start).map_err(naming(self.spill_dir))?;
            ship::from_bytes(&bytes)
        };
        let mut folders = Vec::from_iter(&self.folder_named);
        folders.sort_unstable();
        for (name, &folder) in folders {
            let places = &self.spilled[folder as usize];
            let spilled =
                self.file.iter().flat_map(|file| places.iter().map(|place| load(file, place)));
            write(name, &mut spilled.chain(run.blocks(folder as usize).map(Ok)))?;
        }
        Ok(())
    }
}
