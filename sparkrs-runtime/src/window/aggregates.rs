//! Any aggregate as a window function, from the states that grouping uses.

use std::iter::repeat_n;
use std::ops::Range;

use super::call::{Frame, Unit};
use super::frames::frames;
use super::span::Span;
use super::tape::{Tape, in_batches};
use crate::aggregate::{Aggregates, Call, Function};
use crate::column::{BLOCK_ROWS, Block, Column};
use crate::error::Result;
use crate::schema::Field;
use crate::task::Task;

/// The nodes of one level of a [`Tree`] under each node of the next.
const FANOUT: usize = 4;

/// Frames of up to this many rows are quicker to aggregate row by row.
const NARROW: usize = 12;

/// The most rows of all frames together whose values are collected at one time.
const MAX_COLLECTED: usize = 1 << 20;

/// The result of `call` over the `frame` of each row of `span`.
pub(super) fn compute<'a>(
    call: &Call,
    frame: Option<Frame>,
    span: &Span<'_>,
    (arguments, field): (&Tape<'_>, &Field),
    task: &'a Task,
) -> Result<Tape<'a>> {
    let up_to_ties =
        Frame { unit: Unit::Range, start: None, end: (!span.is_unordered()).then_some(0) };
    let (frame, job) = (frame.unwrap_or(up_to_ties), Work { call, span, arguments, field, task });
    let mut results = Tape::new(task);
    match (frame.start, frame.end) {
        (None, None) => job.whole_groups(&mut results)?,
        (None, Some(_)) => job.running(frame, &mut results)?,
        (Some(_), _) => job.sliding(frame, &mut results)?,
    }
    Ok(results)
}

struct Work<'a> {
    call: &'a Call,
    span: &'a Span<'a>,
    arguments: &'a Tape<'a>,
    field: &'a Field,
    task: &'a Task,
}

impl Work<'_> {
    fn states(&self) -> Aggregates {
        Aggregates::new(std::slice::from_ref(self.call), self.field)
    }

    /// The group of each row.
    fn group_numbers(&self) -> impl Iterator<Item = u32> {
        self.span
            .groups()
            .enumerate()
            .flat_map(|(number, group)| repeat_n(number as u32, group.len()))
    }

    /// Gives `each` every block of arguments, with its rows' groups.
    fn feed(&self, mut each: impl FnMut(&Block, &[u32]) -> Result<()>) -> Result<()> {
        let mut groups = self.group_numbers();
        self.arguments.blocks().try_for_each(|block| {
            let (block, _) = block?;
            each(&block, &Vec::from_iter(groups.by_ref().take(block.len)))
        })
    }

    fn whole_groups(&self, results: &mut Tape<'_>) -> Result<()> {
        let (mut states, count) = (self.states(), self.span.groups().len());
        self.feed(|block, groups| states.update(block, groups, count))?;
        let totals = states.finish(count)?.remove(0);
        in_batches(self.group_numbers(), |groups| results.push(totals.take(groups)))
    }

    /// For frames that start with the group: the result after each frame's last row.
    fn running(&self, frame: Frame, results: &mut Tape<'_>) -> Result<()> {
        let (mut states, count) = (self.states(), self.span.groups().len());
        let mut after_each = Tape::new(self.task);
        self.feed(|block, groups| {
            after_each.push(states.running(block, groups, count)?.remove(0))
        })?;
        in_batches(frames(self.span, frame), |frames| {
            let picked = after_each
                .pick(&Vec::from_iter(frames.iter().map(|frame| frame.end.saturating_sub(1))))?;
            if !frames.iter().any(Range::is_empty) {
                return results.push(picked);
            }
            let of_nothing = self.states().finish(1)?.remove(0);
            let source = |(row, frame): (usize, &Range<usize>)| {
                if frame.is_empty() { 0 } else { row as u32 + 1 }
            };
            results.push(
                Column::concat([&of_nothing, &picked])
                    .take(&Vec::from_iter(frames.iter().enumerate().map(source))),
            )
        })
    }

    /// Takes runs of frames that are at least as many as one is wide, so that each row is loaded
    /// and put in a tree only a few times.
    fn sliding(&self, frame: Frame, results: &mut Tape<'_>) -> Result<()> {
        let mut frames = frames(self.span, frame).peekable();
        while let Some(first) = frames.peek().cloned() {
            let run: Vec<_> = frames.by_ref().take(first.len().max(BLOCK_ROWS)).collect();
            let rows = first.start..run[run.len() - 1].end;
            let run: Vec<_> =
                run.iter().map(|frame| frame.start - rows.start..frame.end - rows.start).collect();
            let widest = run.iter().map(Range::len).max().unwrap_or(0);
            let collects = self.collects();
            let tree = self.tree(self.arguments.slice(rows)?, if collects { 0 } else { widest })?;
            let step = if collects {
                (MAX_COLLECTED / widest.max(1)).clamp(1, BLOCK_ROWS)
            } else {
                BLOCK_ROWS
            };
            for frames in run.chunks(step) {
                self.task.check_stopped()?;
                results.push(tree.aggregate(frames, self.states())?)?;
            }
        }
        Ok(())
    }

    /// Whether a state holds its rows' values, so that merging states would save nothing.
    fn collects(&self) -> bool {
        use Function::{CollectList, CollectSet, CountDistinct, Percentile};
        matches!(self.call.function, CollectList | CollectSet | CountDistinct | Percentile(_))
    }

    /// A tree over `rows` that is high enough for frames of `widest` rows.
    fn tree(&self, rows: Block, mut widest: usize) -> Result<Tree> {
        let mut tree = Tree(vec![rows]);
        while widest > NARROW {
            let (below, mut states) = (tree.0.len() - 1, self.states());
            let count = tree.0[below].len / FANOUT;
            let nodes: Vec<_> = (0..(count * FANOUT) as u32).collect();
            let parents: Vec<_> = nodes.iter().map(|node| node / FANOUT as u32).collect();
            tree.add(below, (&nodes, &parents), count, &mut states)?;
            tree.0.push(states.states(count));
            widest /= FANOUT;
        }
        Ok(tree)
    }
}

