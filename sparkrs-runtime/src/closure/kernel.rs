//! The loops over a block's rows. They are compiled for each of a user's pipelines, so they hold
//! nothing that could be shared.

use std::ops::Range;

use super::by_entry::Sink;
use super::chain::{bind_after, code};
use super::{Bound, CaptureList, Chain, Cursor, Failure, Output};
use crate::column::Block;
use crate::encoder::{Encoder, Everything, ReadSets, Reads};
use crate::schema::Fields;
use crate::ship::FnPointer;
use crate::stage::Blame;
use crate::task::{Flow, Pace};

/// One block's work for a [`Kernel`].
pub struct Call<'a> {
    /// The closures, in order.
    pub(super) closures: &'a [Bound],
    /// The rows, with only the fields present that are to be decoded.
    pub(super) input: &'a Block,
    /// The parts of the results to write.
    pub(super) written: &'a Fields,
    /// One bit for each term of a filter that is to be tested.
    pub(super) terms: u64,
    /// Whether `sink` is told the input row of each result.
    pub(super) tracked: bool,
    /// Is told of each row, by its position, whose closure returned an error.
    pub(super) reject: Reject<'a>,
    pub(super) sink: Sink<'a>,
}

/// Decides whether the failure of an input row ends the task.
pub type Reject<'a> = &'a dyn Fn(usize, Failure) -> Flow;

/// A compiled loop over the rows of a block.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Kernel(pub(super) fn(Call<'_>) -> Flow);

// SAFETY: it is a transparent wrapper of a `fn` pointer.
unsafe impl FnPointer for Kernel {}

/// Calls `each` with a cursor in `block` for every stride of its rows.
#[inline(always)]
fn for_each_stride<T: Encoder>(
    block: &Block,
    mut each: impl FnMut(Range<usize>, &mut Cursor<'_, T>) -> Flow,
) -> Flow {
    let (mut cursor, mut start, mut pace) = (Cursor::new(block), 0, Pace::default());
    while start < block.len {
        let end = block.len.min(start + pace.next_stride()?);
        #[allow(
            clippy::if_same_then_else,
            reason = "the first is compiled without its bounds checks"
        )]
        if T::has_values(&cursor.reader, end) {
            each(start..end, &mut cursor)?;
        } else {
            each(start..end, &mut cursor)?;
        }
        start = end;
    }
    Ok(())
}

/// Calls `each` with a cursor at every row of the call's block, and gives the output to finish.
#[inline(always)]
pub(super) fn for_each_row<'a, T: Encoder, U: Encoder>(
    call: Call<'a>,
    mut each: impl FnMut(&mut Cursor<'_, T>, &mut Output<'_, U>) -> Option<Flow>,
) -> Flow<Output<'a, U>> {
    let input = call.input;
    let mut output = Output::new(call);
    for_each_stride(
        input,
        #[inline(always)]
        |rows, cursor| {
            for index in rows {
                cursor.index = index;
                each(cursor, &mut output).unwrap_or(Ok(()))?;
            }
            Ok(())
        },
    )?;
    Ok(output)
}

/// Writes the number that `P` makes of each row.
#[inline(always)]
fn write_numbers<P: Chain, R: Reads>(call: Call<'_>) -> Flow {
    let (bindings, len) = (P::bind(call.closures), call.input.len);
    let mut writer = P::Out::writer(&Fields::All, len);
    for_each_stride(
        call.input,
        #[inline(always)]
        |rows, cursor| {
            P::Out::put_each(
                &mut writer,
                rows,
                #[inline(always)]
                |index| {
                    cursor.index = index;
                    P::take::<R>(&bindings, cursor).unwrap_or_else(P::Out::blank)
                },
            );
            Ok(())
        },
    )?;
    (call.sink)(P::Out::finish(writer, len), &[])
}

/// Writes the rows that come out of `P`.
fn write_rows<P: Chain, R: Reads>(call: Call<'_>) -> Flow {
    if const { !P::DROPS && P::Out::PUTS_EACH } {
        return write_numbers::<P, R>(call);
    }
    let bindings = P::bind(call.closures);
    for_each_row::<P::In, P::Out>(
        call,
        #[inline(always)]
        |cursor, output| {
            let flow = P::lend::<R, _>(
                &bindings,
                cursor,
                #[inline(always)]
                |row| Some(output.put(row)),
            )?;
            if P::DROPS {
                output.track(cursor.index);
            }
            Some(flow)
        },
    )?
    .finish()
}

/// Gives the rows that come out of `P` to a closure that writes.
fn emit<P: Chain, C: CaptureList, F, U: Encoder, R: Reads>(call: Call<'_>) -> Flow
where
    F: Fn(&C, P::Out, &mut Output<'_, U>) -> Flow,
{
    let (earlier, site, captures) = bind_after::<P, C>(call.closures);
    for_each_row::<P::In, U>(
        call,
        #[inline(always)]
        |cursor, output| {
            let row = P::take::<R>(&earlier, cursor)?;
            Some(Blame::call(
                site,
                #[inline(always)]
                || code::<F>()(&captures, row, output),
            ))
        },
    )?
    .finish()
}

/// Lends the rows that come out of `P` to a closure that writes.
fn emit_by_ref<P: Chain, C: CaptureList, F, U: Encoder, R: Reads>(call: Call<'_>) -> Flow
where
    F: Fn(&C, &P::Out, &mut Output<'_, U>) -> Flow,
{
    let (earlier, site, captures) = bind_after::<P, C>(call.closures);
    for_each_row::<P::In, U>(
        call,
        #[inline(always)]
        |cursor, output| {
            P::lend::<R, _>(
                &earlier,
                cursor,
                #[inline(always)]
                |row| {
                    Some(Blame::call(
                        site,
                        #[inline(always)]
                        || code::<F>()(&captures, row, output),
                    ))
                },
            )
        },
    )?
    .finish()
}

/// One loop, compiled for the fields that its closures name and for all fields.
#[derive(Clone, Copy)]
pub(super) struct Kernels {
    pub(super) pruned: Kernel,
    pub(super) sets: ReadSets,
    pub(super) whole: Kernel,
}

impl Kernels {
    pub(super) fn new<R: Reads>(pruned: fn(Call<'_>) -> Flow, whole: fn(Call<'_>) -> Flow) -> Self {
        Self { pruned: Kernel(pruned), sets: ReadSets::of::<R>(), whole: Kernel(whole) }
    }

    pub(super) fn write_rows<P: Chain, R: Reads>() -> Self {
        Self::new::<R>(write_rows::<P, R>, write_rows::<P, Everything>)
    }

    pub(super) fn emit<P: Chain, C: CaptureList, F, U: Encoder, R: Reads>() -> Self
    where
        F: Fn(&C, P::Out, &mut Output<'_, U>) -> Flow,
    {
        Self::new::<R>(emit::<P, C, F, U, R>, emit::<P, C, F, U, Everything>)
    }

    pub(super) fn emit_by_ref<P: Chain, C: CaptureList, F, U: Encoder, R: Reads>() -> Self
    where
        F: Fn(&C, &P::Out, &mut Output<'_, U>) -> Flow,
    {
        Self::new::<R>(emit_by_ref::<P, C, F, U, R>, emit_by_ref::<P, C, F, U, Everything>)
    }
}
