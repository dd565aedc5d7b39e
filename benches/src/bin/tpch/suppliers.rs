//! Queries that single out suppliers.

use sparkrs::prelude::*;

use crate::Report;
use crate::tables::Tables;

pub fn q2_minimum_cost_supplier(tables: &Tables) -> Report {
    Ok(pipeline!(
        tables
            .parts()?
            .filter(|p| p.p_size == 15 && p.p_type.ends_with("BRASS"))
            .join(&tables.offers()?, |p| p.p_partkey, |ps| ps.ps_partkey)
            .and_join(&tables.suppliers()?, |(_, ps)| ps.ps_suppkey, |s| s.s_suppkey)
            .and_join(&tables.nations_of("EUROPE")?, |(_, _, s)| s.s_nationkey, |n| n.n_nationkey)
            .group_by(|(p, _, _, _)| p.p_partkey)
            .window(|(p, ps, s, n)| {
                let offer = row! {
                    balance: s.s_acctbal,
                    supplier: s.s_name,
                    nation: n.n_name,
                    part: p.p_partkey,
                    maker: p.p_mfgr,
                    address: s.s_address,
                    phone: s.s_phone,
                    comment: s.s_comment,
                };
                (offer, ps.ps_supplycost == min(ps.ps_supplycost))
            })
            .filter(|(_, cheapest)| *cheapest)
            .keys()
            .sort_by(|r| (desc(r.balance), r.nation, r.supplier, r.part))
            .limit(100)
            .to_rows()
    ))
}

pub fn q15_top_supplier(tables: &Tables) -> Report {
    let sales = pipeline!(
        tables
            .lines_from(date!("1996-01-01"), 3)?
            .group_by(|l| l.l_suppkey)
            .agg(|supplier, l| row! { supplier, revenue: sum(l.l_extendedprice * (1 - l.l_discount)) })
            .cache()
    );
    let most = pipeline!(sales.agg(|sold| max(sold.revenue)).single())?;
    Ok(pipeline!(
        sales
            .filter(|sold| Some(sold.revenue) == most)
            .join(&tables.suppliers()?, |sold| sold.supplier, |s| s.s_suppkey)
            .map(|(sold, s)| row! {
                supplier: s.s_suppkey,
                name: s.s_name,
                address: s.s_address,
                phone: s.s_phone,
                revenue: sold.revenue,
            })
            .sort_by(|r| r.supplier)
            .to_rows()
    ))
}

pub fn q20_potential_part_promotion(tables: &Tables) -> Report {
    let forest = pipeline!(tables.parts()?.filter(|p| p.p_name.starts_with("forest")));
    let excess = pipeline!(
        tables
            .lines_from(date!("1994-01-01"), 12)?
            .semi_join(&forest, |l| l.l_partkey, |p| p.p_partkey)
            .group_by(|l| (l.l_partkey, l.l_suppkey))
            .agg(|offer, l| row! { offer, quantity: sum(l.l_quantity) })
            .join(&tables.offers()?, |sold| sold.offer, |ps| (ps.ps_partkey, ps.ps_suppkey))
            .filter(|(sold, ps)| ps.ps_availqty > dec!(0.5) * sold.quantity)
    );
    Ok(pipeline!(
        tables
            .suppliers_of("CANADA")?
            .semi_join(&excess, |s| s.s_suppkey, |(_, ps)| ps.ps_suppkey)
            .map(|s| row! { name: s.s_name, address: s.s_address })
            .sort_by(|r| r.name)
            .to_rows()
    ))
}

pub fn q21_suppliers_who_kept_orders_waiting(tables: &Tables) -> Report {
    let lines = tables.lines()?;
    let late = pipeline!(lines.filter(|l| l.l_receiptdate > l.l_commitdate));
    let finished = pipeline!(tables.orders()?.filter(|o| o.o_orderstatus == "F"));
    Ok(pipeline!(
        late.join(&tables.suppliers_of("SAUDI ARABIA")?, |l| l.l_suppkey, |s| s.s_suppkey)
            .semi_join(&finished, |(l, _)| l.l_orderkey, |o| o.o_orderkey)
            .and_join(&lines, |(l, _)| l.l_orderkey, |other| other.l_orderkey)
            .filter(|(l, _, other)| l.l_suppkey != other.l_suppkey)
            .group_by(|(l, s, _)| (l.l_orderkey, l.l_linenumber, s.s_name))
            .agg(|(_, _, name), (_, _, other)| row! {
                name,
                others_late: count_if(other.l_receiptdate > other.l_commitdate),
            })
            .filter(|line| line.others_late == 0)
            .group_by(|line| line.name)
            .agg(|name, _| row! { name, waits: count() })
            .sort_by(|r| (desc(r.waits), r.name))
            .limit(100)
            .to_rows()
    ))
}
