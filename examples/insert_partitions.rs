//! Inserts rows into PostgreSQL in batches, over one connection for each partition.
//!
//! ```sh
//! scripts/servers start && . target/servers/env
//! cargo run --release --features postgres --example insert_partitions
//! ```

use sparkrs::postgres::{Client, NoTls};
use sparkrs::prelude::*;

const BATCH_ROWS: usize = 100;

#[derive(Debug, Clone, Encoder)]
struct Product {
    name: String,
    amount: i32,
}

#[sparkrs::main]
fn main() -> Result<(), Box<dyn std::error::Error>> {
    let url = std::env::var("DATABASE_URL").map_err(|_| "set DATABASE_URL to a PostgreSQL URL")?;
    let spark = Session::builder().app_name("insert_partitions").get_or_create()?;
    let products = (1..=1000).map(|amount| Product { name: format!("Product{amount}"), amount });
    let products = spark.parallelize(products, 4);

    Client::connect(&url, NoTls)?.batch_execute(
        "CREATE TABLE IF NOT EXISTS sparkrs_example_products
         (name text PRIMARY KEY, amount int NOT NULL, connection int NOT NULL)",
    )?;

    // A connection cannot be sent to a task, so each task opens its own. A task that is retried
    // inserts its rows again, which `ON CONFLICT` makes harmless.
    pipeline!(products.try_foreach_partition(|mut rows| {
        let mut client = Client::connect(&url, NoTls)?;
        let insert = client.prepare(
            "INSERT INTO sparkrs_example_products
             SELECT *, pg_backend_pid() FROM unnest($1::text[], $2::int[]) ON CONFLICT DO NOTHING",
        )?;
        loop {
            let batch = rows.by_ref().take(BATCH_ROWS).map(|row| (row.name, row.amount));
            let (names, amounts): (Vec<_>, Vec<_>) = batch.unzip();
            if names.is_empty() {
                return Ok(());
            }
            client.execute(&insert, &[&names, &amounts])?;
        }
    }))?;

    let query = "SELECT count(*), count(DISTINCT connection) FROM sparkrs_example_products";
    let row = Client::connect(&url, NoTls)?.query_one(query, &[])?;
    println!("{} rows over {} connections", row.get::<_, i64>(0), row.get::<_, i64>(1));
    Ok(())
}
