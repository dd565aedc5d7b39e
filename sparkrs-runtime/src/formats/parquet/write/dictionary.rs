//! The distinct values of a column chunk, for as long as a dictionary pays.

use std::borrow::Cow;
use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use hashbrown::HashTable;

use crate::column::{Span, Strings};
use crate::keys::{SHORT, short_string};

/// One more block of new values still leaves codes of 16 bits.
const MOST_ENTRIES: usize = (1 << 16) - super::STEP_ROWS;
const MOST_BYTES: usize = 1 << 20;

/// The values after which their repeats tell how many distinct ones there will be.
const SAMPLE: usize = 4096;

/// A number's bits, a short string, or a long one's hash.
type Key = (u64, u64);

/// Values and their codes.
#[derive(Default)]
pub(super) struct Dictionary {
    /// The entries as the dictionary's page holds them.
    plain: Vec<u8>,
    /// Where each entry is in `plain`, with its length in front if it has one.
    entries: Vec<Span>,
    table: HashTable<(Key, u32)>,
    hasher: RandomState,
    values_seen: usize,
    /// The dictionary that the last block had, and our code for each of its entries, once known.
    source: Option<(Strings, Vec<u32>)>,
}

impl Dictionary {
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn plain(&self) -> &[u8] {
        &self.plain
    }

    /// The entry at `code`, as a plain value.
    #[inline]
    pub fn entry(&self, code: u32) -> &[u8] {
        &self.plain[self.entries[code as usize].range()]
    }

    /// Where the text at `code` is in [`Self::plain`].
    pub fn text(&self, code: u32) -> Span {
        let entry = self.entries[code as usize];
        Span { start: entry.start + 4, len: entry.len - 4 }
    }

    pub fn bytes(&self) -> usize {
        self.plain.len() + size_of_val(&self.entries[..]) + self.table.allocation_size()
    }

    /// Whether it is too large, or is going to be: n draws from k values repeat about n²/2k times.
    pub fn is_overgrown(&self) -> bool {
        let (seen, repeats) = (self.values_seen, self.values_seen - self.len());
        let early = (SAMPLE..4 * SAMPLE).contains(&seen);
        self.len() > MOST_ENTRIES
            || self.plain.len() > MOST_BYTES
            || early && 3 * MOST_ENTRIES * repeats < seen * seen
    }

    #[cold]
    fn insert(&mut self, key: Key, parts: [&[u8]; 2]) -> u32 {
        let (code, start) = (self.len() as u32, self.plain.len());
        parts.iter().for_each(|part| self.plain.extend_from_slice(part));
        self.entries.push(Span { start: start as u32, len: (self.plain.len() - start) as u32 });
        let hash = |&(key, _): &(Key, u32)| self.hasher.hash_one(key);
        self.table.insert_unique(hash(&(key, code)), (key, code), hash);
        code
    }

    /// Appends the codes of `numbers`, which take `size` bytes each.
    pub fn code_numbers(&mut self, numbers: &[i64], size: usize, codes: &mut Vec<u32>) {
        self.values_seen += numbers.len();
        codes.extend(numbers.iter().map(|&number| {
            let key = (number as u64, 0);
            match self.table.find(self.hasher.hash_one(key), |(own, _)| own.0 == key.0) {
                Some(&(_, code)) => code,
                None => self.insert(key, [&number.to_le_bytes()[..size], &[]]),
            }
        }));
    }

    #[inline(always)]
    fn code_bytes(&mut self, bytes: &[u8], span: Span) -> u32 {
        let (value, short) = (|| &bytes[span.range()], span.len as usize <= SHORT);
        let [first, second] = short_string(bytes, span.start as usize, span.len as usize);
        let key = (if short { first } else { self.hasher.hash_one(value()) }, second);
        let same =
            |&(own, code): &(Key, u32)| own == key && (short || self.entry(code)[4..] == *value());
        match self.table.find(self.hasher.hash_one(key), same) {
            Some(&(_, code)) => code,
            None => self.insert(key, [&span.len.to_le_bytes(), value()]),
        }
    }

    /// Appends the codes of `strings`. One that comes with a code is looked up once for each entry.
    pub fn code_strings(&mut self, strings: &Strings, codes: &mut Vec<u32>) {
        const UNKNOWN: u32 = u32::MAX;
        self.values_seen += strings.len();
        let (spans, bytes) = (strings.spans(), &**strings.data());
        let known = self.source.take().filter(|(source, _)| source.shares_dictionary(strings));
        let Some(theirs) =
            strings.codes().filter(|theirs| known.is_some() || spans.len() <= 32 * theirs.len())
        else {
            return codes
                .extend(row_spans(strings).iter().map(|&span| self.code_bytes(bytes, span)));
        };
        let mut ours = known.map_or_else(|| vec![UNKNOWN; spans.len()], |(_, ours)| ours);
        codes.extend(theirs.iter().map(|&code| {
            let ours = &mut ours[code as usize];
            if *ours == UNKNOWN {
                *ours = self.code_bytes(bytes, spans[code as usize]);
            }
            *ours
        }));
        self.source = Some((strings.dictionary(), ours));
    }
}

/// The span of each value.
pub(super) fn row_spans(strings: &Strings) -> Cow<'_, [Span]> {
    let spans = strings.spans();
    strings
        .codes()
        .map_or(spans.into(), |codes| codes.iter().map(|&code| spans[code as usize]).collect())
}
