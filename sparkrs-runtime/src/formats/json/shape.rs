//! Finding the values of a struct's fields in objects, expecting the order of keys seen before.

use foldhash::HashMap;

use super::syntax::{Json, Parsed, Value};
use super::window::{Window, bytes_at, same};
use crate::formats::names::loose;
use crate::schema::{Field, Fields};

/// The keys that are remembered, besides two for each field. Objects used as maps have endless ones.
const KNOWN_KEYS: usize = 4096;

const NONE: u32 = u32::MAX;

/// A key with all that lies between the value before it and its own, such as `, "id": `.
struct Key {
    head: [Window; 2],
    /// A bit for each byte of `head` that is part of the literal.
    used: u32,
    literal: Box<[u8]>,
    slot: u32,
    flags: u32,
    /// The keys that came after this one most recently.
    next: [u32; 2],
}

impl Key {
    fn new(literal: &[u8], slot: u32, flags: u32) -> Self {
        let head = [bytes_at(literal, 0), bytes_at(literal, 16)];
        let used = ((1_u64 << literal.len().min(32)) - 1) as u32;
        Self { head, used, literal: literal.into(), slot, flags, next: [NONE; 2] }
    }

    #[inline(always)]
    fn is_at(&self, text: &[u8], at: usize) -> bool {
        match text.get(at..).and_then(<[u8]>::first_chunk::<32>) {
            Some(found) if self.literal.len() <= 32 => {
                let found = found.as_chunks().0;
                !(same(found[0], self.head[0]) | same(found[1], self.head[1]) << 16) & self.used
                    == 0
            }
            _ => text.get(at..).is_some_and(|rest| rest.starts_with(&self.literal)),
        }
    }
}

/// Reads objects into rows of slots, one for each field that is wanted.
pub(super) struct Shape {
    /// Each field's slot, if it has one.
    slots: Vec<u32>,
    width: usize,
    exact: HashMap<String, usize>,
    loose: HashMap<String, usize>,
    /// The first is no key, and stands for the start of an object.
    keys: Vec<Key>,
    by_literal: HashMap<Box<[u8]>, u32>,
    values: Vec<Value>,
}

impl Shape {
    pub fn new(fields: &[Field], wanted: &Fields) -> Self {
        let mut width = 0;
        let slot = |index| {
            let is_wanted = !wanted.child(index).is_none();
            width += usize::from(is_wanted);
            if is_wanted { width as u32 - 1 } else { NONE }
        };
        let slots = (0..fields.len()).map(slot).collect();
        let names = || fields.iter().enumerate().rev().map(|(index, field)| (&field.name, index));
        let exact = names().map(|(name, index)| (name.clone(), index)).collect();
        let loose = names().map(|(name, index)| (loose(name), index)).filter(|n| !n.0.is_empty());
        let (keys, by_literal) = (vec![Key::new(&[], NONE, 0)], HashMap::default());
        Self { slots, width, exact, loose: loose.collect(), keys, by_literal, values: Vec::new() }
    }

    /// Makes room for `rows` rows in which every value is missing.
    pub fn reset(&mut self, rows: usize) {
        self.values.clear();
        self.values.resize(rows * self.width, Value::default());
    }

    /// Forgets what was found for `row`.
    pub fn clear(&mut self, row: usize) {
        self.values[row * self.width..][..self.width].fill(Value::default());
    }

    /// The values of the field `index` in `rows`.
    pub fn values(&self, index: usize, rows: impl Iterator<Item = usize>) -> Vec<Value> {
        let slot = self.slots[index] as usize;
        rows.map(|row| self.values[row * self.width + slot]).collect()
    }

    /// Gives the field `index` of `row` a value, if it is wanted.
    pub fn set(&mut self, row: usize, index: usize, value: Value) {
        if self.slots[index] != NONE {
            self.values[row * self.width + self.slots[index] as usize] = value;
        }
    }

    /// Reads the object at `start` as `row`, and gives its end.
    #[inline]
    pub fn read(&mut self, json: Json<'_>, start: usize, row: usize) -> Parsed<usize> {
        let (mut at, mut previous, first_slot) = (start, 0, row * self.width);
        loop {
            let expected = self.keys[previous].next[0] as usize;
            let key = match self.keys.get(expected) {
                Some(key) if key.is_at(json.text, at) => {
                    previous = expected;
                    key
                }
                _ if json.byte(at) == b'}' => return Ok(at + 1),
                _ => {
                    previous = match self.unexpected(json, at, previous)? {
                        Ok(key) => key,
                        Err(end) => return Ok(end),
                    };
                    &self.keys[previous]
                }
            };
            let value = json.value(at + key.literal.len(), 1)?;
            at = value.range().end;
            if key.slot != NONE {
                let (slot, value) =
                    (&mut self.values[first_slot + key.slot as usize], value.with(key.flags));
                *slot = if slot.is_missing() { value } else { choose(*slot, value) };
            }
        }
    }

    /// The key at `at`, which is not the one that last followed `previous`, or else the object's end.
    #[inline(never)]
    fn unexpected(
        &mut self,
        json: Json<'_>,
        at: usize,
        mut previous: usize,
    ) -> Parsed<Result<usize, usize>> {
        let other = self.keys[previous].next[1] as usize;
        if self.keys.get(other).is_some_and(|key| key.is_at(json.text, at)) {
            self.keys[previous].next.swap(0, 1);
            return Ok(Ok(other));
        }
        let (name, end) = json.next_key(at, previous == 0)?;
        let Some(name) = name else { return Ok(Err(end)) };
        let literal = &json.text[at..end];
        let found = match self.by_literal.get(literal) {
            Some(&known) => known,
            None => {
                if self.keys.len() > KNOWN_KEYS + 2 * self.slots.len() || literal.len() > 1 << 16 {
                    self.forget();
                    previous = usize::MAX;
                }
                self.learn(literal, &json.name(name))
            }
        };
        if let Some(previous) = self.keys.get_mut(previous) {
            previous.next = [found, previous.next[0]];
        }
        Ok(Ok(found as usize))
    }

    fn forget(&mut self) {
        self.keys = vec![Key::new(&[], NONE, 0)];
        self.by_literal.clear();
    }

    fn learn(&mut self, literal: &[u8], name: &str) -> u32 {
        let (field, flags) = match self.exact.get(name) {
            Some(field) => (Some(field), 0),
            None => (self.loose.get(&loose(name)), Value::LOOSE),
        };
        let position = self.keys.len() as u32;
        self.keys.push(Key::new(literal, field.map_or(NONE, |&field| self.slots[field]), flags));
        self.by_literal.insert(literal.into(), position);
        position
    }
}

/// Of two values for one field, that whose key is its exact name.
#[cold]
fn choose(first: Value, second: Value) -> Value {
    match (first.has(Value::LOOSE), second.has(Value::LOOSE)) {
        (true, false) => second,
        (false, true) => first,
        _ => first.with(Value::RIVALLED),
    }
}
