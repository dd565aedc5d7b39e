//! Where a per-row loop writes.

use super::{Call, Failure};
use crate::column::{BLOCK_BYTES, BLOCK_ROWS};
use crate::encoder::{Encoder, Plain, Slot, View};
use crate::task::Flow;

/// Beside the bit of one term, this [asks it a question](Output::is_asked).
pub(super) const QUESTION: u64 = 1 << 62;

/// Collects values of `U` into blocks, and passes each on when it is full.
pub struct Output<'a, U: Encoder> {
    slot: Slot<Plain<U>>,
    len: usize,
    capacity: usize,
    terms: u64,
    /// The number of results so far, of which there is one for each input row.
    results: usize,
    /// The input row of each value, if the call asks for them.
    sources: Vec<u32>,
    call: Call<'a>,
}

impl<'a, U: Encoder> Output<'a, U> {
    #[inline(always)]
    pub(super) fn new(call: Call<'a>) -> Self {
        let rows = call.input.len;
        let sources = Vec::with_capacity(if call.tracked { rows } else { 0 });
        Self {
            slot: Slot::new(call.written, rows),
            len: 0,
            capacity: rows.max(BLOCK_ROWS),
            terms: call.terms,
            results: 0,
            sources,
            call,
        }
    }

    /// Whether term `index` of a filter has yet to be tested.
    #[inline(always)]
    pub fn wants(&self, index: u32) -> bool {
        self.terms >> index & 1 != 0
    }

    /// Whether a term is to tell if the `contains` that it calls is std's, instead of calling it.
    #[inline(always)]
    pub fn is_asked(&self) -> bool {
        self.terms / QUESTION == 1
    }

    /// Writes a value.
    #[inline(always)]
    pub fn put<V: View<Owned = U> + ?Sized>(&mut self, value: &V) -> Flow {
        if self.len == self.capacity || self.slot.variable_bytes() > BLOCK_BYTES {
            self.flush()?;
        }
        self.slot.put_view(value);
        self.len += 1;
        Ok(())
    }

    /// Notes that a `try_` closure has been given the next row.
    #[inline(always)]
    pub fn attempt(&mut self) {
        self.results += 1;
    }

    /// Rejects that row, for the closure's error.
    #[cold]
    pub fn fail(&self, failure: Failure) -> Flow {
        (self.call.reject)(self.results - 1, failure)
    }

    /// Notes that the last value came from input row `index`.
    #[inline(always)]
    pub(super) fn track(&mut self, index: usize) {
        if self.call.tracked {
            self.sources.push(index as u32);
        }
    }

    #[cold]
    fn flush(&mut self) -> Flow {
        let full = std::mem::replace(&mut self.slot, Slot::new(self.call.written, self.len));
        (self.call.sink)(full.finish(std::mem::take(&mut self.len)), &self.sources)?;
        self.sources.clear();
        Ok(())
    }

    #[inline(always)]
    pub(super) fn finish(self) -> Flow {
        (self.call.sink)(self.slot.finish(self.len), &self.sources)
    }
}
