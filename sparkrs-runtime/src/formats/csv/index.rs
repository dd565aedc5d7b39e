//! Finding the fields and records in CSV text, 64 bytes at a time.
//!
//! A quote opens a field only at the field's start; anywhere else outside quotes it is text. So at
//! the start of a line the whole state is one bit: inside quotes or not.

use std::ops::Range;

use crate::column::Span;
use crate::simd::{Kernel, Lanes, Level, Positions, for_chunks};

/// The bytes that give CSV its structure, besides the quote and line ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Dialect {
    pub delimiter: u8,
    /// What makes the next quote text. Two quotes always mean one.
    pub escape: Option<u8>,
}

/// The structure of some text. CRLF ends two records, of which the second is empty.
#[derive(Debug, Default)]
pub(super) struct Index {
    /// Where each field ends, after an entry for the position before the text.
    ends: Positions,
    /// For that entry and for the last field of each record, its place in `ends`.
    breaks: Positions,
    /// Where text follows a closing quote.
    pub strays: Vec<u32>,
    /// Whether any field is quoted.
    pub quoted: bool,
    /// Whether any quoted field holds an escape.
    pub escaped: bool,
    /// Whether the text ends inside quotes.
    pub ends_inside: bool,
}

/// One record, as places in its index's `ends`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Record {
    /// The entry before its first field.
    pub before: u32,
    pub fields: u32,
}

impl Index {
    /// Indexes `text`, which starts a line and ends one, or the file.
    pub fn build(&mut self, text: &[u8], dialect: Dialect, inside: bool) {
        self.build_at(Level::best(), text, dialect, inside);
    }

    fn build_at(&mut self, level: Level, text: &[u8], dialect: Dialect, inside: bool) {
        (self.ends.len, self.breaks.len) = (0, 0);
        self.ends.push(u32::MAX);
        self.breaks.push(0);
        self.strays.clear();
        level.run(&mut Indexing { index: self, text, dialect, inside });
        if !self.ends_inside && text.last().is_some_and(|last| !matches!(last, b'\n' | b'\r')) {
            self.breaks.push(self.ends.len as u32);
            self.ends.push(text.len() as u32);
        }
    }

    pub fn ends(&self) -> &[u32] {
        self.ends.as_slice()
    }

    /// The records that are complete.
    pub fn records(&self) -> impl DoubleEndedIterator<Item = Record> + ExactSizeIterator {
        let pairs = self.breaks.as_slice().windows(2);
        pairs.map(|pair| Record { before: pair[0], fields: pair[1] - pair[0] })
    }

    /// Where `record` is, without its line end.
    #[inline]
    pub fn extent(&self, Record { before, fields }: Record) -> Range<usize> {
        let ends = self.ends();
        ends[before as usize].wrapping_add(1) as usize..ends[(before + fields) as usize] as usize
    }

    /// Where each field of `record` is, with its quotes.
    pub fn fields(&self, record: Record) -> impl Iterator<Item = Span> {
        let ends = self.ends();
        (record.before..record.before + record.fields).map(|before| field_after(ends, before))
    }
}

/// The field that follows entry `before` of an index's `ends`, with its quotes.
#[inline]
pub(super) fn field_after(ends: &[u32], before: u32) -> Span {
    let end = ends[before as usize + 1];
    let start = ends[before as usize].wrapping_add(1);
    Span { start, len: end - start }
}

/// What one chunk must know of the one before it.
#[derive(Default)]
struct Quoting {
    /// All ones inside quotes.
    inside: u64,
    /// The last byte was a closing quote.
    closed: u64,
    /// The last byte was an escape that is not itself escaped.
    escaping: u64,
}

/// What the quotes of a chunk do, with a bit for each byte.
struct Quotes {
    inside: u64,
    escapes: u64,
    strays: u64,
}

impl Quoting {
    /// `starts` has the bytes that follow a separator or a line end, and `limits` has those.
    #[inline(always)]
    fn step(&mut self, lanes: impl Lanes, found: [u64; 2], starts: u64, limits: u64) -> Quotes {
        let [mut quotes, escapes] = found;
        if escapes | self.escaping != 0 {
            quotes &= !self.escaped_bytes(escapes);
        }
        loop {
            let inside = lanes.prefix_xor(quotes) ^ self.inside;
            let (opening, closing) = (quotes & inside, quotes & !inside);
            let after_closing = closing << 1 | self.closed;
            let bare = opening & !(starts | after_closing);
            if bare == 0 {
                (self.inside, self.closed) = ((inside as i64 >> 63) as u64, closing >> 63);
                let escapes = after_closing & opening | escapes & inside;
                return Quotes { inside, escapes, strays: after_closing & !(limits | quotes) };
            }
            // Only the first is certain, because without it the later quotes change roles.
            quotes ^= bare & bare.wrapping_neg();
        }
    }

    /// The bytes that follow an escape which is not itself escaped.
    #[inline(always)]
    fn escaped_bytes(&mut self, mut escapes: u64) -> u64 {
        let mut escaped = std::mem::take(&mut self.escaping);
        escapes &= !escaped;
        while escapes != 0 {
            let first = escapes & escapes.wrapping_neg();
            (escaped, self.escaping) = (escaped | first << 1, first >> 63);
            escapes &= !(first | first << 1);
        }
        escaped
    }
}

