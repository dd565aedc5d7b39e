//! The table that is written: its lock, its columns, and the one transaction that changes it.

use postgres::{Client, Transaction};

use super::connection::Database;
use super::encode::sql_types;
use super::names::{self, TableName, quoted};
use crate::error::{Error, ErrorKind, Result};
use crate::formats::position_of;
use crate::schema::{DataType, Schema};

/// The only writer of a table. Dropping it removes the staging table, and frees the lock.
pub(super) struct Target<'a> {
    database: &'a Database,
    client: Client,
    /// The table's full name, quoted.
    pub name: String,
    /// The full name of the table that tasks load.
    pub staging: String,
    /// The table's id, if it exists.
    pub oid: Option<u32>,
    key: i64,
}

/// A column of the table.
pub(super) struct TargetColumn {
    pub name: String,
    /// Its type with and without its length or scale.
    declared: String,
    bare: String,
    pub is_generated: bool,
}

/// Where a staged column goes.
struct Transfer {
    column: String,
    value: String,
    /// A condition that holds where the value would change on the way, and what to say then.
    loss: Option<(String, String)>,
}

const FIND: &str = "SELECT to_regclass($1)::oid, coalesce((SELECT nspname FROM pg_class JOIN \
    pg_namespace n ON n.oid = relnamespace WHERE pg_class.oid = to_regclass($1))::text, $2, \
    current_schema()::text, 'public')";

const COLUMNS: &str = "SELECT attname::text, format_type(atttypid, atttypmod), \
    format_type(atttypid, -1), attgenerated <> '' FROM pg_attribute \
    WHERE attrelid = to_regclass($1) AND attnum > 0 AND NOT attisdropped ORDER BY attnum";

impl<'a> Target<'a> {
    /// Locks `table`, and removes what a killed writer left.
    pub(super) fn lock(database: &'a Database, table: &TableName) -> Result<Self> {
        let (mut client, failed) = (database.connect()?, database.failed());
        let schema: String =
            client.query_one(FIND, &[&table.sql(), &table.schema]).map_err(&failed)?.get(1);
        let name = format!("{}.{}", quoted(&schema), quoted(&table.name));
        let lock = "SELECT key, pg_try_advisory_lock(key) FROM hashtextextended('sparkrs ' || $1, 0) AS key";
        let lock = client.query_one(lock, &[&name]).map_err(&failed)?;
        if !lock.get::<_, bool>(1) {
            let message = format!("another job is writing {name}; try again when it ends");
            return Err(Error::new(ErrorKind::Locked, message).at(database));
        }
        let key: i64 = lock.get(0);
        let staging = format!("{}._sparkrs_staging_{key:016x}", quoted(&schema));
        let oid = client.query_one(FIND, &[&name, &schema]).map_err(&failed)?.get(0);
        client.batch_execute(&format!("DROP TABLE IF EXISTS {staging}")).map_err(&failed)?;
        Ok(Self { database, client, name, staging, oid, key })
    }

    pub(super) fn columns(&mut self) -> Result<Vec<TargetColumn>> {
        let rows = self.client.query(COLUMNS, &[&self.name]).map_err(self.database.failed())?;
        let column = |row: &postgres::Row| TargetColumn {
            name: row.get(0),
            declared: row.get(1),
            bare: row.get(2),
            is_generated: row.get(3),
        };
        Ok(rows.iter().map(column).collect())
    }

    /// Makes the staging table for rows of `schema`, unless the table cannot take them.
    pub(super) fn prepare(&mut self, schema: &Schema) -> Result<()> {
        let mut columns = vec!["attempt int8".to_owned()];
        for (index, field) in schema.fields().iter().enumerate() {
            columns.push(format!("c{index} {}", sql_types(field)?.0));
        }
        self.transfers(schema)?;
        let create = format!("CREATE UNLOGGED TABLE {} ({})", self.staging, columns.join(", "));
        self.client.batch_execute(&create).map_err(self.database.failed())
    }

