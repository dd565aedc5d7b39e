//! Placing rows among a few sorted keys.

use std::ops::Range;

use super::key::{Part, SortKey};

/// Replaces `places` with the number of `splitters`, which are sorted, that are at most each key.
pub fn place(splitters: &SortKey, keys: &SortKey, places: &mut Vec<u32>) {
    places.clear();
    let all = 0..splitters.len();
    if let (Some(Part::Words(cuts)), Some(Part::Words(words))) =
        (splitters.parts.first(), keys.parts.first())
    {
        places.extend(words.iter().map(|word| cuts.partition_point(|cut| cut < word) as u32));
        for (row, (place, word)) in places.iter_mut().zip(words).enumerate() {
            if cuts.get(*place as usize) == Some(word) {
                *place = place_among(splitters, *place as usize..all.end, keys, row);
            }
        }
    } else {
        places.extend((0..keys.len()).map(|row| place_among(splitters, all.clone(), keys, row)));
    }
}

/// Narrows `candidates` to the splitters that equal the key of `row`, one part after another.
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
