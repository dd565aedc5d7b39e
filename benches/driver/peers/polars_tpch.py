"""TPC-H in Polars, with each filter written before its join and the smaller tables joined first."""

from datetime import date
from decimal import Decimal

import polars as pl
from polars import Expr, LazyFrame, col

NET = col("l_extendedprice") * (1 - col("l_discount"))


def during(column: str, start: date, end: date) -> Expr:
    return col(column).is_between(start, end, closed="left")


def join(left: LazyFrame, right: LazyFrame, left_on: str, right_on: str) -> LazyFrame:
    return left.join(right, left_on=left_on, right_on=right_on)


def semi(left: LazyFrame, right: LazyFrame, left_on: str, right_on: str) -> LazyFrame:
    return left.join(right, left_on=left_on, right_on=right_on, how="semi")


def nations_of(name: str, nation: LazyFrame, region: LazyFrame) -> LazyFrame:
    return semi(nation, region.filter(r_name=name), "n_regionkey", "r_regionkey")


def suppliers_of(name: str, supplier: LazyFrame, nation: LazyFrame) -> LazyFrame:
    return semi(supplier, nation.filter(n_name=name), "s_nationkey", "n_nationkey")


def share(part: Expr) -> Expr:
    """The rows' share of the net price, as a float because a decimal quotient would keep two places."""
    return pl.when(part).then(NET).otherwise(0).sum().cast(pl.Float64) / NET.sum().cast(pl.Float64)


def q1(lineitem: LazyFrame) -> LazyFrame:
    return (
        lineitem.filter(col("l_shipdate") <= date(1998, 9, 2))
        .group_by("l_returnflag", "l_linestatus")
        .agg(
            sum_qty=col("l_quantity").sum(),
            sum_base_price=col("l_extendedprice").sum(),
            sum_disc_price=NET.sum(),
            sum_charge=(NET * (1 + col("l_tax"))).sum(),
            avg_qty=col("l_quantity").mean(),
            avg_price=col("l_extendedprice").mean(),
            avg_disc=col("l_discount").mean(),
            count_order=pl.len(),
        )
        .sort("l_returnflag", "l_linestatus")
    )


def q2(part: LazyFrame, supplier: LazyFrame, partsupp: LazyFrame, nation: LazyFrame, region: LazyFrame) -> LazyFrame:
    brass = part.filter(col("p_size") == 15, col("p_type").str.ends_with("BRASS"))
    european = join(supplier, nations_of("EUROPE", nation, region), "s_nationkey", "n_nationkey")
    return (
        join(brass, partsupp, "p_partkey", "ps_partkey")
        .pipe(join, european, "ps_suppkey", "s_suppkey")
        .filter(col("ps_supplycost") == col("ps_supplycost").min().over("p_partkey"))
        .select("s_acctbal", "s_name", "n_name", "p_partkey", "p_mfgr", "s_address", "s_phone", "s_comment")
        .sort("s_acctbal", "n_name", "s_name", "p_partkey", descending=[True, False, False, False])
        .head(100)
    )


def q3(customer: LazyFrame, orders: LazyFrame, lineitem: LazyFrame) -> LazyFrame:
    day = date(1995, 3, 15)
    return (
        join(
            customer.filter(c_mktsegment="BUILDING"), orders.filter(col("o_orderdate") < day), "c_custkey", "o_custkey"
        )
        .pipe(join, lineitem.filter(col("l_shipdate") > day), "o_orderkey", "l_orderkey")
        .group_by("o_orderkey", "o_orderdate", "o_shippriority")
        .agg(revenue=NET.sum())
        .select("o_orderkey", "revenue", "o_orderdate", "o_shippriority")
        .sort("revenue", "o_orderdate", descending=[True, False])
        .head(10)
    )


def q4(orders: LazyFrame, lineitem: LazyFrame) -> LazyFrame:
    return (
        orders.filter(during("o_orderdate", date(1993, 7, 1), date(1993, 10, 1)))
        .pipe(semi, lineitem.filter(col("l_commitdate") < col("l_receiptdate")), "o_orderkey", "l_orderkey")
        .group_by("o_orderpriority")
        .len()
        .sort("o_orderpriority")
    )


