//! Actions.

use sparkrs::Result;
use sparkrs::prelude::*;
use sparkrs_benches::{Answer, Context, Order};

use crate::{Workloads, orders, sales};

fn quantities(context: &Context) -> Result<Dataset<i64>> {
    Ok(pipeline!(orders(context)?.map(|o| o.quantity as i64)))
}

fn from_csv(context: &Context) -> Result<Dataset<Order>> {
    context.spark.read().csv(context.data.join("orders.csv"))
}

fn rows<T: Encoder>(context: &Context, rows: Vec<T>) -> Result<Answer> {
    Ok(context.afterwards(|spark| Ok(spark.create_dataset::<T>(rows))))
}

pub const WORKLOADS: Workloads = &[
    ("count", |c| rows(c, vec![pipeline!(orders(c)?.filter(|o| o.quantity > 1).count())?])),
    ("sum", |c| rows(c, vec![quantities(c)?.sum()?])),
    ("max", |c| rows(c, vec![pipeline!(orders(c)?.map(|o| o.product).max())?])),
    ("reduce", |c| rows(c, vec![pipeline!(quantities(c)?.reduce(|a, b| a + b))?])),
    ("fold", |c| rows(c, vec![pipeline!(quantities(c)?.fold(0_i64, |a, b| a + b, |a, b| a + b))?])),
    ("foreach", |c| {
        let total = c.spark.long_accumulator("quantity");
        pipeline!(orders(c)?.foreach(|o| total.add(o.quantity)))?;
        rows(c, vec![total.value()])
    }),
    ("foreach_partition", |c| {
        let total = c.spark.long_accumulator("quantity");
        pipeline!(quantities(c)?.foreach_partition(|all| total.add(all.sum::<i64>())))?;
        rows(c, vec![total.value()])
    }),
    ("iter", |c| rows(c, vec![quantities(c)?.iter()?.sum::<Result<i64>>()?])),
    ("count_by_value", |c| rows(c, pipeline!(orders(c)?.map(|o| o.product).count_by_value())?)),
    ("collect", |c| rows(c, sales(c)?.collect()?)),
    ("collect_arrow", |c| {
        let batches = orders(c)?.collect_arrow()?;
        Ok(c.afterwards(|spark| spark.from_arrow::<Order>(batches)))
    }),
    ("take", |c| rows(c, from_csv(c)?.take(10)?)),
    ("take:impure", |c| {
        rows(c, pipeline!(from_csv(c)?.map(|o| std::hint::black_box(o)).take(10))?)
    }),
    ("describe", |c| {
        let table = pipeline!(orders(c)?.select("amount", "quantity")).describe()?;
        c.keep(&table.limit(1))
    }),
];
