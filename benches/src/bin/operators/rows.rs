//! Operators on single rows, and on partitions.

use sparkrs::prelude::*;
use sparkrs_benches::{Customer, Order};

use crate::{Workloads, orders, sales, untyped};

pub const WORKLOADS: Workloads = &[
    ("filter", |c| {
        let large = pipeline!(orders(c)?.filter(|o| o.status == "paid" && o.amount > 1000.0));
        c.keep(&pipeline!(large.map(|o| (o.order_id, o.amount))))
    }),
    ("filter:strings", |c| {
        let large = pipeline!(orders(c)?.filter("status = 'paid' AND amount > 1000"));
        c.keep(&pipeline!(large.select("order_id", "amount")))
    }),
    ("filter:row-strings", |c| {
        let large = pipeline!(untyped(c)?.filter("status = 'paid' AND amount > 1000"));
        c.keep(&pipeline!(large.select("order_id", "amount")))
    }),
    ("filter:row-closure", |c| {
        c.keep(&pipeline!(
            untyped(c)?
                .filter(|r| r.get::<f64>("amount").unwrap() > 1000.0
                    && r.get::<String>("status").unwrap() == "paid")
                .select("order_id", "amount")
        ))
    }),
    ("filter-or", |c| {
        let odd = pipeline!(orders(c)?.filter(|o| o.quantity > 15 || o.amount < 100.0));
        c.keep(&pipeline!(odd.map(|o| o.order_id)))
    }),
    ("filter-or:strings", |c| {
        c.keep(&pipeline!(orders(c)?.filter("quantity > 15 OR amount < 100").select("order_id")))
    }),
    ("filter-or:row-strings", |c| {
        c.keep(&pipeline!(untyped(c)?.filter("quantity > 15 OR amount < 100").select("order_id")))
    }),
    ("filter-text", |c| {
        c.keep(&pipeline!(
            orders(c)?
                .filter(|o| {
                    o.note.as_ref().is_some_and(|note| note.contains("door"))
                        || o.product.starts_with("SKU-11")
                })
                .map(|o| o.order_id)
        ))
    }),
    ("filter-text:strings", |c| {
        let found = pipeline!(orders(c)?.filter("note LIKE '%door%' OR product LIKE 'SKU-11%'"));
        c.keep(&pipeline!(found.select("order_id")))
    }),
    ("filter-text:row-strings", |c| {
        let found = pipeline!(untyped(c)?.filter("note LIKE '%door%' OR product LIKE 'SKU-11%'"));
        c.keep(&pipeline!(found.select("order_id")))
    }),
    ("map", |c| {
        c.keep(&pipeline!(orders(c)?.map(|o| (o.order_id, o.amount * o.quantity as f64 + 5.0))))
    }),
    ("map:strings", |c| {
        c.keep(&pipeline!(orders(c)?.select("order_id", "amount * quantity + 5 AS total")))
    }),
    ("map:row-strings", |c| {
        c.keep(&pipeline!(untyped(c)?.select("order_id", "amount * quantity + 5 AS total")))
    }),
    ("map:row-closure", |c| {
        c.keep(&pipeline!(untyped(c)?.map(|r| {
            let total = r.get::<f64>("amount").unwrap() * r.get::<f64>("quantity").unwrap() + 5.0;
            (r.get::<i64>("order_id").unwrap(), total)
        })))
    }),
    ("map-text", |c| {
        c.keep(&pipeline!(
            orders(c)?.map(|o| (o.order_id, format!("{}/{}", o.product.to_lowercase(), o.country)))
        ))
    }),
    ("map-format", |c| {
        c.keep(&pipeline!(orders(c)?.map(|o| format!("{}-{}", o.country, o.order_id))))
    }),
    ("map-to_string", |c| c.keep(&pipeline!(orders(c)?.map(|o| o.order_id.to_string())))),
    ("map-unwrap_or", |c| {
        c.keep(&pipeline!(orders(c)?.map(|o| (o.order_id, o.note.unwrap_or("none".to_string())))))
    }),
    ("map-mut", |c| {
        c.keep(&pipeline!(orders(c)?.map(|mut o| {
            o.amount *= 2.0;
            o
        })))
    }),
    ("add-column", |c| {
        c.keep(&pipeline!(orders(c)?.map(|o| {
            let total = o.amount * o.quantity as f64;
            row! { #[flatten] o, total }
        })))
    }),
    ("add-column:row-closure", |c| {
        c.keep(&pipeline!(untyped(c)?.map(|r| {
            let total = r.get::<f64>("amount").unwrap() * r.get::<f64>("quantity").unwrap();
            r.with("total", total)
        })))
    }),
    ("filter_map", |c| {
        c.keep(&pipeline!(orders(c)?.filter_map(|o| Some((o.order_id, o.note.as_ref()?.len())))))
    }),
    ("flat_map", |c| c.keep(&pipeline!(orders(c)?.flat_map(|o| o.region.split(' '))))),
    ("try_map", |c| c.keep(&pipeline!(orders(c)?.try_map(|o| o.product[4..].parse::<i64>())))),
    ("map_partitions", |c| {
        let ids = pipeline!(sales(c)?.map(|s| (s.order_id, s.customer_id)));
        c.keep(&pipeline!(ids.map_partitions(|ids| ids.map(|(order, customer)| order + customer))))
    }),
    ("key_by", |c| {
        c.keep(&pipeline!(orders(c)?.key_by(|o| o.customer_id).map_values(|o| o.amount * 2.0)))
    }),
    ("zip_with_index", |c| c.keep(&pipeline!(sales(c)?.map(|s| s.order_id).zip_with_index()))),
    ("as_typed", |c| c.keep(&untyped(c)?.as_typed::<Order>()?.to_rows())),
    ("union", |c| {
        let orders = orders(c)?;
        c.keep(&pipeline!(
            orders
                .filter(|o| o.status == "paid")
                .union(&orders.filter(|o| o.quantity > 10))
                .map(|o| (o.order_id, o.customer_id, o.amount))
        ))
    }),
    ("sample", |c| {
        c.keep(&pipeline!(sales(c)?.sample(0.1, 1).agg("avg(amount) BETWEEN 850 AND 1150 AS near")))
    }),
    ("limit", |c| c.keep(&orders(c)?.limit(1000))),
    ("broadcast", |c| {
        let customers = c.parquet::<Customer>("customers.parquet")?;
        let days = pipeline!(customers.map(|c| c.joined_on)).broadcast()?;
        c.keep(&pipeline!(sales(c)?.map(|s| (s.order_id, days[s.customer_id as usize - 1]))))
    }),
    ("repartition", |c| c.keep(&sales(c)?.repartition(16))),
    ("repartition_by", |c| c.keep(&pipeline!(sales(c)?.repartition_by(16, |s| s.customer_id)))),
    ("partition_with", |c| {
        c.keep(&pipeline!(sales(c)?.partition_with(16, |s| s.customer_id as usize % 16)))
    }),
    ("coalesce", |c| c.keep(&sales(c)?.coalesce(2))),
    ("cache", |c| {
        let cached = sales(c)?.cache();
        cached.count().and_then(|_| c.keep(&cached))
    }),
    ("persist-disk", |c| {
        let stored = sales(c)?.persist(StorageLevel::DiskOnly);
        stored.count().and_then(|_| c.keep(&stored))
    }),
    ("checkpoint", |c| c.keep(&sales(c)?.checkpoint(c.output.with_extension("checkpoints"))?)),
    ("glom", |c| c.keep(&pipeline!(sales(c)?.map(|s| s.order_id).glom().flat_map(|ids| ids)))),
];
