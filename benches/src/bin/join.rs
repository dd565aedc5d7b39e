//! Joins with two million customers.

use sparkrs::Result;
use sparkrs::prelude::*;
use sparkrs_benches::{Answer, Context, Customer, Order, Workload};

#[derive(Clone, Encoder)]
struct Click {
    customer_id: i64,
    seconds: i32,
}

fn revenue_by_segment(context: &Context) -> Result<Answer> {
    let customers = context.parquet::<Customer>("customers.parquet")?;
    Answer::collect(&pipeline!(
        context
            .parquet::<Order>("orders.parquet")?
            .filter(|o| o.status == "paid")
            .join(&customers, |o| o.customer_id, |c| c.id)
            .group_by(|(_, c)| c.segment)
            .agg(|segment, (o, _)| row! { segment, revenue: sum(o.amount) })
            .sort_by(|r| r.segment)
    ))
}

fn clicks_by_segment(context: &Context, clicks: &str) -> Result<Answer> {
    let customers = context.parquet::<Customer>("customers.parquet")?;
    Answer::collect(&pipeline!(
        context
            .parquet::<Click>(clicks)?
            .join(&customers, |click| click.customer_id, |c| c.id)
            .group_by(|(_, c)| c.segment)
            .agg(
                |segment, (click, _)| row! { segment, seconds: sum(click.seconds), clicks: count() }
            )
            .sort_by(|r| r.segment)
    ))
}

const WORKLOADS: [(&str, Workload); 3] = [
    ("join", revenue_by_segment),
    ("join-even", |c| clicks_by_segment(c, "clicks-even.parquet")),
    ("join-skewed", |c| clicks_by_segment(c, "clicks-skewed.parquet")),
];

#[sparkrs::main]
fn main() -> Result<()> {
    sparkrs_benches::run(WORKLOADS)
}
