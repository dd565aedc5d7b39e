//! Join keys as flat lists of values without nulls, which are alike on both sides.

use crate::closure::Run;
use crate::column::{Buffer, Column, Data, selection};
use crate::schema::{DataType, Field, Path};

/// The keys of a block's rows.
pub(super) struct JoinKeys {
    /// A struct of the values in a key that are not structs.
    pub(super) parts: Column,
    /// `false` where any of them is null. Such a key matches nothing.
    pub(super) valid: Option<Buffer<bool>>,
}

impl JoinKeys {
    /// Flattens `keys`, whose type is `field`.
    pub(super) fn new(keys: &Column, field: &Field) -> Self {
        let (mut parts, mut valid) = (Vec::new(), None::<Buffer<bool>>);
        let mut pending = vec![(keys.clone(), field)];
        while let Some((column, field)) = pending.pop() {
            let column = match column.data {
                Data::Absent if field.nullable => Column::nulls(field, column.len),
                Data::Absent => Column::zeroed(field, column.len),
                _ => column,
            };
            valid = column.valid_within(valid.as_ref());
            match &field.data_type {
                DataType::Struct(structure) => {
                    pending.extend(column.children().iter().cloned().zip(&structure.fields).rev());
                }
                _ => parts.push(column.with_valid(None)),
            }
        }
        Self { parts: Column::structure(keys.len, parts), valid }
    }

    /// The positions of the keys that can match, unless all can.
    pub(super) fn matchable(&self) -> Option<Vec<u32>> {
        let mut rows = Vec::new();
        selection(self.valid.as_ref()?, &mut rows);
        (rows.len() < self.parts.len).then_some(rows)
    }

    /// The [`parts`](Self::parts) of the keys that can match.
    pub(super) fn without_nulls(&self) -> Column {
        self.matchable().map_or_else(|| self.parts.clone(), |rows| self.parts.take(&rows))
    }
}

/// Whether a key of type `field` may have a null part.
pub(super) fn is_optional(field: &Field) -> bool {
    field.nullable || field.children().iter().any(is_optional)
}

/// One of the [`JoinKeys::parts`].
pub(super) struct KeyPart {
    pub(super) field: Field,
    /// The field of the row that it is a copy of.
    pub(super) source: Option<Path>,
}

/// The parts of the keys that `key` gives.
pub(super) fn parts_of(key: &Run) -> Vec<KeyPart> {
    let mut parts = Vec::new();
    let mut pending = vec![(Path::new(), false)];
    while let Some((path, under_null)) = pending.pop() {
        let field = key.output().at(&path);
        if matches!(field.data_type, DataType::Struct(_)) {
            let child = |at| ([&path[..], &[at]].concat(), under_null || field.nullable);
            pending.extend((0..field.children().len()).rev().map(child));
        } else {
            let source = key.source_of(&path).filter(|_| !under_null);
            parts.push(KeyPart { field: Field::value(field.data_type.clone()), source });
        }
    }
    parts
}
