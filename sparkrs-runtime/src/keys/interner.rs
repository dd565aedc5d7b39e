//! A table from strings to ids. A string that has a code is looked up once for its dictionary.

use std::ops::Range;

use super::NO_GROUP;
use super::access::{Access, part_of};
use super::dictionary::ByCode;
use super::slots::{Misses, Slots};
use super::words::{SHORT, hash_string, short_string};
use crate::column::{Span, Strings};

/// Words that no string has.
const NULL: [u64; 2] = [0, u64::MAX];

/// The key of a long string is its hash and this, plus the number of others that had the hash first.
const LONG: u64 = 1 << 63;

/// Numbers strings, and null, in the order of their first appearance.
#[derive(Default)]
pub(super) struct Interner {
    slots: Slots<2>,
    /// Where each long string's bytes are, by its id.
    long: Vec<Range<usize>>,
    long_bytes: Vec<u8>,
}

/// What a thread keeps between its searches of one [`Interner`].
#[derive(Default)]
pub(super) struct Search {
    /// The id of each entry and then of null, as far as they have been looked up.
    dictionary: ByCode<u32>,
    words: Vec<[u64; 2]>,
}

#[inline]
fn long_key(string: &[u8]) -> [u64; 2] {
    [hash_string(string, 0, string.len()), LONG]
}

impl Interner {
    /// Whether the long string `id` is `string`, unless there is no such.
    #[inline]
    fn may_be(&self, id: u32, string: &[u8]) -> bool {
        self.long.get(id as usize).is_none_or(|range| self.long_bytes[range.clone()] == *string)
    }

    pub(super) fn bytes(&self) -> usize {
        self.slots.bytes() + size_of_val(&self.long[..]) + self.long_bytes.len()
    }

    /// Forgets the strings and keeps the memory.
    pub(super) fn clear(&mut self) {
        self.slots.clear();
        self.long.clear();
        self.long_bytes.clear();
    }
}

impl Access<'_, Interner> {
    /// Sets `ids` to those of `strings`, which are null where `valid` is `false`.
    pub(super) fn ids(
        &mut self,
        (strings, valid): (&Strings, Option<&[bool]>),
        Search { dictionary, words }: &mut Search,
        ids: &mut [u32],
        misses: &mut Misses,
    ) {
        const UNSEEN: u32 = NO_GROUP - 1;
        let (spans, bytes, len) = (strings.spans(), &**strings.data(), self.get().slots.len());
        let codes = strings.codes();
        // Null is the entry after the last.
        let entry = |row: usize| match valid {
            Some(valid) if !valid[row] => spans.len(),
            _ => codes.map_or(row, |codes| codes[row] as usize),
        };
        if let Some((codes, known)) = dictionary.of(strings) {
            known.resize(spans.len() + 1, UNSEEN);
            let known = &mut known[..];
            match valid {
                None => {
                    ids.iter_mut().zip(codes).for_each(|(id, &code)| *id = known[code as usize])
                }
                Some(_) => ids.iter_mut().enumerate().for_each(|(row, id)| *id = known[entry(row)]),
            }
            misses.list(ids, UNSEEN);
            return misses.settle(ids, len, |row| {
                let entry = entry(row);
                if known[entry] == UNSEEN {
                    known[entry] = self.id(bytes, spans.get(entry));
                }
                known[entry]
            });
        }
        let (is_long, mut any_long) = (|span: &Span| span.len as usize > SHORT, false);
        let mut key = |span: &Span| {
            if is_long(span) {
                any_long = true;
                return long_key(&bytes[span.range()]);
            }
            short_string(bytes, span.start as usize, span.len as usize)
        };
        words.clear();
        if codes.is_none() && valid.is_none() {
            words.extend(spans.iter().map(&mut key));
        } else {
            words.extend((0..ids.len()).map(|row| spans.get(entry(row)).map_or(NULL, &mut key)));
        }
        self.get().slots.find_at_home(words, ids, misses, true);
        // Equal hashes are checked in a loop of their own, whose loads do not wait for each other.
        if any_long {
            for (row, id) in ids.iter_mut().enumerate() {
                if let Some(span) = spans.get(entry(row)).filter(|span| is_long(span))
                    && !self.get().may_be(*id, &bytes[span.range()])
                {
                    *id = NO_GROUP;
                }
            }
            misses.list(ids, NO_GROUP);
        }
        misses.settle(ids, len, |row| match spans.get(entry(row)) {
            Some(span) if is_long(span) => self.long_id(&bytes[span.range()], words[row]),
            _ => part_of!(self, .slots).id(words[row]),
        });
    }

    #[inline(always)]
    fn id(&mut self, bytes: &[u8], span: Option<&Span>) -> u32 {
        let words = match span.map(|span| span.range()) {
            None => NULL,
            Some(range) if range.len() <= SHORT => short_string(bytes, range.start, range.len()),
            Some(range) => return self.long_id(&bytes[range.clone()], long_key(&bytes[range])),
        };
        part_of!(self, .slots).id(words)
    }

    fn long_id(&mut self, string: &[u8], mut key: [u64; 2]) -> u32 {
        let next = self.get().slots.len();
        loop {
            let id = part_of!(self, .slots).id(key);
            if let (Self::Insert(table), true) = (&mut *self, id as usize == next) {
                let start = table.long_bytes.len();
                table.long_bytes.extend_from_slice(string);
                table.long.resize(next, 0..0);
                table.long.push(start..start + string.len());
            }
            if self.get().may_be(id, string) {
                return id;
            }
            key[1] += 1;
        }
    }
}