def q5(
    customer: LazyFrame,
    orders: LazyFrame,
    lineitem: LazyFrame,
    supplier: LazyFrame,
    nation: LazyFrame,
    region: LazyFrame,
) -> LazyFrame:
    return (
        join(nations_of("ASIA", nation, region), customer, "n_nationkey", "c_nationkey")
        .pipe(join, orders.filter(during("o_orderdate", date(1994, 1, 1), date(1995, 1, 1))), "c_custkey", "o_custkey")
        .pipe(join, lineitem, "o_orderkey", "l_orderkey")
        .join(supplier, left_on=["l_suppkey", "n_nationkey"], right_on=["s_suppkey", "s_nationkey"])
        .group_by("n_name")
        .agg(revenue=NET.sum())
        .sort("revenue", descending=True)
    )


def q6(lineitem: LazyFrame) -> LazyFrame:
    return lineitem.filter(
        during("l_shipdate", date(1994, 1, 1), date(1995, 1, 1)),
        col("l_discount").is_between(Decimal("0.05"), Decimal("0.07")),
        col("l_quantity") < 24,
    ).select((col("l_extendedprice") * col("l_discount")).sum())


def q7(
    supplier: LazyFrame, lineitem: LazyFrame, orders: LazyFrame, customer: LazyFrame, nation: LazyFrame
) -> LazyFrame:
    pair = nation.filter(col("n_name").is_in(["FRANCE", "GERMANY"]))
    sellers = join(supplier, pair, "s_nationkey", "n_nationkey").select("s_suppkey", supp_nation="n_name")
    buyers = join(customer, pair, "c_nationkey", "n_nationkey").select("c_custkey", cust_nation="n_name")
    return (
        lineitem.filter(during("l_shipdate", date(1995, 1, 1), date(1997, 1, 1)))
        .pipe(join, sellers, "l_suppkey", "s_suppkey")
        .pipe(join, join(orders, buyers, "o_custkey", "c_custkey"), "l_orderkey", "o_orderkey")
        .filter(col("supp_nation") != col("cust_nation"))
        .group_by("supp_nation", "cust_nation", year=col("l_shipdate").dt.year())
        .agg(revenue=NET.sum())
        .sort("supp_nation", "cust_nation", "year")
    )


def q8(
    part: LazyFrame,
    supplier: LazyFrame,
    lineitem: LazyFrame,
    orders: LazyFrame,
    customer: LazyFrame,
    nation: LazyFrame,
    region: LazyFrame,
) -> LazyFrame:
    americans = semi(customer, nations_of("AMERICA", nation, region), "c_nationkey", "n_nationkey")
    recent = orders.filter(during("o_orderdate", date(1995, 1, 1), date(1997, 1, 1)))
    return (
        join(part.filter(p_type="ECONOMY ANODIZED STEEL"), lineitem, "p_partkey", "l_partkey")
        .pipe(join, recent, "l_orderkey", "o_orderkey")
        .pipe(join, americans, "o_custkey", "c_custkey")
        .pipe(join, join(supplier, nation, "s_nationkey", "n_nationkey"), "l_suppkey", "s_suppkey")
        .group_by(year=col("o_orderdate").dt.year())
        .agg(share(col("n_name") == "BRAZIL"))
        .sort("year")
    )


def q9(
    part: LazyFrame, supplier: LazyFrame, lineitem: LazyFrame, partsupp: LazyFrame, orders: LazyFrame, nation: LazyFrame
) -> LazyFrame:
    return (
        join(part.filter(col("p_name").str.contains("green", literal=True)), partsupp, "p_partkey", "ps_partkey")
        .pipe(join, join(supplier, nation, "s_nationkey", "n_nationkey"), "ps_suppkey", "s_suppkey")
        .join(lineitem, left_on=["p_partkey", "ps_suppkey"], right_on=["l_partkey", "l_suppkey"])
        .pipe(join, orders, "l_orderkey", "o_orderkey")
        .group_by("n_name", year=col("o_orderdate").dt.year())
        .agg(profit=(NET - col("ps_supplycost") * col("l_quantity")).sum())
        .sort("n_name", "year", descending=[False, True])
    )


