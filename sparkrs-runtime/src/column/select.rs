//! Choosing rows of a column.

use std::ops::Range;

use super::{Buffer, Column, Data, Native, match_data};

/// Replaces `selected` with the positions at which `keep` is true, without branching on it.
pub fn selection(keep: &[bool], selected: &mut Vec<u32>) {
    selected.resize(keep.len(), 0);
    let mut count = 0;
    for (index, &kept) in keep.iter().enumerate() {
        selected[count] = index as u32;
        count += usize::from(kept);
    }
    selected.truncate(count);
}

impl Column {
    /// The values at `indices`, in that order. Text is shared with this column, not copied.
    #[must_use]
    pub fn take(&self, indices: &[u32]) -> Self {
        let data = match_data!(&self.data,
            native(values) => Native::wrap(values.take(indices)),
            Data::Absent => Data::Absent,
            Data::Strings(strings) => Data::Strings(strings.take(indices)),
            Data::List { offsets, items } => {
                let mut taken = Vec::new();
                let mut ends = vec![0];
                for &index in indices {
                    taken.extend(offsets[index as usize]..offsets[index as usize + 1]);
                    ends.push(u32::try_from(taken.len()).expect("a block's lists hold under 2^32 items"));
                }
                Data::List { offsets: ends.into(), items: Box::new(items.take(&taken)) }
            },
            Data::Struct(children) => {
                Data::Struct(children.iter().map(|child| child.take(indices)).collect())
            }
        );
        let valid = self.valid.as_ref().map(|valid| valid.take(indices));
        Self { len: indices.len(), valid, data, dynamic: self.dynamic.clone() }
    }

    /// The values at `selected`, which are ascending and distinct.
    #[must_use]
    pub fn filter(&self, selected: &[u32]) -> Self {
        if selected.len() == self.len { self.clone() } else { self.take(selected) }
    }

    /// The values in `range`, without copying them.
    #[must_use]
    pub fn slice(&self, range: Range<usize>) -> Self {
        let data = match_data!(&self.data,
            native(values) => Native::wrap(values.slice(range.clone())),
            Data::Absent => Data::Absent,
            Data::Strings(strings) => Data::Strings(strings.slice(range.clone())),
            Data::List { offsets, items } => {
                let (first, last) = (offsets[range.start], offsets[range.end]);
                let rebased = offsets[range.start..=range.end].iter().map(|offset| offset - first);
                let items = Box::new(items.slice(first as usize..last as usize));
                Data::List { offsets: Buffer::from_iter(rebased), items }
            },
            Data::Struct(children) => {
                Data::Struct(children.iter().map(|child| child.slice(range.clone())).collect())
            }
        );
        let valid = self.valid.as_ref().map(|valid| valid.slice(range.clone()));
        Self { len: range.len(), valid, data, dynamic: self.dynamic.clone() }
    }

    /// The column in slices of at most `rows` rows.
    pub fn chunks(self, rows: usize) -> impl Iterator<Item = Self> {
        (0..self.len).step_by(rows).map(move |start| self.slice(start..self.len.min(start + rows)))
    }
}
