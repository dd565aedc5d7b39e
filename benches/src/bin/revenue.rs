//! The revenue report, on each format and shape of input.

use sparkrs::Result;
use sparkrs::prelude::*;
use sparkrs_benches::{Answer, Context, Order, Workload};

fn revenue(orders: &Dataset<Order>) -> Result<Answer> {
    let floor = 1000.0;
    Answer::collect(&pipeline!(
        orders
            .filter(|o| o.status == "paid" && o.amount > floor)
            .group_by(|o| o.region)
            .agg(|region, o| row! { region, revenue: sum(o.amount), orders: count() })
            .sort_by(|r| desc(r.revenue))
    ))
}

fn from_csv(context: &Context, name: &str) -> Result<Answer> {
    revenue(&context.spark.read().csv(context.data.join(name))?)
}

const WORKLOADS: [(&str, Workload); 7] = [
    ("revenue-parquet", |c| revenue(&c.parquet("orders.parquet")?)),
    ("revenue-csv", |c| from_csv(c, "orders.csv")),
    ("revenue-json", |c| revenue(&c.spark.read().json(c.data.join("orders.jsonl"))?)),
    ("revenue-small", |c| from_csv(c, "orders-small.csv")),
    ("revenue-tenfold", |c| revenue(&c.parquet("orders-tenfold")?)),
    ("revenue-many-files", |c| revenue(&c.parquet("orders-many-files")?)),
    ("revenue-wide", |c| revenue(&c.parquet("orders-wide.parquet")?)),
];

#[sparkrs::main]
fn main() -> Result<()> {
    sparkrs_benches::run(WORKLOADS)
}
