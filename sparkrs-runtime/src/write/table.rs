//! Writing a folder of files: what each save mode checks, keeps and removes.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use super::files::WriteFiles;
use super::shape::{Shape, respelt};
use super::{Format, SaveMode, Write, invalid, lost_columns};
use crate::error::Result;
use crate::schema::{Fields, layout};
use crate::stage::Site;
use crate::stores::{Entry, Store};
use crate::tables::hive::{self, Partition};
use crate::tables::{Change, TableWrite, guard, names};
use crate::task::Task;

impl Write {
    pub(super) fn table(
        mut self,
        site: Site,
        format: Format,
        store: &'static dyn Store,
        path: &Path,
    ) -> Result<()> {
        self.settle_mode()?;
        let format = format.writer(self.text.clone());
        let row = &*self.rows.node.row;
        let shape_of = |row| Shape::new(row, &self.partition_by, &*format);
        let mut shape = (!layout::is_dynamic(row)).then(|| shape_of(row)).transpose()?;

        let is_file = store.file(path)?.is_some();
        if is_file && !self.mode.unwrap_or_default().may_change(path.display())? {
            return Ok(());
        }
        if is_file
            && !(self.force
                && self.mode == Some(SaveMode::Overwrite)
                && crate::stores::is_local(path))
        {
            let advice = "to write one file, add `.single_file()`";
            return Err(guard::refusal(
                path,
                &format!("it is a file, not a table's folder ({advice})"),
            ));
        }
        let mut table = TableWrite::begin(store, path)?;
        let existing = table.existing()?;
        if !existing.is_empty() && !self.mode.unwrap_or_default().may_change(path.display())? {
            return Ok(());
        }
        let mut first_number = 0;
        if self.mode != Some(SaveMode::Overwrite) {
            guard::check_same_layout(path, &existing, &self.partition_by, &format.extension())?;
        }
        if self.mode == Some(SaveMode::Append) {
            let numbers =
                existing.iter().filter_map(|old| names::part_number(names::split(&old.relative).1));
            first_number = numbers.max().map_or(0, |last| last + 1);
        }
        // What can be refused before the job runs, is.
        if let Some(shape) = &shape {
            self.change(path, &existing, Some(shape), &[])?;
        }

        self.rows.run(site, &Fields::All, |pipeline, job| {
            let files = WriteFiles {
                format: format.clone(),
                row: row.clone(),
                partition_by: self.partition_by.clone(),
                replaced: self.replaced.clone(),
                folder: table.open()?,
                id: table.id().to_owned(),
                first_number,
                digits: (first_number + pipeline.partitions).to_string().len().max(5),
            };
            let mut written = files.run(pipeline, job)?;
            if let Some(row) = &written.row {
                shape = Some(Shape::new(row, &self.partition_by, &*format)?);
            }
            // A table without rows still has its columns.
            if let Some(shape) = &shape
                && written.files.is_empty()
                && shape.keys.is_empty()
                && (self.mode != Some(SaveMode::Append) || existing.is_empty())
            {
                written.files.push(files.name(0, 0));
                files.write_file(
                    &written.files[0],
                    &shape.stored,
                    &mut [].into_iter(),
                    &Task::detached().worker,
                )?;
            }
            // A quarantine inside the table is a foreign file, which the last check must see.
            job.publish_quarantine()?;
            let change = self.change(path, &table.existing()?, shape.as_ref(), &written.files)?;
            table.commit(&written.files, change)
        })
    }

    /// Leaves `mode` and `partition_by` saying what is meant.
    fn settle_mode(&mut self) -> Result<()> {
        if !self.replaced.is_empty() {
            let replaced = self.replaced.iter().map(|replaced| &replaced.field.name);
            if self.partition_by.is_empty() {
                self.partition_by = replaced.clone().cloned().collect();
            }
            if let Some(name) = replaced.clone().find(|name| !self.partition_by.contains(name)) {
                return Err(invalid(format!(
                    "`replace_partition` names {name:?}, which `partition_by` does not"
                )));
            }
            if HashSet::<_>::from_iter(replaced).len() < self.replaced.len() {
                return Err(invalid("`replace_partition` takes one value for each column"));
            }
            if let Some(mode @ (SaveMode::ErrorIfExists | SaveMode::Append | SaveMode::Ignore)) =
                self.mode
            {
                return Err(invalid(format!(
                    "`replace_partition` cannot go with `SaveMode::{mode:?}`"
                )));
            }
            self.mode = Some(SaveMode::OverwritePartitions);
        }
        if self.mode == Some(SaveMode::OverwritePartitions) && self.partition_by.is_empty() {
            return Err(invalid(
                "`SaveMode::OverwritePartitions` needs `partition_by`; to replace the whole table, \
                 use `SaveMode::Overwrite`",
            ));
        }
        Ok(())
    }

    /// What of `existing` goes when the `new` files come, unless it must not go.
    fn change(
        &self,
        path: &Path,
        existing: &[Entry],
        shape: Option<&Shape>,
        new: &[String],
    ) -> Result<Change> {
        let (removed, change) = match self.mode {
            Some(SaveMode::Overwrite) => {
                if !self.force {
                    guard::check_whole_table(path, existing)?;
                }
                (existing.iter().collect(), Change::Everything)
            }
            Some(SaveMode::OverwritePartitions) => {
                let removed = self.replaced_files(existing, shape, new)?;
                if !self.force {
                    guard::check_only_table_files(path, removed.iter().copied())?;
                }
                let files = removed.iter().filter(|entry| entry.file.is_some());
                let files = files.map(|entry| entry.relative.clone()).collect();
                (removed, Change::Files(files))
            }
            _ => (Vec::new(), Change::Files(BTreeSet::new())),
        };
        let removed =
            removed.iter().filter_map(|entry| entry.file.as_ref()).map(|file| file.path());
        lost_columns::check(self, path, shape, &removed.collect())?;
        Ok(change)
    }

    /// What lies in the partitions that are replaced. They are told by value, since other engines
    /// spell some values differently.
    fn replaced_files<'a>(
        &self,
        existing: &'a [Entry],
        shape: Option<&Shape>,
        new: &[String],
    ) -> Result<Vec<&'a Entry>> {
        let required = self.replaced.iter().map(|one| one.partition(shape));
        let required = required.collect::<Result<Vec<_>>>()?;
        let respell = |found: Partition| {
            let given = self.replaced.iter().find(|one| one.field.name == found.column);
            match (shape, given) {
                (Some(shape), _) => shape.respelt(found.clone()),
                (None, Some(given)) => respelt(found.clone(), &given.field),
                (None, None) => Ok(found.clone()),
            }
            .unwrap_or(found)
        };
        let partitions =
            |file: &str| Vec::from_iter(hive::partitions(names::split(file).0).map(respell));
        let written: HashSet<_> = new.iter().map(|file| partitions(file)).collect();
        let is_replaced = |entry: &&Entry| {
            let found = partitions(&entry.relative);
            if required.is_empty() {
                written.contains(&found)
            } else {
                required.iter().all(|required| found.contains(required))
            }
        };
        Ok(existing.iter().filter(is_replaced).collect())
    }
}
