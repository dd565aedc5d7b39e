//! Aggregates, and operators on groups of equal keys.

use sparkrs::Result;
use sparkrs::prelude::*;
use sparkrs_benches::{Context, Customer, Order};

use crate::{Workloads, orders, sales, untyped};

fn by_customer(context: &Context) -> Result<Grouped<Order, i64>> {
    Ok(pipeline!(orders(context)?.group_by(|o| o.customer_id)))
}

fn by_region(context: &Context) -> Result<Grouped<Order, String>> {
    Ok(pipeline!(orders(context)?.group_by(|o| o.region)))
}

fn amounts(context: &Context) -> Result<Dataset<(i64, f64)>> {
    Ok(pipeline!(sales(context)?.map(|s| (s.customer_id, s.amount))))
}

fn order_ids(context: &Context) -> Result<Dataset<(i64, i64)>> {
    Ok(pipeline!(sales(context)?.map(|s| (s.customer_id, s.order_id))))
}

/// The customers and quantities of the orders that are `paid`, or of the others.
fn purchases(context: &Context, paid: bool) -> Result<Dataset<(i64, i32)>> {
    let chosen = pipeline!(orders(context)?.filter(|o| (o.status == "paid") == paid));
    Ok(pipeline!(chosen.map(|o| (o.customer_id, o.quantity))))
}

pub const WORKLOADS: Workloads = &[
    ("agg", |c| {
        c.keep(&pipeline!(orders(c)?.agg(|o| {
            (count(), sum(o.quantity), avg(o.amount), min(o.amount), max(o.order_id))
        })))
    }),
    ("agg:strings", |c| {
        c.keep(&pipeline!(orders(c)?.agg(
            "count(*)",
            "sum(quantity)",
            "avg(amount)",
            "min(amount)",
            "max(order_id)"
        )))
    }),
    ("agg:row-strings", |c| {
        c.keep(&pipeline!(untyped(c)?.agg(
            "count(*)",
            "sum(quantity)",
            "avg(amount)",
            "min(amount)",
            "max(order_id)"
        )))
    }),
    ("group_by", |c| {
        c.keep(&pipeline!(orders(c)?.group_by(|o| (o.region, o.country)).agg(|place, o| {
            (place, count(o.note), sum(o.quantity), avg(o.amount), max(o.amount))
        })))
    }),
    ("group_by:strings", |c| {
        c.keep(&pipeline!(orders(c)?.group_by("region", "country").agg(
            "count(note)",
            "sum(quantity)",
            "avg(amount)",
            "max(amount)"
        )))
    }),
    ("group_by:row-strings", |c| {
        c.keep(&pipeline!(untyped(c)?.group_by("region", "country").agg(
            "count(note)",
            "sum(quantity)",
            "avg(amount)",
            "max(amount)"
        )))
    }),
    ("group_by-many", |c| {
        c.keep(&pipeline!(by_customer(c)?.agg(|id, o| (id, count(), sum(o.amount)))))
    }),
    ("group_by-many:strings", |c| {
        c.keep(&pipeline!(orders(c)?.group_by("customer_id").agg("count(*)", "sum(amount)")))
    }),
    ("group_by-many:row-strings", |c| {
        c.keep(&pipeline!(untyped(c)?.group_by("customer_id").agg("count(*)", "sum(amount)")))
    }),
    ("group_by-many:row-closure", |c| {
        c.keep(&pipeline!(
            untyped(c)?
                .select("customer_id", "amount")
                .group_by(|r| r.get::<i64>("customer_id").unwrap())
                .agg(|id, r| (id, count(), sum(r.get::<f64>("amount").unwrap())))
        ))
    }),
    ("group_by-text", |c| {
        let products = pipeline!(orders(c)?.group_by(|o| o.product));
        c.keep(&pipeline!(products.agg(|product, o| (product, min(o.region), max(o.note)))))
    }),
    ("stddev", |c| {
        let countries = pipeline!(orders(c)?.group_by(|o| o.country));
        c.keep(&pipeline!(countries.agg(|name, o| (name, stddev(o.amount), variance(o.quantity)))))
    }),
    ("count_distinct", |c| {
        c.keep(&pipeline!(by_region(c)?.agg(|region, o| (region, count_distinct(o.customer_id)))))
    }),
    ("count_distinct-mixed", |c| {
        c.keep(&pipeline!(by_region(c)?.agg(|region, o| {
            (region, count_distinct(o.customer_id), count_distinct(o.product), sum(o.amount))
        })))
    }),
    ("approx_count_distinct", |c| {
        c.keep(&pipeline!(by_region(c)?.agg(|region, o| {
            (region, (count() / 2..=count() * 2).contains(&approx_count_distinct(o.order_id)))
        })))
    }),
    ("percentile", |c| {
        c.keep(&pipeline!(by_region(c)?.agg(|region, o| (
            region,
            median(o.amount),
            percentile(o.amount, 0.75)
        ))))
    }),
    ("median", |c| c.keep(&pipeline!(sales(c)?.agg(|s| median(s.amount))))),
    ("max_by", |c| {
        c.keep(&pipeline!(by_customer(c)?.agg(|id, o| (id, max_by(o.product, o.order_id)))))
    }),
    ("first", |c| {
        c.keep(&pipeline!(by_customer(c)?.agg(|id, o| (id, first(o.amount), last(o.quantity)))))
    }),
    ("collect_list", |c| {
        c.keep(&pipeline!(by_customer(c)?.agg(|id, o| (id, collect_list(o.order_id)))))
    }),
    ("collect_set", |c| {
        c.keep(&pipeline!(by_customer(c)?.agg(|id, o| (id, collect_set(o.country)))))
    }),
    ("aggregate", |c| {
        c.keep(&pipeline!(
            by_customer(c)?
                .agg(|id, o| (id, aggregate(o.order_id, 0_i64, |a, b| a ^ b, |a, b| a ^ b)))
        ))
    }),
    ("reduce_by_key", |c| c.keep(&pipeline!(amounts(c)?.reduce_by_key(|a, b| a.max(b))))),
    ("aggregate_by_key", |c| {
        c.keep(&pipeline!(amounts(c)?.aggregate_by_key(0_f64, |a, b| a.max(b), |a, b| a.max(b))))
    }),
    ("group_by_key", |c| c.keep(&order_ids(c)?.group_by_key())),
    ("cogroup", |c| {
        let customers = c.parquet::<Customer>("customers.parquet")?;
        c.keep(&order_ids(c)?.cogroup(&pipeline!(customers.map(|c| (c.id, c.segment)))))
    }),
    ("flat_map_groups", |c| {
        c.keep(&pipeline!(
            order_ids(c)?
                .group_by(|(customer, _)| customer)
                .order_by(|(_, order)| order)
                .flat_map_groups(|_, orders| orders.take(2).map(|(_, order)| order))
        ))
    }),
    ("distinct", |c| c.keep(&pipeline!(orders(c)?.map(|o| (o.customer_id, o.country)).distinct()))),
    ("distinct:row-strings", |c| {
        c.keep(&pipeline!(untyped(c)?.select("customer_id", "country").distinct()))
    }),
    ("distinct_by", |c| c.keep(&pipeline!(sales(c)?.distinct_by(|s| s.customer_id)))),
    ("intersect", |c| c.keep(&purchases(c, true)?.intersect(&purchases(c, false)?))),
    ("except", |c| c.keep(&purchases(c, true)?.except(&purchases(c, false)?))),
];