def q10(customer: LazyFrame, orders: LazyFrame, lineitem: LazyFrame, nation: LazyFrame) -> LazyFrame:
    return (
        orders.filter(during("o_orderdate", date(1993, 10, 1), date(1994, 1, 1)))
        .pipe(join, lineitem.filter(l_returnflag="R"), "o_orderkey", "l_orderkey")
        .group_by("o_custkey")
        .agg(revenue=NET.sum())
        .pipe(join, customer, "o_custkey", "c_custkey")
        .pipe(join, nation, "c_nationkey", "n_nationkey")
        .select("o_custkey", "c_name", "revenue", "c_acctbal", "n_name", "c_address", "c_phone", "c_comment")
        .sort("revenue", descending=True)
        .head(20)
    )


def q11(partsupp: LazyFrame, supplier: LazyFrame, nation: LazyFrame) -> LazyFrame:
    return (
        semi(partsupp, suppliers_of("GERMANY", supplier, nation), "ps_suppkey", "s_suppkey")
        .group_by("ps_partkey")
        .agg(value=(col("ps_supplycost") * col("ps_availqty")).sum())
        .filter(col("value") * 20000 > col("value").sum())
        .sort("value", "ps_partkey", descending=[True, False])
    )


def q12(orders: LazyFrame, lineitem: LazyFrame) -> LazyFrame:
    high = col("o_orderpriority").is_in(["1-URGENT", "2-HIGH"])
    return (
        lineitem.filter(
            col("l_shipmode").is_in(["MAIL", "SHIP"]),
            col("l_commitdate") < col("l_receiptdate"),
            col("l_shipdate") < col("l_commitdate"),
            during("l_receiptdate", date(1994, 1, 1), date(1995, 1, 1)),
        )
        .pipe(join, orders, "l_orderkey", "o_orderkey")
        .group_by("l_shipmode")
        .agg(high=high.sum(), low=high.not_().sum())
        .sort("l_shipmode")
    )


def q13(customer: LazyFrame, orders: LazyFrame) -> LazyFrame:
    counts = orders.filter(~col("o_comment").str.contains("special.*requests")).group_by("o_custkey").len("orders")
    return (
        customer.join(counts, left_on="c_custkey", right_on="o_custkey", how="left")
        .group_by(col("orders").fill_null(0))
        .len()
        .sort("len", "orders", descending=True)
    )


def q14(lineitem: LazyFrame, part: LazyFrame) -> LazyFrame:
    month = lineitem.filter(during("l_shipdate", date(1995, 9, 1), date(1995, 10, 1)))
    return join(month, part, "l_partkey", "p_partkey").select(100 * share(col("p_type").str.starts_with("PROMO")))


def q15(lineitem: LazyFrame, supplier: LazyFrame) -> LazyFrame:
    best = (
        lineitem.filter(during("l_shipdate", date(1996, 1, 1), date(1996, 4, 1)))
        .group_by("l_suppkey")
        .agg(revenue=NET.sum())
        .filter(col("revenue") == col("revenue").max())
    )
    found = join(supplier, best, "s_suppkey", "l_suppkey")
    return found.select("s_suppkey", "s_name", "s_address", "s_phone", "revenue").sort("s_suppkey")


def q16(partsupp: LazyFrame, part: LazyFrame, supplier: LazyFrame) -> LazyFrame:
    criticised = supplier.filter(col("s_comment").str.contains("Customer.*Complaints"))
    return (
        part.filter(
            col("p_brand") != "Brand#45",
            ~col("p_type").str.starts_with("MEDIUM POLISHED"),
            col("p_size").is_in([49, 14, 23, 45, 19, 3, 36, 9]),
        )
        .pipe(join, partsupp, "p_partkey", "ps_partkey")
        .join(criticised, left_on="ps_suppkey", right_on="s_suppkey", how="anti")
        .group_by("p_brand", "p_type", "p_size")
        .agg(suppliers=col("ps_suppkey").n_unique())
        .sort("suppliers", "p_brand", "p_type", "p_size", descending=[True, False, False, False])
    )


def q17(lineitem: LazyFrame, part: LazyFrame) -> LazyFrame:
    return (
        join(part.filter(p_brand="Brand#23", p_container="MED BOX"), lineitem, "p_partkey", "l_partkey")
        .filter(col("l_quantity") < 0.2 * col("l_quantity").mean().over("p_partkey"))
        .select(pl.when(pl.len() > 0).then(col("l_extendedprice").sum().cast(pl.Float64) / 7))
    )


