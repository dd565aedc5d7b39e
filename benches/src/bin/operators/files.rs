//! Sources and writers.

use sparkrs::Result;
use sparkrs::prelude::*;
use sparkrs_benches::{Answer, Order};

use crate::{Sale, Workloads, orders, sales, untyped};

fn written(outcome: Result<()>) -> Result<Answer> {
    outcome.map(|()| Answer::written())
}

pub const WORKLOADS: Workloads = &[
    ("read-parquet", |c| c.keep(&orders(c)?)),
    ("read-parquet:row", |c| c.keep(&untyped(c)?)),
    ("read-csv", |c| c.keep(&c.spark.read().csv::<Order>(c.data.join("orders.csv"))?)),
    ("read-csv:row", |c| c.keep(&c.spark.read().csv::<Row>(c.data.join("orders.csv"))?)),
    ("read-json", |c| c.keep(&c.spark.read().json::<Order>(c.data.join("orders.jsonl"))?)),
    ("read-json:row", |c| {
        // Inference leaves a timestamp in JSON as text.
        let rows = c.spark.read().json::<Row>(c.data.join("orders.jsonl"))?.local_checkpoint()?;
        Ok(c.afterwards(move |_| {
            Ok(pipeline!(rows.map(|r| {
                let at = r.get::<String>("ordered_at").unwrap();
                r.with("ordered_at", at.parse::<Timestamp>().ok())
            })))
        }))
    }),
    ("read-text", |c| c.keep(&c.spark.read().text(c.data.join("access.log"))?)),
    ("range", |c| {
        let count = pipeline!(sales(c)?.map(|s| s.order_id).max())?.unwrap_or(0);
        c.keep(&pipeline!(c.spark.range(0..count).map(|n| n * 2)))
    }),
    ("parallelize", |c| c.keep(&c.spark.parallelize::<Sale>(sales(c)?.collect()?, 8))),
    ("from_arrow", |c| c.keep(&c.spark.from_arrow::<Order>(orders(c)?.collect_arrow()?)?)),
    ("write-parquet", |c| written(orders(c)?.write().parquet(&c.output))),
    ("write-parquet:row", |c| written(untyped(c)?.write().parquet(&c.output))),
    ("write-zstd", |c| {
        written(orders(c)?.write().compression(Compression::Zstd).parquet(&c.output))
    }),
    ("write-single_file", |c| {
        written(orders(c)?.write().single_file().parquet(c.output.join("rows.parquet")))
    }),
    ("write-partition_by", |c| {
        written(orders(c)?.write().partition_by(["country"]).parquet(&c.output))
    }),
    ("write-csv", |c| written(orders(c)?.write().csv(&c.output))),
    ("write-csv-gzip", |c| {
        let bulk = pipeline!(orders(c)?.filter("quantity > 3").select("order_id"));
        written(bulk.write().compression(Compression::Gzip).csv(&c.output))
    }),
    ("write-json", |c| written(orders(c)?.write().json(&c.output))),
    ("write-text", |c| written(pipeline!(orders(c)?.map(|o| o.product)).write().text(&c.output))),
];
