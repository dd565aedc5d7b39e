//! Queries on how promptly orders are shipped.

use sparkrs::prelude::*;

use crate::Report;
use crate::tables::Tables;

pub fn q3_shipping_priority(tables: &Tables) -> Report {
    let day = date!("1995-03-15");
    let builders = pipeline!(tables.customers()?.filter(|c| c.c_mktsegment == "BUILDING"));
    let unshipped = pipeline!(tables.lines()?.filter(|l| l.l_shipdate > day));
    Ok(pipeline!(
        tables
            .orders()?
            .filter(|o| o.o_orderdate < day)
            .semi_join(&builders, |o| o.o_custkey, |c| c.c_custkey)
            .join(&unshipped, |o| o.o_orderkey, |l| l.l_orderkey)
            .group_by(|(o, _)| (o.o_orderkey, o.o_orderdate, o.o_shippriority))
            .agg(|(order, placed, priority), (_, l)| row! {
                order,
                revenue: sum(l.l_extendedprice * (1 - l.l_discount)),
                placed,
                priority,
            })
            .sort_by(|r| (desc(r.revenue), r.placed))
            .limit(10)
            .to_rows()
    ))
}

pub fn q4_order_priority_checking(tables: &Tables) -> Report {
    let late = pipeline!(tables.lines()?.filter(|l| l.l_commitdate < l.l_receiptdate));
    Ok(pipeline!(
        tables
            .orders_from(date!("1993-07-01"), 3)?
            .semi_join(&late, |o| o.o_orderkey, |l| l.l_orderkey)
            .group_by(|o| o.o_orderpriority)
            .agg(|priority, _| row! { priority, orders: count() })
            .sort_by(|r| r.priority)
            .to_rows()
    ))
}

pub fn q12_shipping_modes(tables: &Tables) -> Report {
    Ok(pipeline!(
        tables
            .lines()?
            .filter(|l| l.l_shipmode == "MAIL" || l.l_shipmode == "SHIP")
            .filter(
                |l| l.l_receiptdate >= date!("1994-01-01") && l.l_receiptdate < date!("1995-01-01")
            )
            .filter(|l| l.l_commitdate < l.l_receiptdate && l.l_shipdate < l.l_commitdate)
            .join(&tables.orders()?, |l| l.l_orderkey, |o| o.o_orderkey)
            .group_by(|(l, _)| l.l_shipmode)
            .agg(|mode, (_, o)| {
                let high = o.o_orderpriority == "1-URGENT" || o.o_orderpriority == "2-HIGH";
                row! { mode, high_lines: count_if(high), low_lines: count_if(!high) }
            })
            .sort_by(|r| r.mode)
            .to_rows()
    ))
}
