//! A hash table from keys of a few words to ids, searched a block at a time.

use super::NO_GROUP;
use super::words::{SEEDS, fold};

/// A table that is added to, or one that is only searched and so can be shared among threads.
pub(super) enum Access<'a, T> {
    Insert(&'a mut T),
    Probe(&'a T),
}

impl<T> Access<'_, T> {
    #[inline(always)]
    pub(super) fn get(&self) -> &T {
        match self {
            Self::Insert(table) => table,
            Self::Probe(table) => table,
        }
    }

    /// The same access to a part of the table.
    #[inline(always)]
    pub(super) fn part<U>(
        &mut self,
        shared: impl FnOnce(&T) -> &U,
        unique: impl FnOnce(&mut T) -> &mut U,
    ) -> Access<'_, U> {
        match self {
            Self::Insert(table) => Access::Insert(unique(table)),
            Self::Probe(table) => Access::Probe(shared(table)),
        }
    }
}

/// The [`Access`] to a field of a table: `part_of!(table, .slots)`.
macro_rules! part_of {
    ($access:expr, $($path:tt)*) => {
        $access.part(|table| &table$($path)*, |table| &mut table$($path)*)
    };
}
pub(super) use part_of;

#[derive(Clone, Copy)]
#[repr(C, packed(4))]
struct Slot<const WORDS: usize> {
    key: [u64; WORDS],
    id: u32,
}

impl<const WORDS: usize> Slot<WORDS> {
    const EMPTY: Self = Self { key: [0; WORDS], id: NO_GROUP };

    #[inline(always)]
    fn holds(self, key: [u64; WORDS]) -> bool {
        let own = self.key;
        own.iter().zip(key).fold(0, |differing, (own, other)| differing | own ^ other) == 0
    }
}

/// Open addressing with linear probing. The keys are in the slots, so a hit reads one cache line.
pub(super) struct Slots<const WORDS: usize> {
    slots: Vec<Slot<WORDS>>,
    /// What a hash is shifted right by to give a position.
    shift: u32,
    len: usize,
    /// The number of keys at which it grows.
    limit: usize,
}

impl<const WORDS: usize> Default for Slots<WORDS> {
    fn default() -> Self {
        Self::with_slots(64)
    }
}

impl<const WORDS: usize> Slots<WORDS> {
    fn with_slots(count: usize) -> Self {
        // While the table is small, empty slots are cheaper than keys that are away from home.
        let limit = count
            / if count <= 1 << 13 {
                8
            } else if count <= 1 << 17 {
                4
            } else {
                2
            };
        Self { slots: vec![Slot::EMPTY; count], shift: 64 - count.ilog2(), len: 0, limit }
    }

    pub(super) fn len(&self) -> usize {
        self.len
    }

    pub(super) fn bytes(&self) -> usize {
        size_of_val(self.slots.as_slice())
    }

    /// Forgets the keys and keeps the memory.
    pub(super) fn clear(&mut self) {
        if std::mem::take(&mut self.len) > 0 {
            self.slots.fill(Slot::EMPTY);
        }
    }

    #[inline(always)]
    fn home(&self, key: [u64; WORDS]) -> usize {
        let hash = match key[..] {
            [word] => fold(word ^ SEEDS[2], SEEDS[0]),
            _ => key
                .chunks(2)
                .fold(0, |hash, pair| fold(pair[0] ^ SEEDS[3] ^ hash, pair[1] ^ SEEDS[0])),
        };
        (hash >> self.shift) as usize
    }

    /// Sets each of `ids` whose key is in its home slot, and lists the other rows in `misses`.
    /// Nothing branches on what is loaded, so many cache misses are in flight at once.
    #[inline(always)]
    pub(super) fn find_at_home(
        &self,
        keys: impl Iterator<Item = [u64; WORDS]>,
        ids: &mut [u32],
        misses: &mut Vec<u32>,
    ) {
        misses.resize(ids.len(), 0);
        let (listed, mut missed) = (&mut misses[..], 0);
        for (id, key) in ids.iter_mut().zip(keys) {
            let slot = self.slots[self.home(key)];
            *id = slot.id | u32::from(!slot.holds(key)).wrapping_neg();
        }
        for (row, &id) in ids.iter().enumerate() {
            listed[missed] = row as u32;
            missed += usize::from(id == NO_GROUP);
        }
        misses.truncate(missed);
    }

    /// The position of the slot that holds `key`, or of the empty one where it belongs.
    #[inline(always)]
    fn position(&self, key: [u64; WORDS]) -> usize {
        let mut position = self.home(key);
        loop {
            let slot = self.slots[position];
            if slot.id == NO_GROUP || slot.holds(key) {
                return position;
            }
            position = (position + 1) & (self.slots.len() - 1);
        }
    }

    #[cold]
    fn grow(&mut self) {
        let count = self.slots.len() * if self.slots.len() < 1 << 17 { 4 } else { 2 };
        let old = std::mem::replace(self, Self::with_slots(count));
        self.len = old.len;
        for slot in old.slots.into_iter().filter(|slot| slot.id != NO_GROUP) {
            let position = self.position(slot.key);
            self.slots[position] = slot;
        }
    }
}

impl<const WORDS: usize> Access<'_, Slots<WORDS>> {
    /// The id of `key`. A new one is given `next` if it may be inserted.
    #[inline(always)]
    pub(super) fn id(&mut self, key: [u64; WORDS], next: u32) -> u32 {
        let position = self.get().position(key);
        match (self.get().slots[position].id, self) {
            (NO_GROUP, Self::Insert(table)) => {
                table.slots[position] = Slot { key, id: next };
                table.len += 1;
                if table.len > table.limit {
                    table.grow();
                }
                next
            }
            (id, _) => id,
        }
    }

    /// Sets `ids` to those of `keys`, which are numbered in the order of their first appearance.
    pub(super) fn ids(&mut self, keys: &[[u64; WORDS]], ids: &mut [u32], misses: &mut Vec<u32>) {
        self.get().find_at_home(keys.iter().copied(), ids, misses);
        for row in misses.iter().map(|&row| row as usize) {
            ids[row] = self.id(keys[row], self.get().len as u32);
        }
    }
}
