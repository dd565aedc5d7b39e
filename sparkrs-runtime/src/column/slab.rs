//! Large pages for blocks that are kept.
//!
//! Taking fresh memory from the system a small page at a time costs more than sorting the rows in
//! it. So a task that stores many blocks copies them into slabs, and builds the next ones in the
//! memory that this frees.

use std::alloc::{self, Layout};
use std::ptr::NonNull;
use std::sync::Arc;

use super::{Buffer, Column, Data, match_data};

/// The size and alignment of a large page.
const PAGE: usize = 2 << 20;

/// The largest slab. Its memory is freed only with the last of its blocks.
const MAX_SLAB: usize = 32 << 20;

/// What a task stores before it takes a slab, whose last page may be mostly unused.
const FIRST_BYTES: usize = 2 * PAGE;

/// Advises the system to back the large pages that lie in `size` bytes from `start` as such.
pub fn ask_for_large_pages(start: *const u8, size: usize) {
    let skipped = start.addr().wrapping_neg() % PAGE;
    let (start, size) = (start.wrapping_add(skipped), size.saturating_sub(skipped) / PAGE * PAGE);
    #[cfg(all(target_os = "linux", not(miri)))]
    // SAFETY: the advice does not change what any memory holds.
    unsafe {
        libc::madvise(start.cast_mut().cast(), size, libc::MADV_HUGEPAGE)
    };
    let _ = (start, size);
}

/// Memory that is written once, from its start on.
struct Slab {
    start: NonNull<u8>,
    layout: Layout,
}

// SAFETY: a slab is only memory, which `Slabs` hands out in parts that do not overlap.
unsafe impl Send for Slab {}

// SAFETY: as for `Send`.
unsafe impl Sync for Slab {}

impl Slab {
    fn new(size: usize) -> Option<Self> {
        let layout = Layout::from_size_align(size.max(PAGE), PAGE).ok()?;
        // SAFETY: the size is not zero.
        let start = NonNull::new(unsafe { alloc::alloc(layout) })?;
        ask_for_large_pages(start.as_ptr(), layout.size());
        Some(Self { start, layout })
    }
}

impl Drop for Slab {
    fn drop(&mut self) {
        // SAFETY: the memory was allocated with this layout.
        unsafe { alloc::dealloc(self.start.as_ptr(), self.layout) }
    }
}

/// The slabs of one task.
pub struct Slabs {
    size: usize,
    /// The size of all the blocks so far.
    bytes: usize,
    current: Option<Arc<Slab>>,
    used: usize,
}

impl Slabs {
    /// Slabs that are each a small part of `memory`, which the task may use.
    pub fn new(memory: usize) -> Self {
        Self {
            size: (memory / 64).clamp(PAGE, MAX_SLAB) / PAGE * PAGE,
            bytes: 0,
            current: None,
            used: 0,
        }
    }

    /// Moves `block`, which takes `bytes`, into a slab, unless the task has stored little so far.
    pub fn keep(&mut self, block: &mut Column, bytes: usize) {
        self.bytes += bytes;
        if self.bytes > FIRST_BYTES {
            self.move_in(block);
        }
    }

    fn move_in(&mut self, column: &mut Column) {
        column.valid = column.valid.as_ref().map(|valid| self.copy(valid));
        match_data!(&mut column.data,
            native(values) => *values = self.copy(values),
            Data::Absent => {},
            Data::Strings(strings) => strings.move_into(self),
            Data::List { offsets, items } => {
                *offsets = self.copy(offsets);
                self.move_in(items);
            },
            Data::Struct(children) => children.iter_mut().for_each(|child| self.move_in(child)),
        );
    }

    /// A copy of `values`, in a slab unless they would take much of one.
    pub(super) fn copy<T: Copy + Send + Sync + 'static>(&mut self, values: &[T]) -> Buffer<T> {
        const ALIGNMENT: usize = 64;
        const { assert!(align_of::<T>() <= ALIGNMENT) };
        let size = size_of_val(values).next_multiple_of(ALIGNMENT);
        if size > self.size / 4 {
            return values.to_vec().into();
        }
        if self.current.is_none() || self.used + size > self.size {
            (self.current, self.used) = (Slab::new(self.size).map(Arc::new), 0);
        }
        let Some(slab) = &self.current else { return values.to_vec().into() };
        self.used += size;
        // SAFETY: these `size` bytes lie in the slab, are aligned, and are handed out only this once.
        unsafe {
            let start = slab.start.add(self.used - size).cast::<T>();
            start.copy_from_nonoverlapping(NonNull::from(values).cast(), values.len());
            Buffer::owned_by(
                NonNull::slice_from_raw_parts(start, values.len()),
                Arc::clone(slab) as _,
            )
        }
    }
}

/// Makes glibc's allocator keep the few megabytes that a task frees and takes again for each sort
/// or table. It returns freed memory to the system until it has seen a larger piece freed.
pub fn keep_working_memory() {
    drop(std::hint::black_box(Vec::<u8>::with_capacity(8 << 20)));
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::encoder::{decode, encode};

    #[test]
    fn blocks_outlive_their_task_unchanged() {
        type Row = (Option<i64>, String, Vec<u8>, Vec<Option<i32>>);
        let row = |n: i32| {
            ((n % 3 > 0).then_some(n.into()), n.to_string(), vec![0xFF], vec![Some(n), None])
        };
        let rows: Vec<Row> = (0..2000).map(row).collect();
        let (mut slabs, mut blocks) = (Slabs::new(0), vec![encode(&rows); 40]);
        blocks.iter_mut().for_each(|block| slabs.keep(block, PAGE));
        drop(slabs);
        assert!(blocks.iter().all(|block| decode::<Row>(block).eq(rows.iter().cloned())));
    }
}
