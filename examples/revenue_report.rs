//! The nightly revenue report: read orders, filter, group, sum, write.
//!
//! `cargo run --release --example revenue_report [ORDERS [OUTPUT]]`
//!
//! `ORDERS` is a Parquet or CSV file, folder or glob. Without it, the job makes its own orders.
//! The report is written to `OUTPUT`, or else to `revenue/`.

use std::path::Path;

use sparkrs::prelude::*;

#[derive(Debug, Clone, Encoder)]
struct Order {
    order_id: i64,
    region: String,
    status: String,
    amount: f64,
    #[encoder(default)]
    note: Option<String>,
}

#[derive(Debug, Clone, Encoder)]
struct Revenue {
    region: String,
    revenue: f64,
    orders: u64,
}

#[sparkrs::main]
fn main() -> sparkrs::Result<()> {
    let spark = Session::builder().app_name("revenue").get_or_create()?;
    let mut arguments = std::env::args().skip(1);
    let samples = tempfile::tempdir()?;
    let orders = match arguments.next() {
        Some(path) if holds_csv(&path) => spark.read().csv::<Order>(&path)?,
        Some(path) => spark.read().parquet::<Order>(&path)?,
        None => sample_orders(&spark, &samples.path().join("orders"))?,
    };
    let floor = 1000.0;

    let report: Dataset<Revenue> = pipeline!(
        orders
            .filter(|o| o.status == "paid" && o.amount > floor)
            .group_by(|o| o.region)
            .agg(|region, o| Revenue { region, revenue: sum(o.amount), orders: count() })
            .sort_by(|r| desc(r.revenue))
    );

    report.show()?;
    let output = arguments.next().unwrap_or_else(|| "revenue/".to_owned());
    report.write().mode(SaveMode::Overwrite).parquet(&output)?;
    println!("Wrote {} rows to {output}", spark.last_job().rows_written);
    Ok(())
}

/// Whether `path`, or a file in it, is named as CSV files are.
fn holds_csv(path: &str) -> bool {
    let named = |path: &Path| {
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        name.contains(".csv") || name.contains(".tsv")
    };
    let mut entries = std::fs::read_dir(path).into_iter().flatten().flatten();
    named(Path::new(path)) || entries.any(|entry| holds_csv(&entry.path().to_string_lossy()))
}

/// Writes 100,000 made-up orders to `table`, and reads them.
fn sample_orders(spark: &Session, table: &Path) -> sparkrs::Result<Dataset<Order>> {
    const REGIONS: [&str; 5] = ["Africa", "Americas", "Asia", "Europe", "Oceania"];
    const STATUSES: [&str; 4] = ["paid", "paid", "paid", "refunded"];
    let orders = pipeline!(spark.range(0..100_000).map(|order_id| {
        let mixed = (order_id as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32;
        Order {
            order_id,
            region: REGIONS[(mixed % 35).isqrt() as usize % REGIONS.len()].to_owned(),
            status: STATUSES[(mixed >> 8) as usize % STATUSES.len()].to_owned(),
            amount: ((mixed >> 12) % 8000) as f64 / 4.0,
            note: (order_id % 50 == 0).then(|| "gift".to_owned()),
        }
    }));
    orders.write().parquet(table)?;
    spark.read().parquet(table)
}
