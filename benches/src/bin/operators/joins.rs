//! Joins of orders with customers.

use sparkrs::Result;
use sparkrs::prelude::*;
use sparkrs_benches::{Context, Customer, Order};

use crate::{Workloads, orders, sales, untyped};

fn customers(context: &Context) -> Result<Dataset<Customer>> {
    context.parquet("customers.parquet")
}

fn firms(context: &Context) -> Result<Dataset<Customer>> {
    Ok(pipeline!(customers(context)?.filter(|c| c.segment != "consumer")))
}

fn bulk(context: &Context) -> Result<Dataset<Order>> {
    Ok(pipeline!(orders(context)?.filter(|o| o.quantity > 10)))
}

pub const WORKLOADS: Workloads = &[
    ("join", |c| {
        let pairs = pipeline!(orders(c)?.join(&firms(c)?, |o| o.customer_id, |c| c.id));
        c.keep(&pipeline!(pairs.map(|(o, c)| (o.order_id, c.name))))
    }),
    ("join:row-closure", |c| {
        let customers = c.parquet::<Row>("customers.parquet")?;
        let firms = pipeline!(customers.filter("segment <> 'consumer'").select("id", "name"));
        c.keep(&pipeline!(
            untyped(c)?
                .select("order_id", "customer_id")
                .join(
                    &firms,
                    |o| o.get::<i64>("customer_id").unwrap(),
                    |c| c.get::<i64>("id").unwrap()
                )
                .map(|(o, c)| (
                    o.get::<i64>("order_id").unwrap(),
                    c.get::<String>("name").unwrap()
                ))
        ))
    }),
    ("left_join", |c| {
        let pairs = pipeline!(orders(c)?.left_join(&firms(c)?, |o| o.customer_id, |c| c.id));
        c.keep(&pipeline!(pairs.map(|(o, c)| (o.order_id, c.map(|c| c.name)))))
    }),
    ("right_join", |c| {
        let pairs = pipeline!(bulk(c)?.right_join(&customers(c)?, |o| o.customer_id, |c| c.id));
        c.keep(&pipeline!(pairs.map(|(o, c)| (o.map(|o| o.order_id), c.name))))
    }),
    ("full_join", |c| {
        let pairs = pipeline!(bulk(c)?.full_join(&firms(c)?, |o| o.customer_id, |c| c.id));
        c.keep(&pipeline!(pairs.map(|(o, c)| (o.map(|o| o.order_id), c.map(|c| c.name)))))
    }),
    ("semi_join", |c| {
        let found = pipeline!(sales(c)?.semi_join(&firms(c)?, |s| s.customer_id, |c| c.id));
        c.keep(&pipeline!(found.map(|s| s.order_id)))
    }),
    ("anti_join", |c| {
        let others = pipeline!(sales(c)?.anti_join(&firms(c)?, |s| s.customer_id, |c| c.id));
        c.keep(&pipeline!(others.map(|s| s.order_id)))
    }),
    ("join-on", |c| {
        c.keep(&pipeline!(
            orders(c)?
                .join(&customers(c)?, |o| o.customer_id, |c| c.id)
                .on(|o, c| c.segment == "government" && o.quantity > 10 && c.id < o.order_id)
                .map(|(o, c)| (o.order_id, c.name))
        ))
    }),
    ("join-text", |c| {
        let orders = orders(c)?;
        let sold = pipeline!(
            orders.group_by(|o| (o.product, o.region)).agg(|key, o| (key, sum(o.quantity)))
        );
        c.keep(&pipeline!(
            orders
                .join(&sold, |o| (o.product, o.region), |(key, _)| key)
                .map(|(o, (_, sold))| (o.order_id, sold))
        ))
    }),
    ("and_join", |c| {
        c.keep(&pipeline!(
            sales(c)?
                .join(&firms(c)?, |s| s.customer_id, |c| c.id)
                .and_join(&customers(c)?, |(s, _)| s.order_id, |c| c.id)
                .map(|(s, firm, other)| (s.order_id, firm.segment, other.joined_on))
        ))
    }),
    ("join_by_key", |c| {
        let days = pipeline!(customers(c)?.map(|c| (c.id, c.joined_on)));
        c.keep(&pipeline!(sales(c)?.map(|s| (s.customer_id, s.amount)).join_by_key(&days)))
    }),
    ("cross_join", |c| {
        let few = pipeline!(customers(c)?.filter(|c| c.id <= 4));
        c.keep(&pipeline!(sales(c)?.cross_join(&few).map(|(s, c)| (s.order_id, c.id))))
    }),
];
