//! Queries on trade within and between nations.

use sparkrs::prelude::*;

use crate::Report;
use crate::tables::Tables;

pub fn q5_local_supplier_volume(tables: &Tables) -> Report {
    let orders = tables.orders_from(date!("1994-01-01"), 12)?;
    Ok(pipeline!(
        tables
            .nations_of("ASIA")?
            .join(&tables.customers()?, |n| n.n_nationkey, |c| c.c_nationkey)
            .and_join(&orders, |(_, c)| c.c_custkey, |o| o.o_custkey)
            .and_join(&tables.lines()?, |(_, _, o)| o.o_orderkey, |l| l.l_orderkey)
            .semi_join(
                &tables.suppliers()?,
                |(n, _, _, l)| (l.l_suppkey, n.n_nationkey),
                |s| (s.s_suppkey, s.s_nationkey)
            )
            .group_by(|(n, _, _, _)| n.n_name)
            .agg(|nation, (_, _, _, l)| row! {
                nation,
                revenue: sum(l.l_extendedprice * (1 - l.l_discount)),
            })
            .sort_by(|r| desc(r.revenue))
            .to_rows()
    ))
}

pub fn q7_volume_shipping(tables: &Tables) -> Report {
    let pair =
        pipeline!(tables.nations()?.filter(|n| n.n_name == "FRANCE" || n.n_name == "GERMANY"));
    let sellers = pipeline!(
        tables
            .suppliers()?
            .join(&pair, |s| s.s_nationkey, |n| n.n_nationkey)
            .map(|(s, n)| row! { key: s.s_suppkey, nation: n.n_name })
    );
    let purchases = pipeline!(
        tables
            .customers()?
            .join(&pair, |c| c.c_nationkey, |n| n.n_nationkey)
            .and_join(&tables.orders()?, |(c, _)| c.c_custkey, |o| o.o_custkey)
            .map(|(_, n, o)| row! { order: o.o_orderkey, nation: n.n_name })
    );
    Ok(pipeline!(
        tables
            .lines_from(date!("1995-01-01"), 24)?
            .join(&sellers, |l| l.l_suppkey, |seller| seller.key)
            .and_join(&purchases, |(l, _)| l.l_orderkey, |purchase| purchase.order)
            .filter(|(_, seller, purchase)| seller.nation != purchase.nation)
            .group_by(|(l, seller, purchase)| (seller.nation, purchase.nation, l.l_shipdate.year()))
            .agg(|(from, to, year), (l, _, _)| row! {
                from,
                to,
                year,
                revenue: sum(l.l_extendedprice * (1 - l.l_discount)),
            })
            .sort_by(|r| (r.from, r.to, r.year))
            .to_rows()
    ))
}

pub fn q8_national_market_share(tables: &Tables) -> Report {
    let steel = pipeline!(tables.parts()?.filter(|p| p.p_type == "ECONOMY ANODIZED STEEL"));
    let america = tables.nations_of("AMERICA")?;
    let americans =
        pipeline!(tables.customers()?.semi_join(&america, |c| c.c_nationkey, |n| n.n_nationkey));
    let orders = tables.orders_from(date!("1995-01-01"), 24)?;
    Ok(pipeline!(
        tables
            .lines()?
            .semi_join(&steel, |l| l.l_partkey, |p| p.p_partkey)
            .join(&orders, |l| l.l_orderkey, |o| o.o_orderkey)
            .semi_join(&americans, |(_, o)| o.o_custkey, |c| c.c_custkey)
            .and_join(&tables.suppliers()?, |(l, _)| l.l_suppkey, |s| s.s_suppkey)
            .and_join(&tables.nations()?, |(_, _, s)| s.s_nationkey, |n| n.n_nationkey)
            .group_by(|(_, o, _, _)| o.o_orderdate.year())
            .agg(|year, (l, _, _, n)| {
                let net = l.l_extendedprice * (1 - l.l_discount);
                let brazilian = if n.n_name == "BRAZIL" { net } else { Dec::ZERO };
                row! { year, share: sum(brazilian).to_f64() / sum(net).to_f64() }
            })
            .sort_by(|r| r.year)
            .to_rows()
    ))
}

pub fn q9_product_type_profit(tables: &Tables) -> Report {
    let green = pipeline!(tables.parts()?.filter(|p| p.p_name.contains("green")));
    Ok(pipeline!(
        tables
            .offers()?
            .semi_join(&green, |ps| ps.ps_partkey, |p| p.p_partkey)
            .join(
                &tables.lines()?,
                |ps| (ps.ps_partkey, ps.ps_suppkey),
                |l| (l.l_partkey, l.l_suppkey)
            )
            .map(|(ps, l)| row! {
                order: l.l_orderkey,
                supplier: l.l_suppkey,
                profit: l.l_extendedprice * (1 - l.l_discount) - ps.ps_supplycost * l.l_quantity,
            })
            .join(&tables.orders()?, |sale| sale.order, |o| o.o_orderkey)
            .and_join(&tables.suppliers()?, |(sale, _)| sale.supplier, |s| s.s_suppkey)
            .and_join(&tables.nations()?, |(_, _, s)| s.s_nationkey, |n| n.n_nationkey)
            .group_by(|(_, o, _, n)| (n.n_name, o.o_orderdate.year()))
            .agg(|(nation, year), (sale, _, _, _)| row! { nation, year, profit: sum(sale.profit) })
            .sort_by(|r| (r.nation, desc(r.year)))
            .to_rows()
    ))
}
