//! Jobs that write Parquet.

use sparkrs::Result;
use sparkrs::prelude::*;
use sparkrs_benches::{Answer, Context, Order, Workload};

fn save<T: Encoder>(context: &Context, rows: &Dataset<T>) -> Result<Answer> {
    rows.write().compression(Compression::Snappy).parquet(&context.output)?;
    Ok(Answer::written())
}

fn sort_write(context: &Context) -> Result<Answer> {
    let sorted = pipeline!(
        context
            .parquet::<Order>("orders.parquet")?
            .map(|o| row! { order_id: o.order_id, customer_id: o.customer_id, amount: o.amount })
            .sort_by(|o| o.amount)
    );
    save(context, &sorted)
}

fn convert(context: &Context) -> Result<Answer> {
    save(context, &context.spark.read().csv::<Order>(context.data.join("orders.csv"))?)
}

const WORKLOADS: [(&str, Workload); 2] = [("sort-write", sort_write), ("convert", convert)];

#[sparkrs::main]
fn main() -> Result<()> {
    sparkrs_benches::run(WORKLOADS)
}
