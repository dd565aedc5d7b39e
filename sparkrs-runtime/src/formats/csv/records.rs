//! The records of a CSV file, a piece at a time, and their fields as cells.

use std::ops::Range;

use memchr::{memchr2, memmem};

use super::index::{Dialect, Index, Record, field_after};
use crate::column::Span;
use crate::error::{Error, ErrorKind, Result};
use crate::formats::textual::lines::ends_crlf;
use crate::formats::textual::{BadRecord, Cells, Checked, Pieces};

const ESCAPE_HINT: &str =
    "; if quotes are written `\\\"`, as Spark writes them, say `.escape('\\\\')`";

/// Finds records that have a file's number of fields.
pub(super) struct Table {
    dialect: Dialect,
    width: u32,
    /// A record of empty fields is a row of nulls, and not a gap.
    keeps_empty: bool,
    index: Index,
    text: Checked,
    /// The bytes of the current piece that complete records take.
    used: usize,
}

impl Table {
    pub fn new(dialect: Dialect, width: usize, keeps_empty: bool) -> Self {
        let (index, text) = Default::default();
        Self { dialect, width: width as u32, keeps_empty, index, text, used: 0 }
    }

    /// Moves to the next piece, puts its good records in `rows` and gives its bad ones.
    pub fn next_piece(
        &mut self,
        pieces: &mut Pieces<'_>,
        rows: &mut Vec<u32>,
    ) -> Result<Option<Vec<BadRecord>>> {
        self.text = Checked::default();
        pieces.consume(std::mem::take(&mut self.used));
        if pieces.at_end() && self.index.ends_inside {
            return Err(unclosed_quote(pieces));
        }
        let Some(text) = pieces.next_lines()? else { return Ok(None) };
        self.index.build(&text, self.dialect, false);
        let last = self.index.records().next_back();
        self.used = last.map_or(0, |last| text.len().min(self.index.extent(last).end + 1));
        self.text = Checked::new(text.slice(..self.used));
        Ok(Some(self.sort_records(rows)))
    }

    fn sort_records(&self, rows: &mut Vec<u32>) -> Vec<BadRecord> {
        let (ends, width, mut bad) = (self.index.ends(), self.width, Vec::new());
        let (bytes, mut strays) = (self.text.bytes(), self.index.strays.as_slice());
        let mut next_stray = strays.first().copied().unwrap_or(u32::MAX);
        rows.clear();
        for record in self.index.records() {
            let end = ends[(record.before + record.fields) as usize];
            let text = &bytes[ends[record.before as usize].wrapping_add(1) as usize..end as usize];
            if record.fields == width && end < next_stray && !is_blank(text, self.dialect) {
                rows.push(record.before);
                continue;
            } else if text.is_empty() && (width > 1 || ends_crlf(bytes, end as usize)) {
                continue;
            }
            let stray = end >= next_stray;
            strays = &strays[strays.partition_point(|&at| at <= end)..];
            next_stray = strays.first().copied().unwrap_or(u32::MAX);
            if !is_blank(text, self.dialect) {
                let extent = self.index.extent(record);
                bad.push(BadRecord { reason: self.reason(record, stray), extent });
            } else if self.keeps_empty && record.fields == width {
                rows.push(record.before);
            }
        }
        bad
    }

    #[cold]
    fn reason(&self, record: Record, stray: bool) -> String {
        let (text, width) = (&self.text.bytes()[self.index.extent(record)], self.width);
        let reason = if stray {
            "text follows a closing quote; a quote inside quotes is written twice".to_owned()
        } else {
            let delimiter = char::from(self.dialect.delimiter);
            format!(
                "expected {width} fields separated by {delimiter:?}, but found {}",
                record.fields
            )
        };
        reason + if self.dialect.escape.is_none() { escape_hint(text) } else { "" }
    }

    /// The average size of a record in the current piece.
    pub fn record_bytes(&self, rows: usize) -> usize {
        self.used / rows.max(1)
    }

    /// Where the record `row` is in the piece.
    pub fn extent(&self, row: u32) -> Range<usize> {
        self.index.extent(Record { before: row, fields: self.width })
    }

    /// Field `position` of `rows`. With `empty_is_null`, one with nothing in it, not even quotes,
    /// is null.
    pub fn cells(&self, position: usize, rows: &[u32], empty_is_null: bool) -> Cells {
        let (ends, bytes) = (self.index.ends(), self.text.bytes());
        let spans: Vec<_> =
            rows.iter().map(|row| field_after(ends, row + position as u32)).collect();
        let valid = (empty_is_null && spans.iter().any(|span| span.len == 0))
            .then(|| spans.iter().map(|span| span.len > 0).collect());
        let mut cells = Cells { text: self.text.clone(), spans, valid };
        if !self.index.quoted {
            return cells;
        }
        let is_quoted = |span: &Span| bytes.get(span.start as usize) == Some(&b'"');
        let inner = |span: &Span| {
            let quotes = u32::from(is_quoted(span));
            Span { start: span.start + quotes, len: span.len - 2 * quotes }
        };
        let escape = self.dialect.escape.unwrap_or(b'"');
        let has_escape = |span: &Span| {
            is_quoted(span) && memchr2(b'"', escape, &bytes[inner(span).range()]).is_some()
        };
        if self.index.escaped && cells.spans.iter().any(has_escape) {
            cells.rewrite(|_, field, out| unquote(field, self.dialect, out));
        } else {
            cells.spans.iter_mut().for_each(|span| *span = inner(span));
        }
        cells
    }
}

/// Whether a record holds only separators and spaces, or the byte with which DOS ended files.
#[inline]
pub(super) fn is_blank(record: &[u8], dialect: Dialect) -> bool {
    record.iter().all(|&byte| byte == dialect.delimiter || matches!(byte, b' ' | b'\t' | 0x1a))
}

/// Appends the value of `field`, which may be quoted.
pub(super) fn unquote(field: &[u8], dialect: Dialect, out: &mut Vec<u8>) {
    let [b'"', inner @ .., b'"'] = field else { return out.extend_from_slice(field) };
    let (mut rest, escape) = (inner, dialect.escape.unwrap_or(b'"'));
    while let Some(at) = memchr2(b'"', escape, rest) {
        out.extend_from_slice(&rest[..at]);
        let escapes = rest.get(at + 1).is_some_and(|&next| next == b'"' || next == rest[at]);
        let kept = at + usize::from(escapes);
        out.push(rest[kept]);
        rest = &rest[kept + 1..];
    }
    out.extend_from_slice(rest);
}

fn escape_hint(text: &[u8]) -> &'static str {
    if memmem::find(text, b"\\\"").is_some() { ESCAPE_HINT } else { "" }
}

/// The error for a record that is all of the buffered bytes.
pub(super) fn unclosed_quote(pieces: &mut Pieces<'_>) -> Error {
    let hint = escape_hint(pieces.buffered());
    let message = format!("a quote in this record is never closed{hint}");
    pieces.error_at(pieces.offset(), ErrorKind::BadRow, &message)
}
