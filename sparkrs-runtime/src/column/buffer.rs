//! Shared slices.

use std::fmt;
use std::ops::{Deref, Range};
use std::sync::Arc;

/// An immutable run of values that is cloned and sliced without copying.
#[derive(Clone)]
pub struct Buffer<T> {
    values: Arc<Vec<T>>,
    range: Range<usize>,
}

impl<T> Buffer<T> {
    /// The values in `range`.
    #[must_use]
    pub fn slice(&self, range: Range<usize>) -> Self {
        assert!(range.start <= range.end && range.end <= self.range.len());
        let start = self.range.start;
        Self { values: Arc::clone(&self.values), range: start + range.start..start + range.end }
    }

    /// Whether both are the same values in the same memory.
    pub fn same_as(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.values, &other.values) && self.range == other.range
    }
}

impl<T: Copy> Buffer<T> {
    /// The values at `indices`.
    #[must_use]
    pub fn take(&self, indices: &[u32]) -> Self {
        let values = &**self;
        indices.iter().map(|&index| values[index as usize]).collect()
    }
}

impl<T> Deref for Buffer<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        &self.values[self.range.clone()]
    }
}

impl<T> From<Vec<T>> for Buffer<T> {
    fn from(values: Vec<T>) -> Self {
        Self { range: 0..values.len(), values: Arc::new(values) }
    }
}

impl<T> FromIterator<T> for Buffer<T> {
    fn from_iter<I: IntoIterator<Item = T>>(values: I) -> Self {
        Vec::from_iter(values).into()
    }
}

impl<T: fmt::Debug> fmt::Debug for Buffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(f)
    }
}
