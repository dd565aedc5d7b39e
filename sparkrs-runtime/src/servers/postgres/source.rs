//! A table or a query as the planner sees it: its columns, its splits and the tests it can run.

use std::ops::Bound;
use std::sync::{Arc, Mutex};

use postgres::Client;
use postgres::types::{Kind, Type};

use super::connection::Database;
use super::decode::{Matched, is_binary};
use super::names::{quoted, relation, text_literal};
use super::scan::Scan;
use crate::dataset::Rows;
use crate::error::{Error, ErrorKind, Result};
use crate::formats::{BadRows, missing_column, parse_value, position_of};
use crate::plan::{Logical, Node, Planned, Route};
use crate::predicate::{Scalar, Test, Tests};
use crate::schema::{ArrayKind, DataType, Field, Fields, Schema, StructType, layout};
use crate::session::{Job, Session};
use crate::ship::part;
use crate::stage::{Operator, Pipeline, Site};
use crate::values::text::{escaped, write_date, write_timestamp};

const DAY_MICROS: i128 = 86_400_000_000;

/// The days from the year 1 to 9999, which the server spells as we do.
const PLAIN_DAYS: std::ops::RangeInclusive<i128> = -719_162..=2_932_896;

pub(super) struct PostgresSource {
    pub(super) database: Database,
    /// The tables that the query's columns come from.
    pub(super) tables: Vec<u32>,
    /// What follows `FROM`.
    relation: String,
    row: Field,
    dynamic: Option<StructType>,
    /// One for each flat column; `None` if the database lacks it.
    columns: Vec<Option<(Matched, DataType)>>,
    /// The column whose values are cut into ranges.
    split: Option<(String, DataType)>,
    bad_rows: BadRows,
}

/// The type that a `Row` gives a column of the server's type `of`.
fn natural(of: &Type, modifier: i32) -> DataType {
    let (precision, scale) = ((modifier - 4) >> 16, (modifier - 4) & 0xffff);
    match (of, of.kind()) {
        (_, Kind::Domain(base)) => natural(base, modifier),
        (_, Kind::Array(item)) => DataType::Array(
            Box::new(Field::value(natural(item, modifier)).nullable()),
            ArrayKind::List,
        ),
        (&Type::BOOL, _) => DataType::Boolean,
        (&Type::INT2, _) => DataType::Short,
        (&Type::INT4, _) => DataType::Integer,
        (&Type::INT8, _) => DataType::Long,
        (&Type::FLOAT4, _) => DataType::Float,
        (&Type::FLOAT8, _) => DataType::Double,
        (&Type::NUMERIC, _) if (1..=38).contains(&precision) && scale <= precision => {
            DataType::Decimal { precision: precision as u8, scale: scale as u8 }
        }
        (&Type::NUMERIC, _) => DataType::Dec,
        (&Type::BYTEA, _) => DataType::Binary,
        (&Type::DATE, _) => DataType::Date,
        (&Type::TIMESTAMP | &Type::TIMESTAMPTZ, _) => DataType::Timestamp,
        _ => DataType::String,
    }
}

fn is_integer(data_type: &DataType) -> bool {
    use DataType::*;
    matches!(
        data_type,
        Byte | Short
            | Integer
            | Long
            | UnsignedByte
            | UnsignedShort
            | UnsignedInteger
            | UnsignedLong
    )
}

/// Whether some value of type `found` could be read into `field`.
fn may_fit(found: &DataType, field: &Field) -> bool {
    match (found, &field.data_type) {
        (DataType::Array(found, _), DataType::Array(item, _)) => {
            !item.data_type.is_nested() && may_fit(&found.data_type, item)
        }
        (_, wanted) => !wanted.is_nested() && is_binary(field) == (*found == DataType::Binary),
    }
}

/// `value`, as a column of type `of` stores it, as a literal.
fn literal(value: i128, of: &DataType) -> Option<String> {
    let mut text = Vec::new();
    match of {
        DataType::Date if PLAIN_DAYS.contains(&value) => write_date(value as i32, &mut text),
        DataType::Timestamp if PLAIN_DAYS.contains(&value.div_euclid(DAY_MICROS)) => {
            write_timestamp(value as i64, &mut text)
        }
        _ => return is_integer(of).then(|| value.to_string()),
    }
    text_literal(&text)
}

