//! Going through the objects of a file, whether it has one on each line or is one document.

use std::ops::Range;

use memchr::memchr2;

use super::syntax::{Invalid, Json, Parsed, invalid};
use crate::error::{ErrorKind, Result};
use crate::formats::textual::{BadRecord, Pieces, Reading, excerpt};
use crate::stores::InputFile;

/// Where a reader is in a file's outer structure.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Place {
    /// Between the lines of JSON Lines.
    Lines,
    /// Outside any value of a document.
    Top,
    /// After the `[` of an array of objects.
    Opened,
    AfterItem,
    AfterComma,
}

/// Takes the objects of a batch.
pub(super) trait Visitor {
    /// Reads the object at `start` as the batch's `row`, and gives its end.
    fn object(&mut self, json: Json<'_>, start: usize, row: usize) -> Parsed<usize>;

    /// Forgets `row`, which proved not to be a whole, valid record.
    fn retract(&mut self, row: usize);
}

/// Only checks the syntax of objects.
pub(super) struct Checking;

impl Visitor for Checking {
    fn object(&mut self, json: Json<'_>, start: usize, _: usize) -> Parsed<usize> {
        Ok(json.value(start, 0)?.range().end)
    }

    fn retract(&mut self, _: usize) {}
}

/// The records of one split, in batches.
pub(super) struct Objects<'a> {
    pub pieces: Pieces<'a>,
    place: Place,
    /// The buffered bytes that the current batch takes.
    pub used: usize,
    /// Whether the rest of the buffered bytes hold no whole record.
    drained: bool,
    /// Where each object of the batch is.
    pub extents: Vec<Range<usize>>,
}

impl<'a> Objects<'a> {
    pub fn open(reading: &'a Reading, file: &'a InputFile, split: &Range<u64>) -> Result<Self> {
        let mut pieces = reading.open(file)?;
        let place = if is_document(&mut pieces)? {
            pieces.restrict_to_first(split);
            Place::Top
        } else {
            pieces.restrict_to_lines(split)?;
            Place::Lines
        };
        Ok(Self { pieces, place, used: 0, drained: false, extents: Vec::new() })
    }

    /// Gives `visitor` up to `limit` more objects, and returns the bad records among them.
    pub fn next_batch(
        &mut self,
        limit: usize,
        visitor: &mut impl Visitor,
    ) -> Result<Option<Vec<BadRecord>>> {
        self.pieces.consume(std::mem::take(&mut self.used));
        self.extents.clear();
        if self.drained {
            if self.pieces.at_end() {
                return Ok(None);
            }
            self.pieces.read_more()?;
        }
        let mut bad = Vec::new();
        if self.place == Place::Lines {
            self.lines(limit, visitor, &mut bad);
        } else if let Err(error) = self.document(limit, visitor, &mut bad) {
            // Nothing tells where the next record would start, so no policy can go on from here.
            let (offset, reason) = (self.pieces.offset(), error.reason(self.pieces.buffered()));
            return Err(self.pieces.error_at(offset + error.at as u64, ErrorKind::BadRow, &reason));
        }
        self.drained = self.extents.len() + bad.len() < limit;
        Ok(Some(bad))
    }

    fn lines(&mut self, limit: usize, visitor: &mut impl Visitor, bad: &mut Vec<BadRecord>) {
        let text = self.pieces.whole_lines();
        let (json, mut at) = (Json { text: &text, multiline: false }, 0);
        while at < text.len() && self.extents.len() + bad.len() < limit {
            let (start, row) = (at, self.extents.len());
            let outcome = match json.byte(at) {
                b'{' => visitor.object(json, at, row).and_then(|end| line_end(json, end)),
                b'\n' | b'\r' | b' ' | b'\t' => {
                    at += 1;
                    continue;
                }
                _ => match skipped_marks(&text[at..]) {
                    0 => invalid(at, &"an object"),
                    count => {
                        at += count;
                        continue;
                    }
                },
            };
            match outcome {
                Ok(end) => {
                    self.extents.push(start..end);
                    at = end + 1;
                }
                Err(error) => {
                    visitor.retract(row);
                    at =
                        memchr2(b'\n', b'\r', &text[start..]).map_or(text.len(), |end| start + end);
                    bad.push(BadRecord { extent: start..at, reason: error.reason(&text) });
                }
            }
        }
        self.used = at.min(text.len());
    }

