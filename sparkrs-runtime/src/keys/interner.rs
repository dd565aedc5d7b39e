//! A table from strings to ids. A string that has a code is looked up once for its dictionary.

use std::ops::Range;

use hashbrown::HashTable;

use super::NO_GROUP;
use super::dictionary::ByCode;
use super::slots::{Access, Slots, part_of};
use super::words::{SHORT, hash_string, short_string};
use crate::column::{Span, Strings};

/// Words that no string has.
const NULL: [u64; 2] = [0, u64::MAX];

/// Numbers strings, and null, in the order of their first appearance.
#[derive(Default)]
pub(super) struct Interner {
    short: Slots<2>,
    long: HashTable<Long>,
    long_bytes: Vec<u8>,
}

struct Long {
    hash: u64,
    bytes: Range<usize>,
    id: u32,
}

impl Interner {
    pub(super) fn len(&self) -> usize {
        self.short.len() + self.long.len()
    }

    pub(super) fn bytes(&self) -> usize {
        self.short.bytes() + self.long.allocation_size() + self.long_bytes.len()
    }

    /// Forgets the strings and keeps the memory.
    pub(super) fn clear(&mut self) {
        self.short.clear();
        self.long.clear();
        self.long_bytes.clear();
    }
}

impl Access<'_, Interner> {
    /// Sets `ids` to those of `strings`, which are null where `valid` is `false`.
    pub(super) fn ids(
        &mut self,
        (strings, valid): (&Strings, Option<&[bool]>),
        dictionary: &mut ByCode<u32>,
        ids: &mut [u32],
        misses: &mut Vec<u32>,
    ) {
        let (spans, bytes) = (strings.spans(), &**strings.data());
        if let Some((codes, known)) = dictionary.of(strings) {
            return self.ids_by_code((spans, bytes), (codes, valid), known, ids);
        }
        let codes = strings.codes();
        let span = |row: usize| {
            let span = spans[codes.map_or(row, |codes| codes[row] as usize)];
            valid.is_none_or(|valid| valid[row]).then_some(span)
        };
        let words = |span: Span| short_string(bytes, span.start as usize, span.len as usize);
        let short = &self.get().short;
        if codes.is_none() && valid.is_none() {
            short.find_at_home(spans.iter().copied().map(words), ids, misses);
        } else {
            let keys = (0..ids.len()).map(|row| span(row).map_or(NULL, words));
            short.find_at_home(keys, ids, misses);
        }
        for row in misses.iter().map(|&row| row as usize) {
            ids[row] = self.id(bytes, span(row));
        }
    }

    /// `known` has the id of each entry and then of null, as far as they have been looked up.
    fn ids_by_code(
        &mut self,
        (spans, bytes): (&[Span], &[u8]),
        (codes, valid): (&[u32], Option<&[bool]>),
        known: &mut Vec<u32>,
        ids: &mut [u32],
    ) {
        const UNSEEN: u32 = NO_GROUP - 1;
        known.resize(spans.len() + 1, UNSEEN);
        let known = &mut known[..];
        let mut id_of = |entry: usize| match known[entry] {
            UNSEEN => {
                known[entry] = self.id_of_entry(bytes, spans.get(entry).copied());
                known[entry]
            }
            id => id,
        };
        let rows = ids.iter_mut().zip(codes);
        match valid {
            None => rows.for_each(|(id, &code)| *id = id_of(code as usize)),
            Some(valid) => rows.zip(valid).for_each(|((id, &code), &valid)| {
                *id = id_of(if valid { code as usize } else { spans.len() });
            }),
        }
    }

    /// Kept out of the loop over codes, which rarely needs it.
    #[inline(never)]
    fn id_of_entry(&mut self, bytes: &[u8], span: Option<Span>) -> u32 {
        self.id(bytes, span)
    }

    #[inline(always)]
    fn id(&mut self, bytes: &[u8], span: Option<Span>) -> u32 {
        let next = self.get().len() as u32;
        let words = match span.map(Span::range) {
            None => NULL,
            Some(range) if range.len() <= SHORT => short_string(bytes, range.start, range.len()),
            Some(range) => return self.long_id(&bytes[range], next),
        };
        part_of!(self, .short).id(words, next)
    }

    fn long_id(&mut self, string: &[u8], next: u32) -> u32 {
        let (hash, table) = (hash_string(string, 0, string.len()), self.get());
        let same = |long: &Long| table.long_bytes[long.bytes.clone()] == *string;
        match (table.long.find(hash, same).map(|long| long.id), self) {
            (None, Self::Insert(table)) => {
                let bytes = table.long_bytes.len()..table.long_bytes.len() + string.len();
                table.long_bytes.extend_from_slice(string);
                table.long.insert_unique(hash, Long { hash, bytes, id: next }, |long| long.hash);
                next
            }
            (id, _) => id.unwrap_or(NO_GROUP),
        }
    }
}
