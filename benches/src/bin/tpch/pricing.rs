//! Queries on prices and discounts.

use sparkrs::prelude::*;

use crate::Report;
use crate::tables::Tables;

pub fn q1_pricing_summary(tables: &Tables) -> Report {
    Ok(pipeline!(
        tables
            .lines()?
            .filter(|l| l.l_shipdate <= date!("1998-09-02"))
            .group_by(|l| (l.l_returnflag, l.l_linestatus))
            .agg(|(flag, status), l| {
                let net = l.l_extendedprice * (1 - l.l_discount);
                row! {
                    flag,
                    status,
                    sum_qty: sum(l.l_quantity),
                    sum_base_price: sum(l.l_extendedprice),
                    sum_disc_price: sum(net),
                    sum_charge: sum(net * (1 + l.l_tax)),
                    avg_qty: avg(l.l_quantity),
                    avg_price: avg(l.l_extendedprice),
                    avg_disc: avg(l.l_discount),
                    count_order: count(),
                }
            })
            .sort_by(|r| (r.flag, r.status))
            .to_rows()
    ))
}

pub fn q6_forecasting_revenue_change(tables: &Tables) -> Report {
    Ok(pipeline!(
        tables
            .lines_from(date!("1994-01-01"), 12)?
            .filter(|l| l.l_discount >= dec!(0.05)
                && l.l_discount <= dec!(0.07)
                && l.l_quantity < 24)
            .agg(|l| row! { revenue: sum(l.l_extendedprice * l.l_discount) })
            .to_rows()
    ))
}

pub fn q14_promotion_effect(tables: &Tables) -> Report {
    Ok(pipeline!(
        tables
            .lines_from(date!("1995-09-01"), 1)?
            .join(&tables.parts()?, |l| l.l_partkey, |p| p.p_partkey)
            .agg(|(l, p)| {
                let net = l.l_extendedprice * (1 - l.l_discount);
                let promoted = if p.p_type.starts_with("PROMO") { net } else { Dec::ZERO };
                row! { promo_revenue: 100.0 * sum(promoted).to_f64() / sum(net).to_f64() }
            })
            .to_rows()
    ))
}

/// The least quantity at which a part of this kind is discounted, if it is.
fn least_quantity(brand: &str, container: &str, size: i32) -> Option<i64> {
    match (brand, container, size) {
        ("Brand#12", "SM CASE" | "SM BOX" | "SM PACK" | "SM PKG", 1..=5) => Some(1),
        ("Brand#23", "MED BAG" | "MED BOX" | "MED PKG" | "MED PACK", 1..=10) => Some(10),
        ("Brand#34", "LG CASE" | "LG BOX" | "LG PACK" | "LG PKG", 1..=15) => Some(20),
        _ => None,
    }
}

pub fn q19_discounted_revenue(tables: &Tables) -> Report {
    let discounted = pipeline!(tables.parts()?.filter_map(|p| {
        Some(
            row! { key: p.p_partkey, least: least_quantity(&p.p_brand, &p.p_container, p.p_size)? },
        )
    }));
    Ok(pipeline!(
        tables
            .lines()?
            .filter(|l| l.l_shipmode == "AIR" || l.l_shipmode == "AIR REG")
            .filter(|l| l.l_shipinstruct == "DELIVER IN PERSON")
            .join(&discounted, |l| l.l_partkey, |p| p.key)
            .filter(|(l, p)| l.l_quantity >= p.least && l.l_quantity <= p.least + 10)
            .agg(|(l, _)| row! { revenue: sum(l.l_extendedprice * (1 - l.l_discount)) })
            .to_rows()
    ))
}
