//! Any aggregate as a window function, from the states that grouping uses.

use std::iter::repeat_n;
use std::ops::Range;

use super::call::{Frame, Unit};
use super::frames::frames;
use super::span::Span;
use super::tape::{Tape, in_batches};
use crate::aggregate::{Aggregates, Call, Function};
use crate::column::{BLOCK_BYTES, BLOCK_ROWS, Block, Column};
use crate::error::Result;
use crate::schema::{Field, Fields};
use crate::shuffle::rows_per_block;
use crate::task::Task;

/// The nodes of one level of a [`Tree`] under each node of the next.
const FANOUT: usize = 4;

/// Frames of up to this many rows are quicker to aggregate row by row.
const NARROW: usize = 12;

/// The most bytes of all frames together whose values are collected at one time.
const MAX_COLLECTED: usize = 16 * BLOCK_BYTES;

/// A node of a [`Tree`], and the number of the frame or parent that takes it.
type Taken = (usize, u32);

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

impl<'a> Work<'a> {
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

    /// Fails if the values of one group or frame may not take `bytes`.
    fn check(&self, bytes: usize) -> Result<()> {
        self.task.worker.budget.check_value(bytes).map_err(|error| error.at(&self.call.site))
    }

    /// Has `each` add every row of arguments to the states, given the rows' groups and their number.
    fn feed(
        &self,
        mut each: impl FnMut(&mut Aggregates, &Block, &[u32], usize) -> Result<()>,
    ) -> Result<Aggregates> {
        let (mut states, count) = (self.states(), self.span.groups().len());
        let mut groups = self.group_numbers();
        for block in self.arguments.blocks() {
            let (block, _) = block?;
            each(&mut states, &block, &Vec::from_iter(groups.by_ref().take(block.len)), count)?;
            if count == 1 {
                self.check(states.bytes())?;
            }
        }
        Ok(states)
    }

    fn whole_groups(&self, results: &mut Tape<'_>) -> Result<()> {
        let totals = self.feed(Aggregates::update)?.finish(self.span.groups().len())?.remove(0);
        in_batches(self.group_numbers(), rows_per_block(&totals), |groups| {
            results.push(totals.take(groups))
        })
    }

    /// For frames that start with the group: the result after each frame's last row.
    fn running(&self, frame: Frame, results: &mut Tape<'_>) -> Result<()> {
        let mut after_each = Tape::new(self.task);
        let lists = matches!(self.call.function, Function::CollectList | Function::CollectSet);
        self.feed(|states, block, groups, count| {
            // Each row's list may be a copy of all the values so far.
            let each = if lists { states.bytes() + block.bytes() } else { 0 };
            let step = (MAX_COLLECTED / each.max(1)).max(1);
            block.clone().chunks(step).zip(groups.chunks(step)).try_for_each(|(rows, groups)| {
                after_each.push(states.running(&rows, groups, count)?.remove(0))
            })
        })?;
        frames(self.span, frame, BLOCK_ROWS, &mut |frames| {
            let last = |frame: &Range<usize>| (frame.end.saturating_sub(1), frame.is_empty());
            after_each.pick(&Vec::from_iter(frames.iter().map(last)), &mut |picked, frames| {
                if !frames.iter().any(|&(_, is_empty)| is_empty) {
                    return results.push(picked);
                }
                let of_nothing = self.states().finish(1)?.remove(0);
                let sources = frames
                    .iter()
                    .zip(1..)
                    .map(|(&(_, is_empty), row)| if is_empty { 0 } else { row });
                results.push(Column::concat([&of_nothing, &picked]).take(&Vec::from_iter(sources)))
            })
        })
    }

    /// For frames of any width, from a tree that grows as high as the widest needs.
    fn sliding(&self, frame: Frame, results: &mut Tape<'_>) -> Result<()> {
        let read = self.call.needs(&Fields::All, self.field);
        let mut tree = Tree(vec![self.arguments.map(self.task, |rows| Ok(rows.project(&read)))?]);
        let (size, row_bytes) = (tree.0[0].block_rows(), tree.0[0].row_bytes());
        frames(self.span, frame, size, &mut |frames| {
            let widest = frames.iter().map(Range::len).max().unwrap_or(0);
            let mut step = size;
            if self.collects() {
                let bytes = widest * (row_bytes + size_of::<Taken>());
                self.check(bytes)?;
                step = (MAX_COLLECTED / bytes.max(1)).max(1);
            } else {
                while widest / FANOUT.pow(tree.0.len() as u32 - 1) > NARROW {
                    tree.0.push(self.level_above(&tree)?);
                }
            }
            frames.chunks(step).try_for_each(|frames| {
                self.task.check_stopped()?;
                results.push(tree.aggregate(frames, self.states())?)
            })
        })
    }

    /// Whether a state holds its rows' values, so that merging states would save nothing.
    fn collects(&self) -> bool {
        use Function::{CollectList, CollectSet, CountDistinct, Percentile};
        matches!(self.call.function, CollectList | CollectSet | CountDistinct | Percentile(_))
    }

    fn level_above(&self, tree: &Tree<'_>) -> Result<Tape<'a>> {
        let (below, mut level, mut states) =
            (tree.0.len() - 1, Tape::new(self.task), self.states());
        let nodes = 0..tree.0[below].len() / FANOUT * FANOUT;
        in_batches(nodes, FANOUT * tree.0[below].block_rows(), |nodes| {
            let taken = nodes.iter().zip(0..).map(|(&node, at)| (node, at / FANOUT as u32));
            tree.add(below, &Vec::from_iter(taken), nodes.len() / FANOUT, &mut states)?;
            level.push(states.states(nodes.len() / FANOUT))
        })?;
        Ok(level)
    }
}

/// Rows of arguments, and then levels of states that each stand for [`FANOUT`] of the level before.
struct Tree<'a>(Vec<Tape<'a>>);

impl Tree<'_> {
    /// Adds `nodes` of a level to their groups in `states`, which has `count`. Each group's ascend.
    fn add(
        &self,
        level: usize,
        nodes: &[Taken],
        count: usize,
        states: &mut Aggregates,
    ) -> Result<()> {
        let add = if level == 0 { Aggregates::update } else { Aggregates::merge };
        self.0[level].pick(nodes, &mut |picked, nodes| {
            add(states, &picked, &Vec::from_iter(nodes.iter().map(|&(_, group)| group)), count)
        })
    }

    /// The result for each of `frames`. A frame is its ragged start at each level going up, and its
    /// ragged end at each going down, so its rows are taken in order.
    fn aggregate(&self, frames: &[Range<usize>], mut states: Aggregates) -> Result<Column> {
        let mut edges = vec![[Vec::new(), Vec::new()]; self.0.len()];
        for (frame, group) in frames.iter().zip(0..) {
            let mut nodes = frame.clone();
            for (level, [before, after]) in edges.iter_mut().enumerate() {
                let add = |edge: &mut Vec<Taken>, nodes: Range<usize>| {
                    edge.extend(nodes.map(|node| (node, group)));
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
            self.add(level, &edges[level][side], frames.len(), &mut states)?;
        }
        Ok(states.finish(frames.len())?.remove(0))
    }
}
