//! A job for every operator, reader and writer. benches/driver/operators has them in SQL.
//!
//! A name such as `filter:strings` is the job `filter`, written another way than with closures.

mod actions;
mod aggregates;
mod files;
mod joins;
mod ordering;
mod rows;

use sparkrs::Result;
use sparkrs::prelude::*;
use sparkrs_benches::{Context, Order, Workload};

type Workloads = &'static [(&'static str, Workload)];

#[derive(Clone, Encoder)]
struct Sale {
    order_id: i64,
    customer_id: i64,
    amount: f64,
}

fn orders(context: &Context) -> Result<Dataset<Order>> {
    context.parquet("orders.parquet")
}

fn sales(context: &Context) -> Result<Dataset<Sale>> {
    context.parquet("orders.parquet")
}

fn untyped(context: &Context) -> Result<Dataset<Row>> {
    context.parquet("orders.parquet")
}

#[sparkrs::main]
fn main() -> Result<()> {
    let all = [
        files::WORKLOADS,
        rows::WORKLOADS,
        aggregates::WORKLOADS,
        joins::WORKLOADS,
        ordering::WORKLOADS,
        actions::WORKLOADS,
    ];
    sparkrs_benches::run_each(all.concat())
}
