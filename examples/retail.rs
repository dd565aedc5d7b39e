//! Revenue by country, exact to the penny, from CSV files of Daqing Chen's Online Retail data
//! (UCI Machine Learning Repository, CC BY 4.0), as "Spark: The Definitive Guide" has them by day.
//!
//! `cargo run --release --example retail SALES OUTPUT`

use sparkrs::prelude::*;

#[derive(Debug, Clone, Encoder)]
struct Sale {
    invoice_no: String,
    description: Option<String>,
    quantity: i64,
    invoice_date: Timestamp,
    unit_price: Decimal<10, 2>,
    customer_id: Option<i32>,
    country: String,
}

#[derive(Debug, Clone, Encoder)]
struct Revenue {
    country: String,
    revenue: Decimal<18, 2>,
    sales: u64,
}

#[sparkrs::main]
fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [_, sales, output] = <[String; 3]>::try_from(Vec::from_iter(std::env::args()))
        .map_err(|_| "usage: retail SALES OUTPUT")?;
    let spark = Session::builder().app_name("retail").get_or_create()?;
    let sales = spark.read().csv::<Sale>(&sales)?;

    let report = pipeline!(
        sales
            .filter(|s| s.quantity > 0)
            .group_by(|s| s.country)
            .agg(|country, s| Revenue {
                country,
                revenue: sum(s.unit_price * s.quantity).round(),
                sales: count(),
            })
            .sort_by(|r| desc(r.revenue))
    );

    report.show()?;
    Ok(report.write().mode(SaveMode::Overwrite).parquet(&output)?)
}