/// The rows of `source`, a table or a query, as rows of type `row`.
pub(crate) fn read(
    (session, site): (&Session, Site),
    (url, source): (&str, &str),
    mut row: Field,
    split_on: Option<&(String, usize)>,
    bad_rows: BadRows,
) -> Result<Rows> {
    let (database, relation) = (Database::new(url)?, relation(source)?);
    let mut client = database.connect()?;
    let described =
        client.prepare(&format!("SELECT * FROM {relation}")).map_err(database.failed())?;
    let names: Vec<_> = described.columns().iter().map(|column| column.name()).collect();
    let types =
        described.columns().iter().map(|column| natural(column.type_(), column.type_modifier()));
    let types: Vec<_> = types.collect();
    let mut dynamic = None;
    if row.data_type == DataType::Dynamic {
        let fields =
            names.iter().zip(&types).map(|(name, of)| Field::new(*name, of.clone()).nullable());
        row = Field::structure(fields.collect());
        dynamic = Some(StructType { fields: row.children().to_vec(), opaque: false });
    }

    let find = |name: &str| {
        position_of(name, &names)?.ok_or_else(|| missing_column(name, &names).at(&database))
    };
    let mut columns = Vec::new();
    for field in Schema::of_row(&row).fields() {
        let at = match find(&field.name) {
            Err(_)
                if field.options.default.is_some()
                    && position_of(&field.name, &names)?.is_none() =>
            {
                columns.push(None);
                continue;
            }
            // A row that is one value takes the only column, whatever its name.
            Err(_) if row.children().is_empty() && names.len() == 1 => 0,
            found => found?,
        };
        if !may_fit(&types[at], field) {
            let (name, found) = (names[at], described.columns()[at].type_());
            let message = format!(
                "column `{name}`: cannot read {found} as {}; cast it in a query",
                field.data_type
            );
            return Err(Error::new(ErrorKind::Schema, message).at(&database));
        }
        let mut field = field.clone();
        field.options.format.take_if(|_| types[at] != DataType::String);
        columns.push(Some((Matched { name: names[at].to_owned(), field }, types[at].clone())));
    }

    let mut split = None;
    if let Some((column, partitions)) = split_on {
        let at = find(column)?;
        if *partitions == 0 || literal(0, &types[at]).is_none() {
            let message = "`split_on` takes a column of integers, dates or timestamps, and at least 1 partition";
            return Err(Error::new(ErrorKind::InvalidArgument, message));
        }
        split = Some((names[at].to_owned(), types[at].clone()));
    }
    let tables = described.columns().iter().filter_map(|column| column.table_oid()).collect();
    let source = PostgresSource {
        database,
        tables,
        relation,
        row: row.clone(),
        dynamic,
        columns,
        split,
        bad_rows,
    };
    let partitions = split_on.map_or(1, |(_, partitions)| *partitions);
    Ok(Rows::new(session, Node::new(site, source, Vec::new(), row, partitions)))
}

impl PostgresSource {
    /// A condition that every row which passes `test` meets.
    fn condition(&self, test: &Test) -> Option<String> {
        // Other policies count the bad rows among those that a test drops.
        let range =
            test.range.as_ref().filter(|range| !range.negated && self.bad_rows == BadRows::Fail)?;
        let [at] = layout::flat_path(test.inputs.first()?, &self.row)?[..] else { return None };
        let (Matched { name, field }, found) = self.columns[at].as_ref()?;
        let name = quoted(name);
        let alike = field.data_type == *found && !field.options.uuid
            || is_integer(&field.data_type) && is_integer(found);
        let condition = match (&range.low, &range.high) {
            _ if !alike => return None,
            // The server orders text in its own way, but agrees on what is equal.
            (Bound::Included(Scalar::Bytes(low)), Bound::Included(Scalar::Bytes(high)))
                if low == high && *found == DataType::String =>
            {
                format!("{name}::text = {}", text_literal(low)?)
            }
            (low, high) => {
                let side = |bound: &Bound<Scalar>, operator: &str| match bound {
                    Bound::Included(Scalar::Int(value)) => {
                        Some(format!("{name} {operator}= {}", literal(*value, found)?))
                    }
                    Bound::Excluded(Scalar::Int(value)) => {
                        Some(format!("{name} {operator} {}", literal(*value, found)?))
                    }
                    _ => None,
                };
                side(low, ">")
                    .into_iter()
                    .chain(side(high, "<"))
                    .reduce(|low, high| format!("{low} AND {high}"))?
            }
        };
        Some(if range.null { format!("({condition} OR {name} IS NULL)") } else { condition })
    }

