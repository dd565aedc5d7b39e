//! The columns that a closure gets from a `Row` by a literal name or position.

use super::summary::Names;
use crate::schema::{DataType, Field, Fields, Path};

/// A call of `get`, as the last step of some [`Names`].
pub(super) struct Getter<'a> {
    /// The type that it asks for, without any `Option`.
    wanted: &'a str,
    pub(super) optional: bool,
    column: &'a str,
}

impl<'a> Getter<'a> {
    pub(super) fn of(step: &'a str) -> Option<Self> {
        let (_classes, asked) = step.strip_prefix('.')?.split_once(' ')?;
        let (wanted, column) = asked.split_once(' ')?;
        let inside = wanted.strip_prefix("Option<").and_then(|rest| rest.strip_suffix('>'));
        Some(Self { wanted: inside.unwrap_or(wanted), optional: inside.is_some(), column })
    }

    /// Whether any of `reads` ends in one.
    pub(super) fn is_among(reads: &[Names]) -> bool {
        reads.iter().filter_map(|names| names.last()).any(|step| Getter::of(step).is_some())
    }

    /// The position of its column in `row`, if that is a `Row` that is known to have it.
    pub(super) fn position(&self, row: &Field) -> Option<usize> {
        let columns = Some(row.children()).filter(|_| row.options.is_row)?;
        match self.column.strip_prefix('=') {
            Some(name) => columns.iter().position(|column| column.name == name),
            None => self.column.parse().ok().filter(|&position| position < columns.len()),
        }
    }

    /// Whether it gives each value of a `column` as it is, in one of the types that we know.
    pub(super) fn gives_as_stored(&self, column: &DataType) -> bool {
        use DataType as T;
        matches!(
            (self.wanted, column),
            ("bool", T::Boolean)
                | ("i8", T::Byte)
                | ("i16", T::Byte | T::Short)
                | ("i32", T::Byte | T::Short | T::Integer)
                | ("i64", T::Byte | T::Short | T::Integer | T::Long)
                | ("f32", T::Float)
                | ("f64", T::Double)
                | ("String", T::String)
                | ("Date", T::Date)
                | ("Timestamp", T::Timestamp)
        )
    }

    /// Whether it gives a type that we know, from a `column` of that type or of other numbers.
    pub(super) fn is_known(&self, column: &DataType) -> bool {
        const NUMBERS: [&str; 7] = ["i32", "i64", "u32", "u64", "usize", "f32", "f64"];
        self.gives_as_stored(column) || NUMBERS.contains(&self.wanted)
    }
}

/// `actual`, with those structs marked that are `Row`s in the Rust type `declared`.
pub(super) fn with_rows_marked(actual: &Field, declared: &Field) -> Field {
    let mut marked = actual.clone();
    if let DataType::Struct(structure) = &mut marked.data_type {
        marked.options.is_row = declared.data_type == DataType::Dynamic;
        for (own, declared) in structure.fields.iter_mut().zip(declared.children()) {
            *own = with_rows_marked(own, declared);
        }
    }
    marked
}

/// The `Row`s in `row` of which only some columns are `decoded`.
pub(super) fn pruned_rows(row: &Field, decoded: &Fields) -> Vec<(Path, Vec<Field>)> {
    let Fields::Some(parts) = decoded else { return Vec::new() };
    if row.options.is_row {
        return vec![(Path::new(), row.children().to_vec())];
    }
    let inside = |(index, (child, part)): (usize, (&Field, &Fields))| {
        let rows = pruned_rows(child, part).into_iter();
        rows.map(move |(path, columns)| ([vec![index], path].concat(), columns))
    };
    row.children().iter().zip(parts).enumerate().flat_map(inside).collect()
}
