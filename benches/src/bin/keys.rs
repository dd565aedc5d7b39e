//! Jobs with very many keys.

use sparkrs::Result;
use sparkrs::prelude::*;
use sparkrs_benches::{Answer, Context, Order, Workload};

fn many_keys(context: &Context, file: &str) -> Result<Answer> {
    Answer::collect(&pipeline!(
        context
            .parquet::<Order>(file)?
            .group_by(|o| o.customer_id)
            .agg(|customer, o| row! { customer, quantity: sum(o.quantity) })
            .sort_by(|r| (desc(r.quantity), r.customer))
            .limit(5)
    ))
}

fn distinct(context: &Context) -> Result<Answer> {
    let orders = context.parquet::<Order>("orders.parquet")?;
    Ok(Answer::of(vec![pipeline!(orders.map(|o| (o.product, o.region)).distinct().count())?]))
}

const WORKLOADS: [(&str, Workload); 3] = [
    ("many-keys", |c| many_keys(c, "orders.parquet")),
    ("many-keys-skewed", |c| many_keys(c, "orders-skewed.parquet")),
    ("distinct", distinct),
];

#[sparkrs::main]
fn main() -> Result<()> {
    sparkrs_benches::run(WORKLOADS)
}