def q18(customer: LazyFrame, orders: LazyFrame, lineitem: LazyFrame) -> LazyFrame:
    large = lineitem.group_by("l_orderkey").agg(col("l_quantity").sum()).filter(col("l_quantity") > 300)
    return (
        join(orders, large, "o_orderkey", "l_orderkey")
        .pipe(join, customer, "o_custkey", "c_custkey")
        .select("c_name", "o_custkey", "o_orderkey", "o_orderdate", "o_totalprice", "l_quantity")
        .sort("o_totalprice", "o_orderdate", descending=[True, False])
        .head(100)
    )


def q19(lineitem: LazyFrame, part: LazyFrame) -> LazyFrame:
    def kind(brand: str, size: int, scale: str, containers: str) -> Expr:
        packed = col("p_container").is_in([f"{scale} {container}" for container in containers.split()])
        return (col("p_brand") == brand) & packed & col("p_size").is_between(1, size)

    least = (
        pl.when(kind("Brand#12", 5, "SM", "CASE BOX PACK PKG"))
        .then(1)
        .when(kind("Brand#23", 10, "MED", "BAG BOX PKG PACK"))
        .then(10)
        .when(kind("Brand#34", 15, "LG", "CASE BOX PACK PKG"))
        .then(20)
    )
    flown = lineitem.filter(col("l_shipmode").is_in(["AIR", "AIR REG"]), l_shipinstruct="DELIVER IN PERSON")
    return (
        join(part.select("p_partkey", least=least).drop_nulls(), flown, "p_partkey", "l_partkey")
        .filter(col("l_quantity").is_between(col("least"), col("least") + 10))
        .select(NET.sum())
    )


def q20(supplier: LazyFrame, nation: LazyFrame, partsupp: LazyFrame, part: LazyFrame, lineitem: LazyFrame) -> LazyFrame:
    forest = part.filter(col("p_name").str.starts_with("forest"))
    excess = (
        lineitem.filter(during("l_shipdate", date(1994, 1, 1), date(1995, 1, 1)))
        .pipe(semi, forest, "l_partkey", "p_partkey")
        .group_by("l_partkey", "l_suppkey")
        .agg(col("l_quantity").sum())
        .join(partsupp, left_on=["l_partkey", "l_suppkey"], right_on=["ps_partkey", "ps_suppkey"])
        .filter(col("ps_availqty") * 2 > col("l_quantity"))
    )
    found = semi(suppliers_of("CANADA", supplier, nation), excess, "s_suppkey", "l_suppkey")
    return found.select("s_name", "s_address").sort("s_name")


def q21(supplier: LazyFrame, lineitem: LazyFrame, orders: LazyFrame, nation: LazyFrame) -> LazyFrame:
    late = col("l_receiptdate") > col("l_commitdate")
    suspects = (
        join(lineitem.filter(late), suppliers_of("SAUDI ARABIA", supplier, nation), "l_suppkey", "s_suppkey")
        .pipe(semi, orders.filter(o_orderstatus="F"), "l_orderkey", "o_orderkey")
        .select("s_name", order="l_orderkey", suspect="l_suppkey")
        .with_row_index("line")
    )
    return (
        join(suspects, lineitem, "order", "l_orderkey")
        .filter(col("suspect") != col("l_suppkey"))
        .group_by("line", "s_name")
        .agg(others_late=late.any())
        .filter(~col("others_late"))
        .group_by("s_name")
        .len()
        .sort("len", "s_name", descending=[True, False])
        .head(100)
    )


def q22(customer: LazyFrame, orders: LazyFrame) -> LazyFrame:
    balance = col("c_acctbal")
    return (
        customer.with_columns(code=col("c_phone").str.slice(0, 2))
        .filter(col("code").is_in(["13", "31", "23", "29", "30", "18", "17"]), balance > 0)
        .filter(balance > balance.mean())
        .join(orders, left_on="c_custkey", right_on="o_custkey", how="anti")
        .group_by("code")
        .agg(pl.len(), balance.sum())
        .sort("code")
    )
