//! Each customer's three largest orders, summed by their place.

use sparkrs::Result;
use sparkrs::prelude::*;
use sparkrs_benches::{Answer, Context, Order, Workload};

fn largest_orders(context: &Context, file: &str) -> Result<Answer> {
    Answer::collect(&pipeline!(
        context
            .parquet::<Order>(file)?
            .group_by(|o| o.customer_id)
            .order_by(|o| desc(o.amount))
            .window(|o| row! { place: row_number(), amount: o.amount })
            .filter(|o| o.place <= 3)
            .group_by(|o| o.place)
            .agg(|place, o| row! { place, orders: count(), amount: sum(o.amount) })
            .sort_by(|r| r.place)
    ))
}

const WORKLOADS: [(&str, Workload); 2] = [
    ("window", |c| largest_orders(c, "orders.parquet")),
    ("window-skewed", |c| largest_orders(c, "orders-skewed.parquet")),
];

#[sparkrs::main]
fn main() -> Result<()> {
    sparkrs_benches::run(WORKLOADS)
}
