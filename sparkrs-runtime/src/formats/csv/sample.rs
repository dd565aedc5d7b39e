//! The first records of a CSV file, and which of them look like titles, a header or rows.

use std::collections::HashSet;

use super::index::{Dialect, Index, Record};
use super::records::{is_blank, unquote};
use crate::formats::textual::lines::after_line_end;
use crate::formats::textual::readable;

/// The records at the top of a file within which its header must lie.
pub(super) const SAMPLE_RECORDS: usize = 100;

/// The top of a file, as one dialect sees it.
pub(super) struct Sample<'a> {
    text: &'a [u8],
    pub dialect: Dialect,
    pub index: Index,
    /// The first records that are not blank.
    pub records: Vec<Record>,
}

impl<'a> Sample<'a> {
    pub fn new(text: &'a [u8], dialect: Dialect) -> Self {
        let mut index = Index::default();
        index.build(text, dialect, false);
        let filled = |record: &Record| !is_blank(&text[index.extent(*record)], dialect);
        let records = index.records(text).filter(filled).take(SAMPLE_RECORDS).collect();
        Self { text, dialect, index, records }
    }

    pub fn cells(&self, record: Record) -> impl Iterator<Item = String> {
        self.index.fields(record).map(|span| {
            let mut cell = Vec::new();
            unquote(self.text[span.range()].trim_ascii(), self.dialect, &mut cell);
            readable(&cell).trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}').to_owned()
        })
    }

    pub fn start(&self, record: Record) -> usize {
        self.index.extent(record).start
    }

    /// The number of well-formed records that have `width` fields.
    pub fn count_of(&self, width: u32) -> usize {
        let clean = |record: &&Record| {
            let next =
                self.index.strays.partition_point(|&at| (at as usize) < self.start(**record));
            self.index
                .strays
                .get(next)
                .is_none_or(|&at| at as usize > self.index.extent(**record).end)
        };
        self.records.iter().filter(|record| record.fields == width).filter(clean).count()
    }

    /// The number of fields that most records have.
    pub fn usual_width(&self) -> Option<u32> {
        let widths: HashSet<_> = self.records.iter().map(|record| record.fields).collect();
        widths.into_iter().max_by_key(|&width| (self.count_of(width), width))
    }

    fn has_number(&self, record: Record) -> bool {
        self.cells(record).any(|cell| cell.replace(',', ".").parse().is_ok_and(f64::is_finite))
    }

    /// Whether skipping what stands above `header` might lose data, as in a file that was sorted.
    pub fn has_rows_above(&self, header: Record) -> bool {
        let above = self.records.iter().take_while(|record| record.before < header.before);
        let is_row = |record: &&Record| {
            let filled = self.cells(**record).filter(|cell| !cell.is_empty()).count() as u32;
            record.fields == header.fields
                && filled > 2
                && 2 * filled > header.fields
                && self.has_number(**record)
        };
        above.filter(is_row).count() > 1
    }

    /// The first record, or the first under titles and headings, which fill half the width at most.
    pub fn likely_header(&self) -> Option<Record> {
        let (first, width) = (*self.records.first()?, self.usual_width()?);
        let is_title = |record: &Record| {
            let filled: Vec<_> = self.cells(*record).map(|cell| !cell.is_empty()).collect();
            // A header may start with an empty name, for the column of row labels.
            2 * filled.iter().filter(|&&filled| filled).count() <= width as usize
                && (filled[0] || width > 2)
        };
        let position = self.records.iter().position(|record| !is_title(record));
        let Some(position @ 1..) = position else { return Some(first) };
        let (title, header) = (self.records[position - 1], self.records[position]);
        // One column of values that hold separators looks much the same.
        let set_apart =
            self.start(header) > after_line_end(self.text, self.index.extent(title).end);
        let over_numbers = self.records[position..].iter().any(|&record| self.has_number(record));
        let plausible = header.fields == width && !self.has_number(header);
        Some(if plausible && (set_apart || over_numbers) { header } else { first })
    }
}
