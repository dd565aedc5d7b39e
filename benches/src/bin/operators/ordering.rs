//! Sorts and windows.

use sparkrs::prelude::*;
use sparkrs::{Ordered, Result};
use sparkrs_benches::{Context, Order};

use crate::{Workloads, orders, sales, untyped};

/// Each customer's orders, from the first on.
fn in_turn(context: &Context) -> Result<Ordered<Order, i64>> {
    Ok(pipeline!(orders(context)?.group_by(|o| o.customer_id).order_by(|o| o.order_id)))
}

pub const WORKLOADS: Workloads = &[
    ("sort_by", |c| c.keep(&pipeline!(sales(c)?.sort_by(|s| (desc(s.amount), s.order_id))))),
    ("sort_by:strings", |c| c.keep(&pipeline!(sales(c)?.sort_by("amount DESC", "order_id")))),
    ("sort_by:row-strings", |c| {
        let sales = pipeline!(untyped(c)?.select("order_id", "customer_id", "amount"));
        c.keep(&pipeline!(sales.sort_by("amount DESC", "order_id")))
    }),
    ("sort_by-text", |c| {
        c.keep(&pipeline!(orders(c)?.map(|o| (o.product, o.order_id)).sort_by(|pair| pair)))
    }),
    ("sort_by-wide", |c| c.keep(&pipeline!(orders(c)?.sort_by(|o| (o.customer_id, o.order_id))))),
    ("sort_by-limit", |c| {
        c.keep(&pipeline!(orders(c)?.sort_by(|o| (desc(o.amount), o.order_id)).limit(100)))
    }),
    ("sort_by-limit:strings", |c| {
        c.keep(&pipeline!(orders(c)?.sort_by("amount DESC", "order_id").limit(100)))
    }),
    ("sort_by-limit:row-strings", |c| {
        c.keep(&pipeline!(untyped(c)?.sort_by("amount DESC", "order_id").limit(100)))
    }),
    ("sort_by-limit:row-closure", |c| {
        c.keep(&pipeline!(
            untyped(c)?
                .sort_by(|r| {
                    (desc(r.get::<f64>("amount").unwrap()), r.get::<i64>("order_id").unwrap())
                })
                .limit(100)
        ))
    }),
    ("sort_within_partitions", |c| {
        c.keep(&pipeline!(sales(c)?.sort_within_partitions(|s| s.amount)))
    }),
    ("rank", |c| {
        c.keep(&pipeline!(
            orders(c)?.group_by(|o| o.customer_id).order_by(|o| o.quantity).window(|o| (
                o.order_id,
                rank(),
                dense_rank()
            ))
        ))
    }),
    ("ntile", |c| c.keep(&pipeline!(in_turn(c)?.window(|o| (o.order_id, ntile(4)))))),
    ("lag", |c| {
        c.keep(&pipeline!(in_turn(c)?.window(|o| (
            o.order_id,
            lag(o.amount, 1),
            lead(o.quantity, 1)
        ))))
    }),
    ("window-running", |c| {
        c.keep(&pipeline!(
            orders(c)?
                .group_by(|o| o.region)
                .order_by(|o| o.order_id)
                .window(|o| (o.order_id, sum(o.quantity)))
        ))
    }),
    ("window-group", |c| {
        c.keep(&pipeline!(
            orders(c)?.group_by(|o| o.country).window(|o| (o.order_id, o.amount / avg(o.amount)))
        ))
    }),
    ("window-rows", |c| {
        c.keep(&pipeline!(in_turn(c)?.window(|o| (o.order_id, avg(o.amount).rows(-6..=0)))))
    }),
    ("window-range", |c| {
        c.keep(&pipeline!(
            orders(c)?
                .group_by(|o| o.country)
                .order_by(|o| o.order_id)
                .window(|o| (o.order_id, sum(o.quantity).range(-5000..=0)))
        ))
    }),
];
