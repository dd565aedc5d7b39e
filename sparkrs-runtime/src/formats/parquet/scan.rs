//! One task's scan of a file: its row groups in order, a window of rows at a time.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use super::filter::Filter;
use super::footer::Footer;
use super::pages::CountedFile;
use super::prune::Pruner;
use super::source::{Reader, RowGroup, Source};
use super::split::Share;
use crate::column::{BLOCK_ROWS, Block, Column};
use crate::error::{Error, ErrorKind, Result};
use crate::formats::arrow::Fault;
use crate::formats::{BadRow, BadRows, ScanRequest, Split, render_value};
use crate::predicate::{Test, Tests};
use crate::schema::Fields;
use crate::stores::{InputFile, OpenFile};
use crate::task::Task;

/// The most rows that are tested at once to fill a block.
const LONGEST_WINDOW: usize = 4 * BLOCK_ROWS;

pub(super) struct Scan<'a> {
    task: &'a Task,
    input: &'a InputFile,
    file: Arc<CountedFile>,
    footer: Arc<Footer>,
    /// The number of the request's columns.
    width: usize,
    needed: Fields,
    tests: Vec<Test>,
    bad_rows: BadRows,
    sources: Vec<Source>,
    pruners: Vec<Pruner>,
    filter: Filter,
    shares: VecDeque<Share>,
    /// The current row group's readers, one for each source, and the rows that it has left.
    readers: Vec<Reader>,
    ranges: VecDeque<Range<usize>>,
    group: usize,
    window: Range<usize>,
    /// The length of window that the last one's share of passing rows would fill a block from.
    window_rows: usize,
}

impl<'a> Scan<'a> {
    pub fn new(
        input: &'a InputFile,
        open: OpenFile,
        footer: Arc<Footer>,
        split: &Split,
        request: &ScanRequest,
        task: &'a Task,
    ) -> Result<Self> {
        // Rows that may be left out are all checked whole, so that the tests do not decide which are.
        let (read, early_tests) = match request.bad_rows {
            BadRows::Fail => {
                (request.needed.union(&Tests::inputs(&request.tests)), &request.tests[..])
            }
            _ => (Fields::All, &[][..]),
        };
        let columns =
            request.columns.iter().enumerate().filter(|&(index, _)| !read.child(index).is_none());
        let sources =
            columns.map(|(index, field)| Source::new(&footer, index, field, read.child(index)));
        let sources = sources.collect::<Result<Vec<_>>>()?;
        let file = CountedFile::new(open, input.size());
        let groups = (0..footer.metadata.num_row_groups()).map(|index| RowGroup {
            file: &file,
            footer: &footer,
            index,
        });
        let shares = groups.filter(|group| group.rows() > 0);
        let shares = shares.filter_map(|group| Share::of(group, &sources, &split.range)).collect();
        Ok(Self {
            task,
            input,
            width: request.columns.len(),
            needed: request.needed.clone(),
            tests: request.tests.clone(),
            bad_rows: request.bad_rows.clone(),
            pruners: early_tests.iter().filter_map(|test| Pruner::new(test, &sources)).collect(),
            filter: Filter::new(early_tests, &sources),
            readers: Vec::new(),
            ranges: VecDeque::new(),
            group: 0,
            window: 0..0,
            window_rows: BLOCK_ROWS,
            file,
            footer,
            sources,
            shares,
        })
    }

    /// The rows of the next window that pass, which may be none.
    pub fn next_block(&mut self) -> Result<Option<Block>> {
        self.task.check_stopped()?;
        let block = match self.next_window()? {
            false => None,
            true if self.bad_rows == BadRows::Fail => Some(self.read_passing()?),
            true => Some(self.read_sound()?),
        };
        self.task.metrics().bytes_read += self.file.take_bytes_read();
        Ok(block)
    }

    fn start_group(&mut self, share: &Share) -> Result<()> {
        let group = RowGroup { file: &self.file, footer: &self.footer, index: share.group };
        if !self.pruners.iter().all(|pruner| pruner.may_pass(group)) {
            self.task.metrics().row_groups_skipped += u64::from(share.owned);
            return Ok(());
        }
        let mut ranges =
            Vec::from_iter(Some(share.rows(group, &self.sources)?).filter(|rows| !rows.is_empty()));
        for pruner in &self.pruners {
            ranges = pruner.narrow(group, ranges)?;
        }
        if !ranges.is_empty() {
            self.readers.clear();
            self.readers = group.readers(&self.sources, &ranges)?;
            self.filter.start_group(group, &self.sources);
            (self.ranges, self.group, self.window) = (ranges.into(), share.group, 0..0);
        }
        Ok(())
    }

