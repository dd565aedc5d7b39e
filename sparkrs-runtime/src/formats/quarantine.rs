//! The files that keep rows which cannot be read.

use std::collections::HashMap;
use std::fs::{self, File};
use std::hash::{BuildHasher, RandomState};
use std::io::{BufRead, BufReader, BufWriter, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::ser::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::json::write_string;
use crate::column::{BLOCK_BYTES, Column, StringsBuilder};
use crate::error::{Error, ErrorKind, Result};
use crate::memory::Budget;
use crate::ship;
use crate::task::StoredBlock;

/// How each line of a quarantine starts.
const LINE_START: &[u8] = b"{\"text\":";

/// A row as a quarantine keeps it.
#[derive(Debug)]
pub(crate) struct BadRow {
    /// The row as it was found.
    pub text: String,
    /// The file that holds it, if it came from one.
    pub file: Option<String>,
    /// The line on which it starts, from 1.
    pub line: Option<u64>,
    /// What is wrong with it.
    pub reason: String,
}

impl BadRow {
    fn to_json(&self) -> Vec<u8> {
        let mut out = LINE_START.to_vec();
        write_string(self.text.as_bytes(), &mut out);
        out.extend_from_slice(b",\"file\":");
        match &self.file {
            Some(file) => write_string(file.as_bytes(), &mut out),
            None => out.extend_from_slice(b"null"),
        }
        let line = self.line.map_or_else(|| "null".to_owned(), |line| line.to_string());
        out.extend_from_slice(format!(",\"line\":{line},\"reason\":").as_bytes());
        write_string(self.reason.as_bytes(), &mut out);
        out.push(b'}');
        out
    }
}

/// Quarantined rows on their way to their files: those of one task, or of a whole job.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Quarantine {
    parts: Vec<Rows>,
}

/// The JSON lines that one task has for one file.
#[derive(Debug, Default)]
struct Rows {
    path: PathBuf,
    stored: Vec<StoredBlock>,
    latest: StringsBuilder,
}

impl Serialize for Rows {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let latest = Column::from(self.latest.clone().finish());
        let blocks = self.stored.iter().map(StoredBlock::load).chain([Ok(latest)]);
        let blocks =
            blocks.collect::<Result<Vec<_>>>().map_err(ship::noted).map_err(S::Error::custom)?;
        (&self.path, blocks).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Rows {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (path, blocks) = <(PathBuf, Vec<Column>)>::deserialize(deserializer)?;
        let mut rows = Self { path, ..Self::default() };
        let lines = blocks.iter().filter_map(Column::strings).flat_map(|lines| lines.iter());
        lines.for_each(|line| rows.latest.push_bytes(line));
        Ok(rows)
    }
}

impl Quarantine {
    fn rows_for(&mut self, path: &Path) -> &mut Rows {
        let position = self.parts.iter().position(|rows| rows.path == path).unwrap_or_else(|| {
            self.parts.push(Rows { path: path.to_owned(), ..Rows::default() });
            self.parts.len() - 1
        });
        &mut self.parts[position]
    }

    /// Makes sure that the file at `path` is written, even with no rows.
    pub(super) fn begin(&mut self, path: &Path) {
        self.rows_for(path);
    }

    /// Keeps `row` for the file at `path`.
    pub(super) fn add(&mut self, path: &Path, row: &BadRow, budget: &Arc<Budget>) -> Result<()> {
        let rows = self.rows_for(path);
        rows.latest.push_bytes(&row.to_json());
        if rows.latest.bytes() >= BLOCK_BYTES {
            let block = rows.latest.finish().into();
            rows.stored.push(StoredBlock::new(block, budget)?);
        }
        Ok(())
    }

    /// Adds the rows of a task that succeeded.
    pub fn append(&mut self, mut task: Self) {
        self.parts.append(&mut task.parts);
    }

    /// Writes the rows to their files.
    pub fn publish(mut self) -> Result<()> {
        self.parts.sort_by(|left, right| left.path.cmp(&right.path));
        for parts in self.parts.chunk_by_mut(|left, right| left.path == right.path) {
            let mut path = parts[0].path.clone();
            if path.is_dir() || path.as_os_str().as_encoded_bytes().ends_with(b"/") {
                path.push("bad-rows.json");
            }
            add_lines(&path, parts)
                .map_err(|error| error.at(format_args!("the quarantine {}", path.display())))?;
        }
        Ok(())
    }
}

fn add_lines(path: &Path, parts: &mut [Rows]) -> Result<()> {
    if path.to_string_lossy().contains("://") {
        return Err(Error::new(ErrorKind::InvalidArgument, "it must be a local path"));
    }
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    let file = File::options().read(true).append(true).create(true).open(path)?;
    file.lock()?;
    let mut start = Vec::new();
    File::open(path)?.take(LINE_START.len() as u64).read_to_end(&mut start)?;
    if !LINE_START.starts_with(&start) {
        let message = "the file exists and holds something else; choose another path";
        return Err(Error::new(ErrorKind::AlreadyExists, message));
    }
    if parts.iter().all(|rows| rows.stored.is_empty() && rows.latest.is_empty()) {
        return Ok(());
    }

    let hashers = [RandomState::new(), RandomState::new()];
    let digest = |line: &[u8]| hashers.each_ref().map(|hasher| hasher.hash_one(line));
    let mut held = HashMap::<_, u64>::new();
    let (mut reader, mut out, mut line) = (BufReader::new(&file), BufWriter::new(&file), vec![]);
    while reader.read_until(b'\n', &mut line)? > 0 {
        *held.entry(digest(line.trim_ascii_end())).or_default() += 1;
        if !line.ends_with(b"\n") {
            // A job was killed in the middle of this line.
            out.write_all(b"\n")?;
        }
        line.clear();
    }
    for rows in parts {
        let latest = Column::from(rows.latest.finish());
        for block in rows.stored.iter().map(StoredBlock::load).chain([Ok(latest)]) {
            for line in block?.strings().iter().flat_map(|lines| lines.iter()) {
                match held.get_mut(&digest(line)) {
                    Some(count @ 1..) => *count -= 1,
                    _ => out.write_all(line).and_then(|()| out.write_all(b"\n"))?,
                }
            }
        }
    }
    out.flush()?;
    Ok(file.sync_all()?)
}