/// Rows of arguments, and then levels of states that each stand for [`FANOUT`] of the level before.
struct Tree(Vec<Block>);

impl Tree {
    /// Adds `nodes` of a level to their `groups` in `states`, which has `count`.
    fn add(
        &self,
        level: usize,
        (nodes, groups): (&[u32], &[u32]),
        count: usize,
        states: &mut Aggregates,
    ) -> Result<()> {
        let mut batches = nodes.chunks(BLOCK_ROWS).zip(groups.chunks(BLOCK_ROWS));
        batches.try_for_each(|(nodes, groups)| match self.0[level].take(nodes) {
            rows if level == 0 => states.update(&rows, groups, count),
            merged => states.merge(&merged, groups, count),
        })
    }

    /// The result for each of `frames`. A frame is its ragged start at each level going up, and its
    /// ragged end at each going down, so its rows are taken in order.
    fn aggregate(&self, frames: &[Range<usize>], mut states: Aggregates) -> Result<Column> {
        let mut edges = vec![[(Vec::new(), Vec::new()), (Vec::new(), Vec::new())]; self.0.len()];
        for (group, frame) in frames.iter().enumerate() {
            let mut nodes = frame.clone();
            for (level, [before, after]) in edges.iter_mut().enumerate() {
                let add = |(all, groups): &mut (Vec<u32>, Vec<u32>), nodes: Range<usize>| {
                    all.extend(nodes.start as u32..nodes.end as u32);
                    groups.resize(all.len(), group as u32);
                };
                let parents = nodes.start.div_ceil(FANOUT)..nodes.end / FANOUT;
                if parents.is_empty() || level + 1 == self.0.len() {
                    add(before, nodes);
                    break;
                }
                add(before, nodes.start..parents.start * FANOUT);
                add(after, parents.end * FANOUT..nodes.end);
                nodes = parents;
            }
        }
        let levels = 0..edges.len();
        for (level, side) in
            levels.clone().map(|level| (level, 0)).chain(levels.rev().map(|level| (level, 1)))
        {
            let (nodes, groups) = &edges[level][side];
            self.add(level, (nodes, groups), frames.len(), &mut states)?;
        }
        Ok(states.finish(frames.len())?.remove(0))
    }
}
