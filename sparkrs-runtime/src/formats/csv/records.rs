//! The records of a CSV file, a piece at a time, and their fields as cells.

use std::ops::Range;

use memchr::{memchr2, memmem};

use super::index::{Dialect, Index, Record, ends_record, field_after};
use crate::column::Span;
use crate::error::{Error, ErrorKind, Result};
use crate::formats::textual::lines::ends_crlf;
use crate::formats::textual::{BadRecord, Cells, Checked, Pieces, excerpt};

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
        let after_last = self.index.ends().last().map_or(0, |end| end.wrapping_add(1));
        self.used = text.len().min(after_last as usize);
        self.text = Checked::new(text.slice(..self.used));
        Ok(Some(if self.regular_records(rows).is_some() {
            Vec::new()
        } else {
            self.any_records(rows)
        }))
    }

    /// Finds the rows if every record is good or an empty line, without looking at each field: if
    /// there are as many steps as records, no step passed over the end of one.
    fn regular_records(&self, rows: &mut Vec<u32>) -> Option<()> {
        let (ends, bytes, width) = (self.index.ends(), self.text.bytes(), self.width);
        let (mut before, mut start, mut count) = (0, 0, 0);
        rows.resize(self.index.record_count, 0);
        for _ in 0..rows.len() {
            let empty = ends_record(bytes, start);
            let last = before + if empty { 1 } else { width };
            let end = *ends.get(last as usize)?;
            if empty {
                (width > 1 || ends_crlf(bytes, end as usize)).then_some(())?;
            } else {
                let text = bytes.get(start as usize..end as usize)?;
                (ends_record(bytes, end) && !is_blank(text, self.dialect)).then_some(())?;
                rows[count] = before;
                count += 1;
            }
            (before, start) = (last, end + 1);
        }
        rows.truncate(count);
        self.index.strays.is_empty().then_some(())
    }

    fn any_records(&self, rows: &mut Vec<u32>) -> Vec<BadRecord> {
        let (bytes, mut strays, mut bad) = (self.text.bytes(), &self.index.strays[..], Vec::new());
        rows.clear();
        for record in self.index.records(bytes) {
            let extent = self.index.extent(record);
            let own = strays.iter().take_while(|&&at| (at as usize) < extent.end).count();
            strays = &strays[own..];
            let whole = record.fields == self.width && own == 0;
            if is_blank(&bytes[extent.clone()], self.dialect) {
                let is_row = !(extent.is_empty() && ends_crlf(bytes, extent.end));
                rows.extend((whole && self.keeps_empty && is_row).then_some(record.before));
            } else if whole {
                rows.push(record.before);
            } else {
                bad.push(BadRecord { reason: self.reason(record, own > 0), extent });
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
                "expected {width} fields separated by {delimiter:?}, but found {}: {}",
                record.fields,
                excerpt(text)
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
        let (ends, bytes) =
            (&self.index.ends()[position.min(self.index.ends().len())..], self.text.bytes());
        let mut spans = vec![Span::default(); rows.len()];
        let (mut any_empty, mut any_quoted) = (false, false);
        for (span, &row) in spans.iter_mut().zip(rows) {
            *span = field_after(ends, row);
            any_empty |= span.len == 0;
            any_quoted |= bytes.get(span.start as usize) == Some(&b'"');
        }
        if self.dialect.spaced {
            for span in &mut spans {
                let spaces =
                    bytes[span.range()].iter().take_while(|&&byte| byte == b' ').count() as u32;
                *span = Span { start: span.start + spaces, len: span.len - spaces };
            }
            (any_empty, any_quoted) = (true, true);
        }
        let valid =
            (empty_is_null && any_empty).then(|| spans.iter().map(|span| span.len > 0).collect());
        let mut cells = Cells { text: self.text.clone(), spans, valid };
        if any_quoted {
            self.unquote_all(&mut cells);
        }
        cells
    }

    fn unquote_all(&self, cells: &mut Cells) {
        let bytes = self.text.bytes();
        let is_quoted = |span: &Span| bytes.get(span.start as usize) == Some(&b'"');
        let inner = |span: &Span| {
            let quotes = u32::from(is_quoted(span));
            Span { start: span.start + quotes, len: span.len - 2 * quotes }
        };
        let mut escapes = self.index.escapes.as_slice();
        let mut has_escape = |span: &Span| {
            while let [first, rest @ ..] = escapes
                && *first < span.start
            {
                escapes = rest;
            }
            escapes.first().is_some_and(|&first| first < span.start + span.len)
        };
        if !self.index.escapes.is_empty() && cells.spans.iter().any(&mut has_escape) {
            cells.rewrite(|_, field, out| unquote(field, self.dialect, out));
        } else {
            cells.spans.iter_mut().for_each(|span| *span = inner(span));
        }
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