    fn transfers(&mut self, schema: &Schema) -> Result<Vec<Transfer>> {
        let columns = self.columns()?;
        let names: Vec<_> = columns.iter().map(|column| column.name.as_str()).collect();
        let mut transfers = Vec::new();
        for (index, field) in schema.fields().iter().enumerate() {
            let (sent, own) = sql_types(field)?;
            if self.oid.is_none() {
                names::check(&field.name)?;
                transfers.push(Transfer {
                    column: quoted(&field.name),
                    value: format!("c{index}::{own}"),
                    loss: None,
                });
                continue;
            }
            let Some(at) = position_of(&field.name, &names)? else {
                let message = format!(
                    "{} has no column for `{}`; its columns are {names:?}",
                    self.name, field.name
                );
                return Err(Error::new(ErrorKind::Schema, message).at(self.database));
            };
            let TargetColumn { name, declared, bare, .. } = &columns[at];
            // The server keeps only 15 digits when it casts a float straight to a decimal.
            let by_text =
                matches!(field.data_type, DataType::Float | DataType::Double) && bare == "numeric";
            let staged = if by_text { format!("c{index}::text") } else { format!("c{index}") };
            // Text that is too long fails the insert, and any number may be rounded to a float.
            let is_safe = sent.starts_with("text")
                || bare.starts_with("real")
                || bare.starts_with("double")
                || bare == "text";
            let loss = (!is_safe).then(|| {
                (
                    format!("{staged}::{declared}::{sent} <> c{index}"),
                    format!("column {name:?}, of type {declared}"),
                )
            });
            transfers.push(Transfer {
                column: quoted(name),
                value: format!("{staged}::{bare}"),
                loss,
            });
        }
        Ok(transfers)
    }

    /// Adds the `rows` rows that these `attempts` staged, in place of the old ones if `replace`.
    pub(super) fn publish(
        &mut self,
        schema: &Schema,
        attempts: &[i64],
        rows: u64,
        replace: bool,
    ) -> Result<()> {
        let transfers = self.transfers(schema)?;
        let (name, failed) = (&self.name, self.database.failed());
        let staged = format!("{} WHERE attempt = ANY($1)", self.staging);
        let mut transaction = self.client.transaction().map_err(&failed)?;
        if let Some(message) =
            first_loss(&mut transaction, &transfers, &staged, attempts).map_err(&failed)?
        {
            return Err(Error::new(ErrorKind::BadRow, message).at(self.database));
        }
        let count = transaction
            .query_one(&format!("SELECT count(*) FROM {staged}"), &[&attempts])
            .map_err(&failed)?;
        if count.get::<_, i64>(0) as u64 != rows {
            return Err(Error::new(
                ErrorKind::Io,
                "the staging table lost rows, so nothing was written",
            )
            .at(self.database));
        }
        if self.oid.is_none() {
            let mut columns = Vec::new();
            for field in schema.fields() {
                let required = if field.nullable { "" } else { " NOT NULL" };
                columns.push(format!("{} {}{required}", quoted(&field.name), sql_types(field)?.1));
            }
            transaction
                .batch_execute(&format!("CREATE TABLE {name} ({})", columns.join(", ")))
                .map_err(&failed)?;
        } else if replace {
            // After TRUNCATE, a reader whose snapshot is older would see no rows at all.
            transaction.batch_execute(&format!("DELETE FROM {name}")).map_err(&failed)?;
        }
        let columns = Vec::from_iter(transfers.iter().map(|transfer| &*transfer.column)).join(", ");
        let values = Vec::from_iter(transfers.iter().map(|transfer| &*transfer.value)).join(", ");
        let insert = format!("INSERT INTO {name} ({columns}) SELECT {values} FROM {staged}");
        transaction.execute(&insert, &[&attempts]).map_err(&failed)?;
        transaction.commit().map_err(&failed)
    }
}

/// What to say of the first staged value that its column would round or cut.
fn first_loss(
    transaction: &mut Transaction<'_>,
    transfers: &[Transfer],
    staged: &str,
    attempts: &[i64],
) -> Result<Option<String>, postgres::Error> {
    let checks = transfers
        .iter()
        .enumerate()
        .filter_map(|(index, transfer)| Some((index, transfer.loss.as_ref()?)));
    let cases = checks.map(|(index, (changes, _))| {
        format!(" WHEN {changes} THEN ARRAY['{index}', c{index}::text]")
    });
    let cases = String::from_iter(cases);
    if cases.is_empty() {
        return Ok(None);
    }
    let query = format!(
        "SELECT loss[1]::int, loss[2] FROM (SELECT CASE{cases} END AS loss FROM {staged}) AS rows WHERE loss IS NOT NULL LIMIT 1"
    );
    Ok(transaction.query_opt(&query, &[&attempts])?.and_then(|row| {
        let (_, place) = transfers[row.get::<_, i32>(0) as usize].loss.as_ref()?;
        Some(format!("{} does not fit the {place}, exactly; round it first", row.get::<_, &str>(1)))
    }))
}

impl Drop for Target<'_> {
    fn drop(&mut self) {
        // Closing the connection frees the lock too, but only some time later.
        let clear = format!(
            "DROP TABLE IF EXISTS {}; SELECT pg_advisory_unlock('{}'::int8)",
            self.staging, self.key
        );
        if let Err(error) = self.client.batch_execute(&clear) {
            tracing::warn!(%error, "the next write to this table will remove its staging table");
        }
    }
}
