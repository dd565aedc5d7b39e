//! Which columns of a row go into files, and which into the names of folders.

use serde::{Deserialize, Serialize};

use super::invalid;
use crate::column::{Block, Column};
use crate::error::{Error, ErrorKind, Result};
use crate::formats::{WriteFormat, parse_value, render_value};
use crate::schema::{DataType, Field, Schema};
use crate::tables::hive::Partition;
use crate::values::Timestamp;

/// A value that every row must have in a partition column.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Replaced {
    /// The column's name, with the value's own type.
    pub field: Field,
    pub value: Column,
}

/// A row's columns, divided.
pub(super) struct Shape {
    /// The columns of the files.
    pub stored: Schema,
    stored_at: Vec<usize>,
    /// The partition columns, outermost first, each with its position in the row.
    pub keys: Vec<(usize, Field)>,
}

/// The columns of `row`, unless two have one name.
pub(crate) fn distinct_columns(row: &Field) -> Result<Schema> {
    let schema = Schema::of_row(row);
    let mut names = std::collections::HashSet::new();
    match schema.fields().iter().find(|field| !names.insert(field.name.to_lowercase())) {
        None => Ok(schema.clone()),
        Some(field) => {
            let message = format!(
                "two columns are named {:?}, apart from case, and other engines could not tell them \
                 apart; rename one",
                field.name
            );
            Err(Error::new(ErrorKind::Schema, message))
        }
    }
}

impl Shape {
    /// Divides the columns of `row`, and fails if they cannot be written so.
    pub(super) fn new(
        row: &Field,
        partition_by: &[String],
        format: &dyn WriteFormat,
    ) -> Result<Self> {
        let schema = distinct_columns(row)?;
        let fields = schema.fields();
        let mut keys: Vec<(usize, Field)> = Vec::new();
        for name in partition_by {
            let refuse = |why: String| {
                Error::new(ErrorKind::Schema, format!("cannot partition by {name:?}: {why}"))
            };
            let Some(at) = fields.iter().position(|field| field.name == *name) else {
                let names = Vec::from_iter(fields.iter().map(|field| &field.name));
                return Err(refuse(format!("the columns are {names:?}")));
            };
            let data_type = &fields[at].data_type;
            if data_type.is_nested() || matches!(data_type, DataType::Binary | DataType::Serde) {
                return Err(refuse(format!(
                    "the name of a folder cannot hold a {data_type} value"
                )));
            }
            if name.is_empty() || keys.iter().any(|(earlier, _)| *earlier == at) {
                return Err(refuse("each partition column needs a name of its own".to_owned()));
            }
            keys.push((at, fields[at].clone()));
        }
        let stored_at = (0..fields.len()).filter(|at| keys.iter().all(|(key, _)| key != at));
        let stored_at: Vec<_> = stored_at.collect();
        if stored_at.is_empty() && !keys.is_empty() {
            return Err(invalid("cannot partition by every column: the files would have none"));
        }
        let stored = Schema::new(stored_at.iter().map(|&at| fields[at].clone()));
        format.check(&stored)?;
        Ok(Self { stored, stored_at, keys })
    }

    /// The files' columns of flat `rows`.
    pub(super) fn stored_part(&self, rows: &Block) -> Block {
        Column::structure(rows.len, self.stored_at.iter().map(|&at| rows.at(&[at])).collect())
    }

    /// The partitions of row `index` of flat `rows`.
    pub(super) fn partitions(&self, rows: &Block, index: usize) -> Result<Vec<Partition>> {
        let partition = |(at, field): &(usize, Field)| {
            let value = spell(&rows.children()[*at], index, field)?;
            Ok(Partition { column: field.name.clone(), value })
        };
        self.keys.iter().map(partition).collect()
    }

    /// `partition` with its value spelt as we would write it, if it is a value of its column.
    pub(super) fn respelt(&self, partition: Partition) -> Result<Partition> {
        match self.keys.iter().find(|(_, field)| field.name == partition.column) {
            Some((_, field)) => respelt(partition, field),
            None => Ok(partition),
        }
    }
}

/// A value as a folder has it. Other engines recognise a timestamp only in Spark's spelling.
fn spell(column: &Column, row: usize, field: &Field) -> Result<Option<String>> {
    match (column.values::<i64>(), &field.data_type, &field.options.format) {
        (Some(micros), DataType::Timestamp, None) if !column.is_null(row) => {
            Ok(Some(Timestamp::from_micros(micros[row]).to_string()))
        }
        _ => render_value(column, row, field),
    }
}

/// `partition` with its value spelt as we would write it in `field`.
pub(super) fn respelt(partition: Partition, field: &Field) -> Result<Partition> {
    let value = spell(&parse_value(partition.value.as_deref(), field)?, 0, field)?;
    Ok(Partition { value, ..partition })
}

impl Replaced {
    /// The partition, spelt as the column of `shape` spells it.
    pub(super) fn partition(&self, shape: Option<&Shape>) -> Result<Partition> {
        let mut keys = shape.iter().flat_map(|shape| &shape.keys).map(|(_, field)| field);
        let column = keys.find(|field| field.name == self.field.name).unwrap_or(&self.field);
        let spelling = if column.data_type == self.field.data_type { column } else { &self.field };
        let value = spell(&self.value, 0, spelling)?;
        let partition = respelt(Partition { column: column.name.clone(), value }, column);
        partition.map_err(|error| invalid(format!("`replace_partition`: {error}")))
    }
}
