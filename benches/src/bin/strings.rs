//! The revenue report, written with column strings.

use sparkrs::Result;
use sparkrs::prelude::*;
use sparkrs_benches::{Answer, Context, Order, Workload};

fn revenue(context: &Context) -> Result<Answer> {
    Answer::collect(&pipeline!(
        context
            .parquet::<Order>("orders.parquet")?
            .filter("status = 'paid' AND amount > 1000")
            .group_by("region")
            .agg("sum(amount) AS revenue", "count(*) AS orders")
            .sort_by("revenue DESC")
    ))
}

const WORKLOADS: [(&str, Workload); 1] = [("revenue-strings", revenue)];

#[sparkrs::main]
fn main() -> Result<()> {
    sparkrs_benches::run(WORKLOADS)
}
