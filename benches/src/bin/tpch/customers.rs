//! Queries that single out customers.

use sparkrs::prelude::*;

use crate::tables::Tables;
use crate::{Report, mentions};

pub fn q10_returned_item_reporting(tables: &Tables) -> Report {
    let returned = pipeline!(tables.lines()?.filter(|l| l.l_returnflag == "R"));
    Ok(pipeline!(
        tables
            .orders_from(date!("1993-10-01"), 3)?
            .join(&returned, |o| o.o_orderkey, |l| l.l_orderkey)
            .group_by(|(o, _)| o.o_custkey)
            .agg(|customer, (_, l)| row! {
                customer,
                revenue: sum(l.l_extendedprice * (1 - l.l_discount)),
            })
            .join(&tables.customers()?, |lost| lost.customer, |c| c.c_custkey)
            .and_join(&tables.nations()?, |(_, c)| c.c_nationkey, |n| n.n_nationkey)
            .map(|(lost, c, n)| row! {
                customer: c.c_custkey,
                name: c.c_name,
                revenue: lost.revenue,
                balance: c.c_acctbal,
                nation: n.n_name,
                address: c.c_address,
                phone: c.c_phone,
                comment: c.c_comment,
            })
            .sort_by(|r| desc(r.revenue))
            .limit(20)
            .to_rows()
    ))
}

pub fn q13_customer_distribution(tables: &Tables) -> Report {
    let counts = pipeline!(
        tables
            .orders()?
            .filter(|o| !mentions(&o.o_comment, "special", "requests"))
            .group_by(|o| o.o_custkey)
            .agg(|customer, _| row! { customer, orders: count() })
    );
    Ok(pipeline!(
        tables
            .customers()?
            .left_join(&counts, |c| c.c_custkey, |placed| placed.customer)
            .map(|(_, placed)| placed.map_or(0, |placed| placed.orders))
            .group_by(|orders| *orders)
            .agg(|orders, _| row! { orders, customers: count() })
            .sort_by(|r| (desc(r.customers), desc(r.orders)))
            .to_rows()
    ))
}

pub fn q18_large_volume_customer(tables: &Tables) -> Report {
    Ok(pipeline!(
        tables
            .lines()?
            .group_by(|l| l.l_orderkey)
            .agg(|order, l| row! { order, quantity: sum(l.l_quantity) })
            .filter(|volume| volume.quantity > 300)
            .join(&tables.orders()?, |volume| volume.order, |o| o.o_orderkey)
            .and_join(&tables.customers()?, |(_, o)| o.o_custkey, |c| c.c_custkey)
            .map(|(volume, o, c)| row! {
                name: c.c_name,
                customer: c.c_custkey,
                order: o.o_orderkey,
                placed: o.o_orderdate,
                price: o.o_totalprice,
                quantity: volume.quantity,
            })
            .sort_by(|r| (desc(r.price), r.placed))
            .limit(100)
            .to_rows()
    ))
}

pub fn q22_global_sales_opportunity(tables: &Tables) -> Report {
    const CODES: [&str; 7] = ["13", "31", "23", "29", "30", "18", "17"];
    let in_credit = pipeline!(
        tables
            .customers()?
            .filter(|c| c.c_acctbal > 0 && CODES.contains(&&c.c_phone[..2]))
            .map(
                |c| row! { key: c.c_custkey, code: c.c_phone[..2].to_owned(), balance: c.c_acctbal }
            )
            .cache()
    );
    let mean = pipeline!(in_credit.agg(|c| avg(c.balance)).single())?.unwrap_or_default();
    Ok(pipeline!(
        in_credit
            .filter(|c| c.balance.to_f64() > mean)
            .anti_join(&tables.orders()?, |c| c.key, |o| o.o_custkey)
            .group_by(|c| c.code)
            .agg(|code, c| row! { code, customers: count(), balance: sum(c.balance) })
            .sort_by(|r| r.code)
            .to_rows()
    ))
}
