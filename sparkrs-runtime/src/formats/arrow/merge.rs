//! One set of columns for files whose columns differ.

use super::numbers::Exact;
use super::types::type_name;
use crate::error::{Error, ErrorKind, Result};
use crate::formats::position_of;
use crate::schema::{DataType, Field};

/// Columns that hold the values of both `earlier` and `later` ones. A column that only one side
/// has is nullable.
pub(crate) fn merge(earlier: Vec<Field>, later: Vec<Field>) -> Result<Vec<Field>> {
    if earlier == later {
        return Ok(earlier);
    }
    let names: Vec<_> = later.iter().map(|field| field.name.clone()).collect();
    let mut later: Vec<_> = later.into_iter().map(Some).collect();
    let mut merged = Vec::new();
    for field in earlier {
        merged.push(match position_of(&field.name, &names)?.and_then(|at| later[at].take()) {
            Some(other) => merge_field(field, other)?,
            None => field.nullable(),
        });
    }
    merged.extend(later.into_iter().flatten().map(Field::nullable));
    Ok(merged)
}

fn merge_field(earlier: Field, later: Field) -> Result<Field> {
    use DataType::{Array, Binary, Date, Double, Float, Map, String, Struct, Timestamp};
    let part = |earlier: Box<Field>, later: Box<Field>| merge_field(*earlier, *later).map(Box::new);
    let is_number =
        |data_type| matches!(data_type, &Float | &Double) || Exact::of(data_type).is_some();
    let numbers = is_number(&earlier.data_type) && is_number(&later.data_type);
    let data_type = match (earlier.data_type, later.data_type) {
        (one, other) if one == other => one,
        (Array(one, kind), Array(other, _)) => Array(part(one, other)?, kind),
        (Map(key, value), Map(other_key, other)) => Map(part(key, other_key)?, part(value, other)?),
        (Struct(one), Struct(other)) => DataType::structure(merge(one.fields, other.fields)?),
        (String, Binary) | (Binary, String) => Binary,
        (Date, Timestamp) | (Timestamp, Date) => Timestamp,
        (one, other) if numbers => super::numbers::holding(one, other),
        (one, other) => {
            let message = format!(
                "the column `{}` has the type {} here and {} in an earlier file",
                earlier.name,
                type_name(&other),
                type_name(&one)
            );
            return Err(Error::new(ErrorKind::Schema, message));
        }
    };
    Ok(Field { data_type, nullable: earlier.nullable || later.nullable, ..earlier })
}
