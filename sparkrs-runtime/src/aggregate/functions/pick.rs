//! Functions that keep one value of any type for each group.

use super::{Accumulator, misshapen};
use crate::column::{BLOCK_BYTES, Column, ColumnBuilder, StringsBuilder, selection};
use crate::error::Result;
use crate::schema::Field;
use crate::sort::SortKey;

/// Which row's value is kept.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Rule {
    /// The first whose value is not null.
    First,
    /// The last whose value is not null.
    Last,
    /// The first.
    FirstRow,
    /// The first where the last argument is least. One where it is null loses to any other.
    Least,
    /// As `Least`, but where it is greatest.
    Greatest,
}

pub(super) struct Pick {
    rule: Rule,
    value: Field,
    rank: Field,
    /// The position of each group's value in `values`. The first stands in for none.
    places: Vec<u32>,
    values: ColumnBuilder,
    /// The size of `values` at which those that were replaced are dropped.
    crowded: usize,
    ranks: Ranks,
}

/// For each group, bytes that are ordered as its rank is; none for a null rank.
#[derive(Default)]
struct Ranks {
    /// The start, length and capacity of each.
    spans: Vec<(usize, u32, u32)>,
    bytes: Vec<u8>,
}

impl Ranks {
    fn get(&self, group: usize) -> &[u8] {
        let (start, len, _) = self.spans[group];
        &self.bytes[start..start + len as usize]
    }

    fn set(&mut self, group: usize, rank: &[u8]) {
        let (start, len, capacity) = &mut self.spans[group];
        *len = rank.len() as u32;
        if *len > *capacity {
            (*start, *capacity) = (self.bytes.len(), (*len).max(capacity.saturating_mul(2)));
            self.bytes.resize(*start + *capacity as usize, 0);
        }
        self.bytes[*start..*start + rank.len()].copy_from_slice(rank);
    }
}

impl Pick {
    pub(super) fn new(rule: Rule, arguments: &[&Field]) -> Self {
        let (value, rank) = (arguments[0].clone(), arguments[arguments.len() - 1].clone());
        let mut values = ColumnBuilder::default();
        values.append(&Column::absent(1));
        let (places, ranks) = (Vec::new(), Ranks::default());
        Self { rule, value, rank, places, values, crowded: BLOCK_BYTES, ranks }
    }

    fn is_ranked(&self) -> bool {
        matches!(self.rule, Rule::Least | Rule::Greatest)
    }

    /// Offers each row of `arguments` to its group, and tells `after` the place of the group's value.
    /// A row's place is its position after the values so far.
    fn offer_rows(&mut self, arguments: &[Column], groups: &[u32], mut after: impl FnMut(u32)) {
        let (value, ranks) = (&arguments[0], &arguments[arguments.len() - 1]);
        let order = self.is_ranked().then(|| SortKey::new(ranks, &self.rank));
        let mut rank = Vec::new();
        for (row, &group) in groups.iter().enumerate() {
            rank.clear();
            if let Some(order) = order.as_ref().filter(|_| !ranks.is_null(row)) {
                order.write(row, &mut rank);
            }
            if !(matches!(self.rule, Rule::First | Rule::Last) && value.is_null(row)) {
                self.offer(row, group as usize, &rank);
            }
            after(self.places[group as usize]);
        }
    }

    #[inline(always)]
    fn offer(&mut self, row: usize, group: usize, rank: &[u8]) {
        let wins = self.places[group] == 0
            || match self.rule {
                Rule::First | Rule::FirstRow => false,
                Rule::Last => true,
                Rule::Greatest => rank > self.ranks.get(group),
                Rule::Least => {
                    let best = self.ranks.get(group);
                    !rank.is_empty() && (best.is_empty() || rank < best)
                }
            };
        if wins {
            self.places[group] = (self.values.len() + row) as u32;
            if self.is_ranked() {
                self.ranks.set(group, rank);
            }
        }
    }

    /// Copies those of `values` that were offered and have won.
    fn keep_winners(&mut self, values: &Column, groups: &[u32]) {
        let (start, mut winners) = (self.values.len() as u32, Vec::new());
        let won = |(&group, place): (&u32, u32)| self.places[group as usize] == place;
        selection(&Vec::from_iter(groups.iter().zip(start..).map(won)), &mut winners);
        for (&row, place) in winners.iter().zip(start..) {
            self.places[groups[row as usize] as usize] = place;
        }
        self.values.append_taken(values, &winners);
        if self.values.len() > self.places.len() + 1 && self.values.bytes() > self.crowded {
            self.drop_replaced();
        }
    }

    fn drop_replaced(&mut self) {
        let mut kept = vec![0];
        for place in self.places.iter_mut().filter(|place| **place > 0) {
            kept.push(std::mem::replace(place, kept.len() as u32));
        }
        let all = self.values.finish();
        self.values.append_taken(&all, &kept);
        self.crowded = BLOCK_BYTES.max(2 * self.values.bytes());
    }

    /// Takes each group's value, and leaves no groups.
    fn take_values(&mut self) -> Column {
        let values = match self.values.len() {
            1 => Column::zeroed(&self.value, self.places.len()),
            _ => self.values.finish().take(&self.places),
        };
        *self = Self::new(self.rule, &[&self.value, &self.rank]);
        values
    }
}

impl Accumulator for Pick {
    fn grow(&mut self, count: usize) {
        self.places.resize(count.max(self.places.len()), 0);
        if self.is_ranked() {
            self.ranks.spans.resize(self.places.len(), (0, 0, 0));
        }
    }

    fn update(&mut self, arguments: &[Column], groups: &[u32]) -> Result<()> {
        self.offer_rows(arguments, groups, |_| {});
        self.keep_winners(&arguments[0], groups);
        Ok(())
    }

    fn running(&mut self, arguments: &[Column], groups: &[u32]) -> Result<Column> {
        let mut places = Vec::with_capacity(groups.len());
        self.offer_rows(arguments, groups, |place| places.push(place));
        self.values.append(&arguments[0]);
        let all = self.values.finish();
        self.values.append(&all);
        self.drop_replaced();
        Ok(all.take(&places))
    }

    fn merge(&mut self, states: &Column, groups: &[u32]) -> Result<()> {
        let [values, present, ranks] = states.children() else { return Err(misshapen()) };
        let (present, ranks) = (present.values::<bool>().ok_or_else(misshapen)?, ranks.strings());
        for (row, &group) in groups.iter().enumerate().filter(|&(row, _)| present[row]) {
            self.offer(row, group as usize, ranks.map_or(&[], |ranks| ranks.get(row)));
        }
        self.keep_winners(values, groups);
        Ok(())
    }

    fn states(&mut self) -> Column {
        let len = self.places.len();
        let present = Vec::from_iter(self.places.iter().map(|&place| place > 0));
        let mut ranks = StringsBuilder::default();
        (0..self.ranks.spans.len()).for_each(|group| ranks.push_bytes(self.ranks.get(group)));
        let ranks = if self.is_ranked() { ranks.finish().into() } else { Column::absent(len) };
        Column::structure(len, vec![self.take_values(), present.into(), ranks])
    }

    fn finish(&mut self) -> Result<Column> {
        Ok(self.take_values())
    }

    fn bytes(&self) -> usize {
        let Ranks { spans, bytes } = &self.ranks;
        size_of_val(&self.places[..]) + self.values.bytes() + size_of_val(&spans[..]) + bytes.len()
    }
}
