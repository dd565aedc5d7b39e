//! Cutting lists down to the one item that a closure looks at, so that it need not make the others.

use serde::{Deserialize, Serialize};

use crate::column::{Column, Data};

/// An item of a list.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum End {
    First,
    Last,
}

impl End {
    /// The one that the method of a `step` of [`Names`](super::summary::Names) gives.
    pub(super) fn of(step: &str) -> Option<Self> {
        match step.strip_prefix('.')?.split_once(' ')?.1 {
            "first" | "len first" => Some(Self::First),
            "last" | "len last" => Some(Self::Last),
            _ => None,
        }
    }

    /// Drops all other items of `lists`.
    pub(super) fn keep(self, lists: &mut Column) {
        let Data::List { offsets, items } = &mut lists.data else { return };
        let (mut kept, mut ends, mut len) = (vec![0; lists.len], vec![0; lists.len + 1], 0);
        for (&[start, end], own_end) in offsets.array_windows().zip(&mut ends[1..]) {
            kept[len] = if self == Self::First { start } else { end.wrapping_sub(1) };
            len += usize::from(start < end);
            *own_end = len as u32;
        }
        (*offsets, **items) = (ends.into(), items.take(&kept[..len]));
    }
}
