//! Sums large orders by region, from Parquet files on S3. It first writes sample orders there,
//! unless the table exists.
//!
//! ```sh
//! scripts/servers start && . target/servers/env
//! cargo run --release --features s3 --example s3_orders -- s3://lake/orders/
//! ```

use sparkrs::prelude::*;

const REGIONS: [&str; 3] = ["north", "south", "west"];

#[derive(Debug, Clone, Encoder)]
struct Order {
    order_id: i64,
    region: String,
    status: String,
    amount: f64,
}

#[sparkrs::main]
fn main() -> Result<(), Box<dyn std::error::Error>> {
    let table = std::env::args().nth(1).ok_or("give a table, such as s3://lake/orders/")?;
    let spark = Session::builder().app_name("s3_orders").get_or_create()?;

    let sample = pipeline!(spark.range(0..6000).map(|order_id| Order {
        order_id,
        region: REGIONS[order_id as usize % REGIONS.len()].to_owned(),
        status: "paid".to_owned(),
        amount: (order_id / 3) as f64,
    }));
    sample.write().mode(SaveMode::Ignore).parquet(&table)?;

    let orders = spark.read().parquet::<Order>(&table)?;
    let report = pipeline!(
        orders
            .filter(|o| o.amount > 1000.0)
            .group_by(|o| o.region)
            .agg(|region, o| row! { region, revenue: sum(o.amount) })
            .sort_by(|r| r.region)
    );
    report.explain();
    Ok(report.show()?)
}