    /// Conditions that share out all rows, also those with a null, among `count` partitions.
    fn ranges(
        &self,
        client: &mut Client,
        (column, of): &(String, DataType),
        count: usize,
    ) -> Result<Vec<String>> {
        let name = quoted(column);
        // Infinite times go to the first and the last partition.
        let finite = if is_integer(of) { "true".to_owned() } else { format!("isfinite({name})") };
        let query = format!(
            "SELECT min({name})::text, max({name})::text FROM {} WHERE {finite}",
            self.relation
        );
        let ends = client.query_one(&query, &[]).map_err(self.database.failed())?;
        let end = |at| {
            let value = parse_value(ends.get(at), &Field::new(column, of.clone())).ok()?;
            value
                .values::<i32>()
                .map(|value| i128::from(value[0]))
                .or(value.values::<i64>().map(|value| value[0].into()))
        };
        let (low, high) = end(0).zip(end(1)).unwrap_or_default();
        let cut =
            |index: usize| literal(low + (high - low + 1) * index as i128 / count as i128, of);
        let mut ranges = vec!["false".to_owned(); count];
        let Some(cuts) = (1..count).map(cut).collect::<Option<Vec<_>>>() else {
            ranges[0] = "true".to_owned();
            return Ok(ranges);
        };
        for (index, range) in ranges.iter_mut().enumerate() {
            *range = match (index.checked_sub(1).map(|before| &cuts[before]), cuts.get(index)) {
                (None, None) => "true".to_owned(),
                (None, Some(high)) => format!("({name} < {high} OR {name} IS NULL)"),
                (Some(low), Some(high)) => format!("{name} >= {low} AND {name} < {high}"),
                (Some(low), None) => format!("{name} >= {low}"),
            };
        }
        Ok(ranges)
    }

    fn read_fields(&self, planned: &Planned) -> Fields {
        match self.bad_rows {
            BadRows::Fail => planned.needed.union(&Tests::inputs(&planned.tests)),
            _ => Fields::All,
        }
    }
}

impl Logical for PostgresSource {
    fn needs(&self, _: &Fields) -> Vec<Fields> {
        Vec::new()
    }

    fn lower(&self, planned: &Planned, _: Vec<Pipeline>, _: &mut Job<'_>) -> Result<Pipeline> {
        let conditions = planned.tests.iter().filter_map(|test| self.condition(test));
        let filter = conditions
            .reduce(|all, one| format!("{all} AND {one}"))
            .unwrap_or_else(|| "true".to_owned());
        let (partitions, failed) = (planned.node.partitions, self.database.failed());
        let (mut ranges, mut snapshot, mut exporter) = (vec!["true".to_owned()], None, None);
        if let Some(split) = &self.split {
            let client = exporter.insert(self.database.connect()?);
            let begin = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET LOCAL idle_in_transaction_session_timeout = 0";
            client.batch_execute(begin).map_err(&failed)?;
            snapshot =
                client.query_one("SELECT pg_export_snapshot()", &[]).map_err(&failed)?.get(0);
            // The ranges ignore the filter, since closures can see which partition a row is in.
            ranges = self.ranges(client, split, partitions)?;
        }
        let flat = layout::flat_fields(&self.read_fields(planned), &self.row);
        let columns =
            self.columns.iter().map(|column| column.as_ref().map(|(matched, _)| matched.clone()));
        let scan = Scan {
            database: self.database.clone(),
            sources: ranges
                .iter()
                .map(|range| format!("{} WHERE {filter} AND {range}", self.relation))
                .collect(),
            snapshot,
            columns: columns.collect(),
            read: flat,
            row: self.row.clone(),
            dynamic: self.dynamic.clone(),
            tests: planned.tests.clone(),
            needed: planned.needed.clone(),
            bad_rows: self.bad_rows.clone(),
        };
        // The snapshot lasts as long as the transaction that exported it.
        Ok(Pipeline::holding(
            part!(scan => dyn Operator),
            Vec::new(),
            partitions,
            Arc::new(Mutex::new(exporter)),
        ))
    }

    fn route(&self, _: &Test) -> Route {
        Route::Absorb
    }

    fn details(&self, planned: &Planned) -> Vec<String> {
        let names = self.read_fields(planned).names(&self.row);
        let columns = format!(
            "columns: {} ({} of {})",
            escaped(&names.join(", ")),
            names.len(),
            self.columns.len()
        );
        let sent = planned.tests.iter().filter(|test| self.condition(test).is_some());
        let sent = sent.map(|test| format!("in the server: {}", test.text));
        [format!("from: {}", self.database), columns].into_iter().chain(sent).collect()
    }
}