struct Indexing<'a> {
    index: &'a mut Index,
    text: &'a [u8],
    dialect: Dialect,
    inside: bool,
}

impl Kernel for Indexing<'_> {
    #[inline(always)]
    fn run<L: Lanes>(&mut self, lanes: L) {
        let (Index { ends, breaks, strays, .. }, dialect) = (&mut *self.index, self.dialect);
        let mut quoting =
            Quoting { inside: u64::from(self.inside).wrapping_neg(), ..Quoting::default() };
        let (mut end_count, mut break_count) = (ends.len, breaks.len);
        let (mut after_limit, mut quoted, mut escaped) = (1, false, 0);
        for_chunks(
            self.text,
            #[inline(always)]
            |bytes, base, live| {
                let chunk = lanes.load(bytes);
                let mut line_ends = lanes.equal(chunk, b'\n') | lanes.equal(chunk, b'\r');
                let mut limits = (lanes.equal(chunk, dialect.delimiter) | line_ends) & live;
                let quotes = lanes.equal(chunk, b'"');
                let starts = limits << 1 | std::mem::replace(&mut after_limit, limits >> 63);
                // Once there are quotes, more are likely, and a steady branch costs the least.
                if quoted || quotes | quoting.inside != 0 {
                    let escapes = match dialect.escape {
                        Some(escape) => lanes.equal(chunk, escape),
                        None => 0,
                    };
                    let found = quoting.step(lanes, [quotes, escapes], starts, limits);
                    (quoted, escaped) = (true, escaped | found.escapes);
                    (limits, line_ends) = (limits & !found.inside, line_ends & !found.inside);
                    if found.strays & live != 0 {
                        note_strays(found.strays & live, base, strays);
                    }
                }
                lanes.positions(limits, base, ends.room(end_count));
                let lines = line_ends.count_ones() as usize;
                for pair in breaks.room(break_count).as_chunks_mut::<2>().0 {
                    for slot in pair {
                        let earlier = limits & line_ends.wrapping_sub(1) & !line_ends;
                        *slot = end_count as u32 + earlier.count_ones();
                        line_ends &= line_ends.wrapping_sub(1);
                    }
                    if line_ends == 0 {
                        break;
                    }
                }
                end_count += limits.count_ones() as usize;
                break_count += lines;
            },
        );
        (ends.len, breaks.len) = (end_count, break_count);
        let index = &mut *self.index;
        (index.quoted, index.escaped, index.ends_inside) =
            (quoted, escaped != 0, quoting.inside != 0);
    }
}

#[cold]
fn note_strays(mask: u64, base: u32, strays: &mut Vec<u32>) {
    strays.extend((0..64).filter(|bit| mask >> bit & 1 == 1).map(|bit| base + bit));
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// The ends of fields, the strays and the final state, found a byte at a time.
    fn reference(text: &[u8], escape: bool, mut inside: bool) -> (Vec<u32>, Vec<u32>, bool) {
        let (mut ends, mut strays) = (Vec::new(), Vec::new());
        let (mut start, mut closed, mut escaping) = (true, false, false);
        for (at, &byte) in (0..).zip(text) {
            let (limit, was_closed) = (b",\r\n".contains(&byte), std::mem::take(&mut closed));
            if std::mem::take(&mut escaping) {
            } else if inside {
                (closed, escaping) = (byte == b'"', escape && byte == b'\\');
                inside = !closed;
            } else if byte == b'"' && (start || was_closed) {
                inside = true;
            } else if limit {
                ends.push(at);
            } else if was_closed {
                strays.push(at);
            }
            start = limit;
        }
        (ends, strays, inside)
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(5),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn every_level_finds_the_same_fields_as_a_state_machine(
            parts in prop::collection::vec(
                prop::sample::select(&["a", "é", ",", ",,,,,,,,,", "\"", ",\"", "\\", "\n", "\r\n",
                    "a longer run of plain text, in which nothing happens at all for a good while"][..]),
                0..120,
            ),
            escape: bool,
            inside: bool,
        ) {
            let text = parts.concat() + "\n";
            let (ends, strays, ends_inside) = reference(text.as_bytes(), escape, inside);
            let lines = ends.iter().filter(|&&end| text.as_bytes()[end as usize] != b',');
            let lines: Vec<_> = lines.map(|&end| end as usize).collect();
            let dialect = Dialect { delimiter: b',', escape: escape.then_some(b'\\') };
            for level in Level::available() {
                let mut index = Index::default();
                index.build_at(level, text.as_bytes(), dialect, inside);
                prop_assert_eq!(&index.ends()[1..], &ends[..]);
                prop_assert_eq!((&index.strays, index.ends_inside), (&strays, ends_inside));
                let found: Vec<_> = index.records().map(|record| index.extent(record).end).collect();
                prop_assert_eq!(&found, &lines);
            }
        }
    }
}
