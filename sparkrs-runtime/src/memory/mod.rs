//! The session's memory budget.

mod size;
mod spill;

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

pub use size::{available_memory, format_size, parse_size};
pub use spill::{Spilled, Spills};

/// The memory that a session's operators share. Whatever grows with the data reserves from it.
#[derive(Debug)]
pub struct Budget {
    limit: usize,
    used: AtomicUsize,
    peak: AtomicUsize,
    spills: Spills,
}

impl Budget {
    /// A budget of `limit` bytes, which overflows into the folder `spill_dir`.
    pub fn new(limit: usize, spill_dir: PathBuf) -> Arc<Self> {
        Arc::new(Self {
            limit,
            used: AtomicUsize::new(0),
            peak: AtomicUsize::new(0),
            spills: Spills::new(spill_dir),
        })
    }

    /// The size of the budget in bytes.
    pub fn limit(&self) -> usize {
        self.limit
    }

    /// Where what does not fit goes.
    pub fn spills(&self) -> &Spills {
        &self.spills
    }

    /// An empty reservation.
    pub fn reservation(self: &Arc<Self>) -> Reservation {
        Reservation { budget: Arc::clone(self), bytes: 0 }
    }

    /// The most that was reserved at one time since [`Self::reset_peak`].
    pub fn peak(&self) -> usize {
        self.peak.load(Relaxed)
    }

    /// Starts measuring the peak from what is reserved now.
    pub fn reset_peak(&self) {
        self.peak.store(self.used.load(Relaxed), Relaxed);
    }
}

/// Bytes held from a [`Budget`] until this is dropped.
#[derive(Debug)]
pub struct Reservation {
    budget: Arc<Budget>,
    bytes: usize,
}

impl Reservation {
    /// Holds `bytes` in all if the budget has room, and says whether it had.
    #[must_use]
    pub fn try_resize(&mut self, bytes: usize) -> bool {
        self.resize_within(bytes, self.budget.limit)
    }

    /// As [`Self::try_resize`], for rows that only wait to be read. They leave half of the budget
    /// to the operators at work.
    #[must_use]
    pub fn try_resize_idle(&mut self, bytes: usize) -> bool {
        self.resize_within(bytes, self.budget.limit / 2)
    }

    /// Holds `bytes` in all, even beyond the budget: for memory that is already in use.
    pub fn resize(&mut self, bytes: usize) {
        self.resize_within(bytes, usize::MAX);
    }

    fn resize_within(&mut self, bytes: usize, limit: usize) -> bool {
        let resized = |used: usize| used - self.bytes + bytes;
        let fits =
            |used| Some(resized(used)).filter(|&total| bytes <= self.bytes || total <= limit);
        let Ok(before) = self.budget.used.fetch_update(Relaxed, Relaxed, fits) else {
            return false;
        };
        self.budget.peak.fetch_max(resized(before), Relaxed);
        self.bytes = bytes;
        true
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.budget.used.fetch_sub(self.bytes, Relaxed);
    }
}