    /// Moves to the next window, and says whether there is one.
    fn next_window(&mut self) -> Result<bool> {
        let range = loop {
            if let Some(range) = self.ranges.pop_front() {
                break range;
            }
            let Some(share) = self.shares.pop_front() else { return Ok(false) };
            self.start_group(&share)?;
        };
        let mut end = range.end;
        for (reader, source) in self.readers.iter_mut().zip(&self.sources) {
            let limit = reader.start_window(range.start, self.window.len());
            end = end.min(limit.map_err(|error| in_column(error, source))?);
        }
        // A few rows at the end of a page are not worth a window of their own.
        if end - range.start > self.window_rows + self.window_rows / 4 {
            end = range.start + self.window_rows;
        }
        if end < range.end {
            self.ranges.push_front(end..range.end);
        }
        self.window = range.start..end;
        self.task.metrics().rows_read += self.window.len() as u64;
        Ok(true)
    }

    /// Runs the tests, and then decodes the other columns for the rows that pass.
    fn read_passing(&mut self) -> Result<Block> {
        let Self { sources, readers, window, footer, group, .. } = self;
        let mut take = |at: usize, rows: Option<&[u32]>| {
            let (source, mut faults) = (&sources[at], Vec::new());
            let taken = readers[at].take(source, window, rows, &mut faults);
            let Some(fault) = faults.iter().min_by_key(|fault| fault.row) else {
                return taken.map_err(|error| in_column(error, source));
            };
            let row = window.start + rows.map_or(fault.row, |rows| rows[fault.row] as usize);
            let message =
                format!("row {}, {}", row_number(footer, *group, row), fault.reason(source.name()));
            Err(Error::new(ErrorKind::BadRow, message))
        };
        let rows = self.filter.select(window, (sources, self.width), &mut take)?;
        let len = rows.map_or(window.len(), <[_]>::len);
        let filling = BLOCK_ROWS * window.len() / len.max(1);
        self.window_rows = (filling / 1024 * 1024).clamp(BLOCK_ROWS, LONGEST_WINDOW);
        let mut columns = vec![Column::absent(len); self.width];
        for (at, source) in sources.iter().enumerate() {
            if len > 0 && !self.needed.child(source.index).is_none() {
                columns[source.index] = take(at, rows)?.into_column();
            }
        }
        Ok(Column::structure(len, columns))
    }

    /// Decodes every column, sets aside the rows that do not fit, and then runs the tests.
    fn read_sound(&mut self) -> Result<Block> {
        let (mut columns, mut faults) = (Vec::new(), Vec::<(Fault, &Source)>::new());
        for (reader, source) in self.readers.iter_mut().zip(&self.sources) {
            let mut found = Vec::new();
            let taken = reader.take(source, &self.window, None, &mut found);
            columns.push(taken.map_err(|error| in_column(error, source))?.into_column());
            faults.extend(found.into_iter().map(|fault| (fault, source)));
        }
        let block = Column::structure(self.window.len(), columns);
        let mut sound = vec![true; block.len];
        faults.sort_by_key(|(fault, _)| fault.row);
        for faults in faults.chunk_by(|left, right| left.0.row == right.0.row) {
            let (first, source) = &faults[0];
            sound[first.row] = false;
            self.bad_rows.set_aside(self.task, || {
                Ok(BadRow {
                    text: row_text(&block, &self.sources, faults),
                    file: Some(self.input.to_string()),
                    line: Some(row_number(&self.footer, self.group, self.window.start + first.row)),
                    reason: first.reason(source.name()),
                })
            })?;
        }
        let mut rows = Vec::new();
        crate::column::selection(&sound, &mut rows);
        Tests::new(&self.tests).filter(&block.filter(&rows), &self.needed)
    }
}

/// The row of `block` that has these `faults`, as `name=value` pairs. Of a nested column it gives
/// only the parts at fault.
fn row_text(block: &Block, sources: &[Source], faults: &[(Fault, &Source)]) -> String {
    let pair = |(source, column): (&Source, &Column)| {
        let (part, value) = match faults.iter().find(|(_, faulty)| faulty.index == source.index) {
            Some((fault, _)) => (&*fault.part, Some(fault.value.clone())),
            None => ("", render_value(column, faults[0].0.row, &source.field).ok()?),
        };
        Some(format!("{}{part}={}", source.name(), value.as_deref().unwrap_or("null")))
    };
    sources.iter().zip(block.children()).filter_map(pair).collect::<Vec<_>>().join(", ")
}

fn in_column(error: Error, source: &Source) -> Error {
    match error.kind() {
        ErrorKind::Corrupt | ErrorKind::Unsupported => {
            error.at(format_args!("column `{}`", source.name()))
        }
        _ => error,
    }
}

/// The number in its file, from 1, of `row` in a row group.
fn row_number(footer: &Footer, group: usize, row: usize) -> u64 {
    let before = footer.metadata.row_groups()[..group].iter().map(|group| group.num_rows() as u64);
    before.fold(row as u64 + 1, u64::saturating_add)
}
