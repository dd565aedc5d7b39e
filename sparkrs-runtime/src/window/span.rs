//! Whole groups in order, which is what a window function is computed for.

use std::ops::Range;

use super::SortedBlock;
use super::frames::Axis;
use super::groups::changes;
use super::tape::Tape;
use crate::column::{Block, Column};
use crate::error::Result;
use crate::memory::Reservation;
use crate::schema::Fields;
use crate::shuffle::Keyed;
use crate::task::{Flow, Task};

/// The groups that lie inside one block, or one group of any size.
pub(super) struct Span<'a> {
    pub(super) rows: Tape<'a>,
    /// The position of each group's first row.
    starts: Vec<usize>,
    /// Whether each row is ordered after the one before. Empty if no function asks, or there is no order.
    changes: Vec<bool>,
    /// What the rows are ordered by, if a function asks.
    pub(super) axis: Axis,
    reservation: Reservation,
}

impl<'a> Span<'a> {
    fn new(task: &'a Task) -> Self {
        let (rows, reservation) = (Tape::new(task), task.worker.budget.reservation());
        Self { rows, starts: Vec::new(), changes: Vec::new(), axis: Axis::default(), reservation }
    }

    /// The rows of each group.
    pub(super) fn groups(&self) -> impl ExactSizeIterator<Item = Range<usize>> + Clone {
        let end = |group: usize| self.starts.get(group + 1).copied().unwrap_or(self.rows.len());
        self.starts.iter().enumerate().map(move |(group, &start)| start..end(group))
    }

    /// Whether all rows of a group tie, because nothing orders them.
    pub(super) fn is_unordered(&self) -> bool {
        self.changes.is_empty()
    }

    /// The runs of rows of `group` that tie in the order.
    pub(super) fn ties(&self, group: Range<usize>) -> impl Iterator<Item = Range<usize>> {
        let mut start = group.start;
        std::iter::from_fn(move || {
            let later = self.changes.get(start + 1..group.end).unwrap_or_default();
            let end =
                later.iter().position(|&changes| changes).map_or(group.end, |at| start + 1 + at);
            (start < group.end).then(|| std::mem::replace(&mut start, end)..end)
        })
    }
}

/// What the functions have to know of the rows.
#[derive(serde::Serialize, serde::Deserialize)]
pub(super) struct Wants {
    pub(super) rows: Fields,
    pub(super) ties: bool,
    pub(super) axis: bool,
}

/// Cuts the blocks of an arranged partition into spans.
pub(super) struct Spans<'a> {
    keyed: &'a Keyed,
    wants: &'a Wants,
    task: &'a Task,
    /// The keys of the last row.
    last: Option<Column>,
    /// The group that the next block may continue.
    open: Span<'a>,
}

impl<'a> Spans<'a> {
    pub(super) fn new(keyed: &'a Keyed, wants: &'a Wants, task: &'a Task) -> Self {
        Self { keyed, wants, task, last: None, open: Span::new(task) }
    }

    /// Gives `each` the spans that `block` completes.
    pub(super) fn push(&mut self, block: &Block, each: &mut dyn FnMut(&Span<'a>) -> Flow) -> Flow {
        let before = self.last.clone();
        let SortedBlock { rows, keys, starts } =
            SortedBlock::new(block, self.keyed, &mut self.last);
        let ordered = self.wants.ties && self.keyed.key.children().len() > 1;
        let changes =
            if ordered { changes(&keys, &self.keyed.key, 1, before.as_ref()) } else { Vec::new() };
        let (rows, wants, field) = (rows.project(&self.wants.rows), self.wants, &self.keyed.key);
        let add = |span: &mut Span<'a>, range: Range<usize>, starts: &[u32]| -> Result<()> {
            span.starts.extend(starts.iter().map(|&start| start as usize - range.start));
            span.changes.extend_from_slice(changes.get(range.clone()).unwrap_or_default());
            if wants.axis {
                span.axis.extend(&keys.at(&[1]).slice(range.clone()), field.at(&[1]));
            }
            span.reservation.resize(span.changes.len() + span.axis.bytes());
            span.rows.push(rows.slice(range))
        };
        add(&mut self.open, 0..starts.first().map_or(rows.len, |&start| start as usize), &[])?;
        let Some((&last, whole)) = starts.split_last() else { return Ok(()) };
        self.finish(each)?;
        add(&mut self.open, starts[0] as usize..last as usize, whole)?;
        self.finish(each)?;
        Ok(add(&mut self.open, last as usize..rows.len, &[last])?)
    }

    /// Gives `each` the open span, which has no more rows.
    pub(super) fn finish(&mut self, each: &mut dyn FnMut(&Span<'a>) -> Flow) -> Flow {
        let span = std::mem::replace(&mut self.open, Span::new(self.task));
        if span.starts.is_empty() { Ok(()) } else { each(&span) }
    }
}
