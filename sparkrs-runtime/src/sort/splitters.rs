//! Placing rows among a few sorted keys.

use std::ops::Range;

use super::guide::Guide;
use super::key::{Part, SortKey};

/// Sorted keys.
pub(super) struct Splitters {
    keys: SortKey,
    /// For their first part, if that is words.
    guide: Option<Guide>,
}

impl Splitters {
    pub(super) fn new(keys: SortKey) -> Self {
        let guide = if let Some(Part::Words(words)) = keys.parts.first() {
            Some(Guide::new(words))
        } else {
            None
        };
        Self { keys, guide }
    }

    /// Replaces `places` with the number of splitters that are at most each of `keys`.
    pub(super) fn place(&self, keys: &SortKey, places: &mut Vec<u32>) {
        places.clear();
        let from =
            |first: usize, row: usize| place_among(&self.keys, first..self.keys.len(), keys, row);
        if let (Some(guide), Some(Part::Words(words))) = (&self.guide, keys.parts.first()) {
            places.extend(words.iter().enumerate().map(|(row, &word)| match guide.search(word) {
                (lesser, true) => from(lesser, row),
                (lesser, false) => lesser as u32,
            }));
        } else {
            places.extend((0..keys.len()).map(|row| from(0, row)));
        }
    }
}

/// Narrows `candidates` to the splitters that equal the key of `row`, one part after another.
#[inline(never)]
fn place_among(
    splitters: &SortKey,
    mut candidates: Range<usize>,
    keys: &SortKey,
    row: usize,
) -> u32 {
    for parts in splitters.parts.iter().zip(&keys.parts) {
        candidates = match parts {
            _ if candidates.is_empty() => break,
            (Part::Words(cuts), Part::Words(words)) => {
                equal_range(candidates, |cut| cuts[cut].cmp(&words[row]))
            }
            (Part::Bytes(cuts), Part::Bytes(bytes)) => {
                let value = bytes.get(row);
                equal_range(candidates, |cut| cuts.compare(cuts.get(cut), value))
            }
            _ => unreachable!("keys of one type have the same parts"),
        };
    }
    candidates.end as u32
}

#[inline(always)]
fn equal_range(range: Range<usize>, order: impl Fn(usize) -> std::cmp::Ordering) -> Range<usize> {
    let start = match order(range.start) {
        std::cmp::Ordering::Less => first_failing(range.clone(), |at| order(at).is_lt()),
        _ => range.start,
    };
    if start == range.end || order(start).is_gt() {
        start..start
    } else if order(range.end - 1).is_eq() {
        start..range.end
    } else {
        start..first_failing(start..range.end, |at| order(at).is_eq())
    }
}

/// The first position in `range`, which is not empty, from which `holds` is false.
#[inline(always)]
fn first_failing(range: Range<usize>, holds: impl Fn(usize) -> bool) -> usize {
    let (mut first, mut len) = (range.start, range.len());
    while len > 1 {
        let half = len / 2;
        first = std::hint::select_unpredictable(holds(first + half), first + half, first);
        len -= half;
    }
    first + usize::from(holds(first))
}
