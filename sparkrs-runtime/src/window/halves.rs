//! Sums of floats over frames of middling width, each from two running totals.
//!
//! Frames that follow each other share a cut. A frame is the rows from its start to that cut, which are
//! added from the cut backwards, and those from the cut to its end. Nothing is subtracted, so a
//! large value or a NaN leaves no trace once it is outside the frame.

use std::ops::Range;

use super::tape::Tape;
use crate::aggregate::Aggregates;
use crate::column::{BLOCK_ROWS, Column};
use crate::error::Result;
use crate::task::Task;

/// The most rows that a batch of frames may cover.
const MOST_ROWS: usize = 8 * BLOCK_ROWS;

/// About what each of those takes meanwhile.
const ROW_BYTES: usize = 64;

/// The result for each of `frames`, of which neither end descends, unless they cover too many rows.
/// `states` gives sets without groups that [only add](Aggregates::only_adds). `last_cut` is carried from
/// the frames before, so that a group's cuts depend on its own rows alone.
pub(super) fn aggregate(
    arguments: &Tape<'_>,
    frames: &[Range<usize>],
    last_cut: &mut usize,
    states: impl Fn() -> Aggregates,
    task: &Task,
) -> Result<Option<Column>> {
    let mut filled = frames.iter().filter(|frame| !frame.is_empty());
    let Some(first) = filled.next() else { return Ok(None) };
    let covered = first.start..filled.next_back().unwrap_or(first).end;
    if covered.len() > MOST_ROWS {
        return Ok(None);
    }
    let mut reservation = task.worker.budget.reservation();
    reservation.resize(ROW_BYTES * covered.len());
    let rows = arguments.joined(covered.clone())?;

    // The rows in the order of adding, and the run of each. A half is the last row that it takes.
    let (mut order, mut runs, mut run) = (Vec::<u32>::new(), Vec::new(), 0);
    let (mut halves, mut owners) =
        (Vec::with_capacity(2 * frames.len()), Vec::with_capacity(2 * frames.len()));
    let (mut cut, mut reached, mut backwards, mut forwards) = (0, 0, 0, 0);
    let mut carried = last_cut.checked_sub(covered.start).filter(|&cut| cut > 0);
    for (frame, owner) in frames.iter().zip(0..).filter(|(frame, _)| !frame.is_empty()) {
        let [start, end] = [frame.start, frame.end].map(|row| (row - covered.start) as u32);
        if start >= cut {
            runs.resize(order.len(), run);
            cut = carried.take().map_or(end, |cut| cut as u32);
            (reached, backwards, run) = (cut, order.len() as u32, run + 2);
            order.extend((start..cut).rev());
            runs.resize(order.len(), run - 1);
            forwards = order.len() as u32;
        }
        halves.push(backwards + (cut - 1 - start));
        owners.push(owner);
        if end > cut {
            order.extend(std::mem::replace(&mut reached, end)..end);
            halves.push(forwards + (end - 1 - cut));
            owners.push(owner);
        }
    }
    runs.resize(order.len(), run);
    *last_cut = covered.start + cut as usize;
    let totals = states().running_states(&rows.take(&order), &runs, run as usize + 1)?;
    let mut whole = states();
    whole.merge(&totals.take(&halves), &owners, frames.len())?;
    Ok(whole.finish(frames.len())?.pop())
}
