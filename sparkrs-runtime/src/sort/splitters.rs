//! Placing rows among a few sorted keys.

use std::collections::VecDeque;
use std::num::NonZeroU32;
use std::ops::Range;

use super::guide::Guide;
use super::key::{Part, SortKey};
use super::place::Place;

/// Strings that tie in more bytes than this are compared whole.
const LONGEST_PREFIX: usize = 128;

/// The place of a key that its first word does not settle.
const UNKNOWN: u32 = u32::MAX;

/// Sorted keys, as a tree that is searched by one word of a key at each level.
pub(super) struct Splitters {
    keys: SortKey,
    /// The first is the root.
    nodes: Vec<Node>,
}

/// Some keys, which are equal before `place`.
struct Node {
    place: Place,
    /// For their different words there.
    guide: Guide,
    /// For each of those, the position of its first key, and that of its keys' node if they have one.
    /// One more has the end of the keys.
    runs: Vec<(u32, Option<NonZeroU32>)>,
}

impl Splitters {
    pub(super) fn new(keys: SortKey) -> Self {
        let (mut nodes, mut waiting) = (Vec::new(), VecDeque::new());
        waiting.extend((!keys.parts.is_empty()).then_some((0..keys.len(), Place::FIRST)));
        while let Some((range, place)) = waiting.pop_front() {
            let mut words = Vec::from_iter(range.clone().map(|row| place.word(&keys, row)));
            let (mut runs, mut start) = (Vec::new(), range.start);
            for tied in words.chunk_by(|left, right| left == right) {
                let next = place.next(&keys, start as u32);
                // Few rows tie with a key that differs from its neighbours.
                let is_common = tied.len() > 1 || words.len() == 1;
                let mut node = None;
                if is_common && next.part < keys.parts.len() && next.offset <= LONGEST_PREFIX {
                    waiting.push_back((start..start + tied.len(), next));
                    node = NonZeroU32::new((nodes.len() + waiting.len()) as u32);
                }
                runs.push((start as u32, node));
                start += tied.len();
            }
            runs.push((start as u32, None));
            words.dedup();
            nodes.push(Node { place, guide: Guide::new(&words), runs });
        }
        Self { keys, nodes }
    }

    /// Replaces `places` with the number of splitters that are at most each of `keys`.
    pub(super) fn place(&self, keys: &SortKey, places: &mut Vec<u32>) {
        places.clear();
        match (self.nodes.first(), keys.parts.first()) {
            (Some(root), Some(Part::Words(words))) => {
                let known = self.known_places(root, keys);
                places.extend(words.iter().enumerate().map(|(row, &word)| {
                    let (lesser, ties) = root.guide.search(word);
                    match known[lesser][usize::from(ties)] {
                        UNKNOWN => self.descend(root, keys, row),
                        place => place,
                    }
                }));
            }
            (Some(root), _) => {
                places.extend((0..keys.len()).map(|row| self.descend(root, keys, row)))
            }
            (None, _) => places.resize(keys.len(), self.keys.len() as u32),
        }
    }

    /// For each run of `root`, the place of those of `keys` that are just before it, and that tie with it.
    /// The second is known if they differ only in a word that has no splitter in its range, as is usual
    /// for their positions.
    fn known_places(&self, root: &Node, keys: &SortKey) -> Vec<[u32; 2]> {
        let ends = match &keys.parts[1..] {
            [Part::Words(last)] if self.nodes.len() > 1 => last.iter().min().zip(last.iter().max()),
            _ => None,
        };
        let tied_place = |tied: Option<NonZeroU32>| {
            let (node, (&least, &greatest)) = (&self.nodes[tied?.get() as usize], ends?);
            let (lesser, _) = node.guide.search(least);
            (node.guide.search(greatest) == (lesser, false)).then_some(node.runs[lesser].0)
        };
        root.runs
            .iter()
            .map(|&(first, tied)| [first, tied_place(tied).unwrap_or(UNKNOWN)])
            .collect()
    }

    #[inline(never)]
    fn descend<'a>(&'a self, mut node: &'a Node, keys: &SortKey, row: usize) -> u32 {
        loop {
            let (lesser, may_tie) = node.guide.search(node.place.word(keys, row));
            let (first, tied) = node.runs[lesser];
            let Some(&(end, _)) = node.runs.get(lesser + 1).filter(|_| may_tie) else {
                return first;
            };
            let Some(tied) = tied else {
                return place_among(&self.keys, first as usize..end as usize, keys, row);
            };
            node = &self.nodes[tied.get() as usize];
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