    fn document(
        &mut self,
        limit: usize,
        visitor: &mut impl Visitor,
        bad: &mut Vec<BadRecord>,
    ) -> Parsed<()> {
        let (text, at_end) = (self.pieces.buffered().clone(), self.pieces.at_end());
        let json = Json { text: &text, multiline: true };
        while self.extents.len() + bad.len() < limit {
            let (at, row) = (json.space(self.used), self.extents.len());
            self.used = at;
            (self.place, self.used) = match (self.place, json.byte(at)) {
                (place, _) if at == text.len() && (place == Place::Top || !at_end) => break,
                (Place::Top, b'[') => (Place::Opened, at + 1),
                (Place::Top, 0x1a) => (Place::Top, at + 1),
                (Place::Opened | Place::AfterItem, b']') => (Place::Top, at + 1),
                (Place::AfterItem, b',') => (Place::AfterComma, at + 1),
                (Place::AfterItem, _) => return invalid(at, &"`,` or `]`"),
                (place, first) => {
                    let end = match first {
                        b'{' => visitor.object(json, at, row),
                        _ => json.value(at, 0).map(|value| value.range().end),
                    };
                    let cut_off = match end {
                        Ok(end) => first != b'{' && end == text.len(),
                        Err(error) => may_go_on(error, &text),
                    };
                    if cut_off && !at_end {
                        visitor.retract(row);
                        break;
                    }
                    let extent = at..end?;
                    if first == b'{' {
                        self.extents.push(extent);
                    } else {
                        let reason =
                            format!("expected an object, but found {}", excerpt(&text[at..end?]));
                        bad.push(BadRecord { extent, reason });
                    }
                    (if place == Place::Top { place } else { Place::AfterItem }, end?)
                }
            };
        }
        Ok(())
    }
}

/// The length of the byte-order mark that joining files leaves, or of DOS's end of a file.
fn skipped_marks(text: &[u8]) -> usize {
    match text {
        [0xef, 0xbb, 0xbf, ..] => 3,
        [0x1a, ..] => 1,
        _ => 0,
    }
}

#[inline]
fn line_end(json: Json<'_>, at: usize) -> Parsed<usize> {
    let end = json.space(at);
    if matches!(json.byte(end), b'\n' | b'\r') || end == json.text.len() {
        Ok(end)
    } else {
        invalid(end, &"the end of the line")
    }
}

/// Whether `error` is so near the end of `text` that more text might put it right.
fn may_go_on(error: Invalid, text: &[u8]) -> bool {
    error.at + "-Infinity".len() > text.len()
}

/// Whether the text starts with an array, or with an object that takes several lines.
fn is_document(pieces: &mut Pieces<'_>) -> Result<bool> {
    loop {
        let text = pieces.buffered().clone();
        let json = Json { text: &text, multiline: true };
        let start = json.space(0);
        let first_line = memchr2(b'\n', b'\r', &text[start..]).map(|end| start + end);
        match (json.byte(start), json.value(start, 0)) {
            (b'[', _) => return Ok(true),
            (b'{', _) if first_line.is_some_and(|end| text[start..end].trim_ascii() == b"{") => {
                return Ok(true);
            }
            (b'{', Ok(first)) => return Ok(first_line.is_some_and(|end| end < first.range().end)),
            (_, Err(error)) if may_go_on(error, &text) && !pieces.at_end() => pieces.read_more()?,
            _ => return Ok(false),
        }
    }
}
