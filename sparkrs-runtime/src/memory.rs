//! The session's memory budget.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// The memory that a session's operators share. Whatever grows with the data reserves from it.
#[derive(Debug)]
pub struct Budget {
    limit: usize,
    used: AtomicUsize,
    peak: AtomicUsize,
}

impl Budget {
    /// A budget of `limit` bytes.
    pub fn new(limit: usize) -> Arc<Self> {
        Arc::new(Self { limit, used: AtomicUsize::new(0), peak: AtomicUsize::new(0) })
    }

    /// The size of the budget in bytes.
    pub fn limit(&self) -> usize {
        self.limit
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

const UNITS: [&str; 5] = ["B", "KiB", "MiB", "GiB", "TiB"];

/// A size such as `1.5 GiB`.
pub fn format_size(bytes: usize) -> String {
    let power = (bytes.max(1).ilog2() as usize / 10).min(UNITS.len() - 1);
    let number = format!("{:.1}", bytes as f64 / (1_u64 << (10 * power)) as f64);
    format!("{} {}", number.trim_end_matches(".0"), UNITS[power])
}

/// Reads a size such as `2GiB`, `1.5 GB` or Spark's `512m`. As in Spark, every unit is a power of 1024.
pub fn parse_size(text: &str) -> Option<usize> {
    let text = text.trim().to_ascii_lowercase();
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let prefix = unit.strip_suffix("ib").or(unit.strip_suffix('b')).unwrap_or(unit);
    let power = ["", "k", "m", "g", "t"].iter().position(|&known| known == prefix)?;
    let bytes = number.trim().parse::<f64>().ok()? * (1_u64 << (10 * power)) as f64;
    (bytes >= 1.0).then_some(bytes as usize)
}

/// The machine's memory, or the limit of the process's control group if that is less.
pub fn available_memory() -> usize {
    // SAFETY: `sysconf` only reads system settings.
    let (pages, page) =
        unsafe { (libc::sysconf(libc::_SC_PHYS_PAGES), libc::sysconf(libc::_SC_PAGESIZE)) };
    let machine = usize::try_from(pages.saturating_mul(page)).unwrap_or(usize::MAX);
    let groups = std::fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
    let limits = groups.lines().flat_map(|line| {
        let (root, file, group) = match line.split_once(":memory:") {
            Some((_, group)) => ("/sys/fs/cgroup/memory", "memory.limit_in_bytes", group),
            None => ("/sys/fs/cgroup", "memory.max", line.strip_prefix("0::").unwrap_or("/")),
        };
        std::path::Path::new(group).ancestors().filter_map(move |group| {
            let limit =
                std::fs::read_to_string(format!("{root}{}/{file}", group.display())).ok()?;
            limit.trim().parse::<usize>().ok()
        })
    });
    limits.fold(machine, usize::min)
}
