//! Reading one value of a `Row`.

use std::any::{Any, TypeId};

use super::value::Value;
use super::{Row, check, convert};
use crate::column::{Column, Data, same_bytes};
use crate::encoder::{Encoder, Everything};
use crate::error::{Error, ErrorKind, Result};
use crate::formats::position_of;
use crate::schema::{DataType, Field, Fields, layout};
use crate::values::{Date, Timestamp};

/// A column's position from 0, or its name.
pub trait ColumnIndex {
    #[doc(hidden)]
    fn position(&self, row: &Row) -> Result<usize>;
}

impl ColumnIndex for usize {
    #[inline]
    fn position(&self, _: &Row) -> Result<usize> {
        Ok(*self)
    }
}

impl<T: AsRef<str> + ?Sized> ColumnIndex for &T {
    #[inline(always)]
    fn position(&self, row: &Row) -> Result<usize> {
        let name = self.as_ref();
        // A loop, as an iterator's search would not be inlined with a literal name.
        for (position, field) in row.stored_fields().iter().enumerate() {
            if same_bytes(field.name.as_bytes(), name.as_bytes()) {
                return Ok(position);
            }
        }
        row.position(name)
    }
}

enum Cell<'a> {
    Stored(&'a Column, usize, &'a Field),
    Added(&'a str, &'a dyn Value),
}

impl Row {
    /// The value at a position or with a name. It is converted as a file's would be: a number
    /// reads into any type that holds it exactly, and a null needs an `Option`.
    #[doc(alias = "getAs")]
    #[inline(always)]
    pub fn get<T: Encoder>(&self, column: impl ColumnIndex) -> Result<T> {
        let position = column.position(self)?;
        if let (Some((block, row)), []) = (&self.stored, &self.added[..])
            && let Some((column, field)) =
                block.children().get(position).zip(self.stored_fields().get(position))
            && let Some(value) = common(column, *row, &field.data_type)
        {
            return Ok(value);
        }
        self.get_any(position)
    }

    #[inline(never)]
    fn get_any<T: Encoder>(&self, position: usize) -> Result<T> {
        match self.cell(position)? {
            Cell::Stored(column, row, field) => match common(column, row, &field.data_type) {
                Some(value) => Ok(value),
                None => converted(&column.slice(row..row + 1), field),
            },
            Cell::Added(name, value) => match (value as &dyn Any).downcast_ref::<T>() {
                Some(value) => Ok(value.clone()),
                None => {
                    let column = value.column();
                    converted(
                        &column,
                        &layout::resolve(&value.described().named(name, name), &column),
                    )
                }
            },
        }
    }

    /// Whether the value at a position or with a name is null.
    #[doc(alias = "isNullAt")]
    pub fn is_null(&self, column: impl ColumnIndex) -> Result<bool> {
        Ok(match self.cell(column.position(self)?)? {
            Cell::Stored(column, row, _) => column.is_null(row),
            Cell::Added(_, value) => value.column().is_null(0),
        })
    }

    #[cold]
    fn position(&self, name: &str) -> Result<usize> {
        let stored = self.stored_fields().iter().map(|field| field.name.as_str());
        let names = || stored.clone().chain(self.appended().map(|(name, _)| &**name));
        if let Some(position) = names().position(|known| known == name) {
            return Ok(position);
        }
        let names: Vec<_> = names().collect();
        let missing = || {
            Error::new(ErrorKind::Schema, format!("no column {name:?}; the columns are {names:?}"))
        };
        position_of(name, &names)?.ok_or_else(missing)
    }

    #[inline]
    fn cell(&self, position: usize) -> Result<Cell<'_>> {
        let fields = self.stored_fields();
        let added = match (fields.get(position), &self.stored) {
            (Some(field), Some((block, row))) => {
                match self.added.iter().find(|(name, _)| **name == *field.name) {
                    None => return Ok(Cell::Stored(&block.children()[position], *row, field)),
                    replacement => replacement,
                }
            }
            _ => self.appended().nth(position - fields.len()),
        };
        added.map(|(name, value)| Cell::Added(name, &**value)).ok_or_else(|| {
            let message = format!(
                "no column at position {position}; the row has {}, counted from 0",
                self.len()
            );
            Error::new(ErrorKind::Schema, message)
        })
    }
}

/// The value, if it and `T` are of the usual types, which need no conversion that can fail.
#[inline(always)]
fn common<T: 'static>(column: &Column, row: usize, data_type: &DataType) -> Option<T> {
    fn cast<A: 'static, T: 'static>(value: A) -> Option<T> {
        (&mut Some(value) as &mut dyn Any).downcast_mut::<Option<T>>()?.take()
    }
    macro_rules! read {
        ($($type:ty: $($data:pat, $data_type:pat => $value:expr),+;)*) => {$(
            if [TypeId::of::<$type>(), TypeId::of::<Option<$type>>()].contains(&TypeId::of::<T>()) {
                let value: $type = match (&column.data, data_type) {
                    $(($data, $data_type) => $value,)+
                    _ => return None,
                };
                let value = (!column.is_null(row)).then_some(value);
                return if TypeId::of::<T>() == TypeId::of::<$type>() { cast(value?) } else { cast(value) };
            }
        )*};
    }
    read! {
        bool: Data::Bool(values), _ => values[row];
        i32: Data::I32(values), DataType::Integer => values[row];
        i64: Data::I64(values), DataType::Long => values[row], Data::I32(values), DataType::Integer => values[row].into();
        f64: Data::F64(values), _ => values[row], Data::I32(values), DataType::Integer => values[row].into();
        Date: Data::I32(days), DataType::Date => Date::from_days(days[row]);
        Timestamp: Data::I64(micros), DataType::Timestamp => Timestamp::from_micros(micros[row]);
        String: Data::Strings(texts), DataType::String => texts.get_text(row)?.to_owned();
    }
    None
}

/// The only value of `column`, whose type is `field`, as a `T`.
fn converted<T: Encoder>(column: &Column, field: &Field) -> Result<T> {
    let wanted = T::field();
    check(field, &wanted)?;
    let column = convert(column, field, &wanted, &Fields::All)?;
    crate::stage::catching(|| Ok(T::read::<Everything>(&T::reader(&column), 0)))
}
