"""Each operator's job on Polars. It takes the tables that its SQL names, in the order of `catalogue.FILES`."""

from collections.abc import Callable

import polars as pl
from polars import LazyFrame, col

from .catalogue import OPERATORS

AMOUNT, QUANTITY, ORDER, CUSTOMER = col("amount"), col("quantity"), col("order_id"), col("customer_id")
PAID = col("status") == "paid"


def narrow(orders: LazyFrame) -> LazyFrame:
    return orders.select(ORDER, CUSTOMER, AMOUNT)


def firms(customers: LazyFrame) -> LazyFrame:
    return customers.filter(col("segment") != "consumer")


def joined(orders: LazyFrame, customers: LazyFrame, how: pl._typing.JoinStrategy = "inner") -> LazyFrame:
    return orders.join(customers, left_on="customer_id", right_on="id", how=how, coalesce=False)


def by_customer(*aggregates: pl.Expr) -> Callable[[LazyFrame], LazyFrame]:
    return lambda orders: orders.group_by(CUSTOMER).agg(*aggregates)


def in_turn(value: pl.Expr) -> pl.Expr:
    return value.over(CUSTOMER, order_by=ORDER)


def compared(orders: LazyFrame, how: pl._typing.JoinStrategy) -> LazyFrame:
    paid, others = (orders.filter(test).select(CUSTOMER, QUANTITY) for test in (PAID, ~PAID))
    return paid.join(others, on=["customer_id", "quantity"], how=how).unique()


def cogroup(orders: LazyFrame, customers: LazyFrame) -> LazyFrame:
    both = joined(orders.group_by(CUSTOMER).agg(ORDER), customers.group_by("id").agg("segment"), "full")
    return both.select("id", ORDER.fill_null([]), "segment")


def ntile(orders: LazyFrame) -> LazyFrame:
    place, rows = in_turn(pl.int_range(pl.len())), pl.len().over(CUSTOMER).cast(pl.Int64)
    placed = orders.select(ORDER, place=place, size=rows // 4, longer=rows % 4)
    place, size, longer = col("place"), col("size"), col("longer")
    tile = pl.when(place < longer * (size + 1)).then(place // (size + 1)).otherwise((place - longer) // size)
    return placed.select(ORDER, tile + 1)


def describe(orders: LazyFrame) -> LazyFrame:
    both = col("amount", "quantity")
    statistics = [both.count(), both.mean(), both.std(), both.min(), both.max()]
    return orders.select(value.name.suffix(str(number)) for number, value in enumerate(statistics))


def unchanged(table: LazyFrame) -> LazyFrame:
    return table


QUERIES: dict[str, Callable[..., LazyFrame]] = {
    **{name: unchanged for name, operator in OPERATORS.items() if operator.sql.startswith("SELECT * FROM")},
    "range": lambda orders: orders.select(pl.int_range(ORDER.max()) * 2),
    "filter": lambda orders: orders.filter(PAID, AMOUNT > 1000).select(ORDER, AMOUNT),
    "filter-or": lambda orders: orders.filter((QUANTITY > 15) | (AMOUNT < 100)).select(ORDER),
    "filter-text": lambda orders: orders.filter(
        col("note").str.contains("door", literal=True) | col("product").str.starts_with("SKU-11")
    ).select(ORDER),
    "map": lambda orders: orders.select(ORDER, AMOUNT * QUANTITY + 5),
    "map-text": lambda orders: orders.select(ORDER, pl.format("{}/{}", col("product").str.to_lowercase(), "country")),
    "map-format": lambda orders: orders.select(pl.format("{}-{}", "country", ORDER)),
    "map-to_string": lambda orders: orders.select(ORDER.cast(pl.String)),
    "map-unwrap_or": lambda orders: orders.select(ORDER, col("note").fill_null("none")),
    "map-mut": lambda orders: orders.with_columns(AMOUNT * 2),
    "add-column": lambda orders: orders.with_columns(total=AMOUNT * QUANTITY),
    "filter_map": lambda orders: orders.drop_nulls("note").select(ORDER, col("note").str.len_bytes()),
    "flat_map": lambda orders: orders.select(col("region").str.split(" ")).explode("region"),
    "try_map": lambda orders: orders.select(col("product").str.slice(4).cast(pl.Int64)),
    "map_partitions": lambda orders: orders.select(ORDER + CUSTOMER),
    "key_by": lambda orders: orders.select(CUSTOMER, AMOUNT * 2),
    "zip_with_index": lambda orders: orders.select(ORDER).with_row_index(),
    "union": lambda orders: pl.concat([narrow(orders.filter(test)) for test in (PAID, QUANTITY > 10)]),
    "sample": lambda orders: orders.select(AMOUNT.sample(fraction=0.1).mean().is_between(850, 1150)),
    "limit": lambda orders: orders.head(1000),
    "broadcast": lambda orders, customers: joined(orders, customers).select(ORDER, "joined_on"),
    "agg": lambda orders: orders.select(
        pl.len(), QUANTITY.sum(), AMOUNT.mean(), AMOUNT.min().alias("low"), ORDER.max()
    ),
    "group_by": lambda orders: orders.group_by("region", "country").agg(
        col("note").count(), QUANTITY.sum(), AMOUNT.mean(), high=AMOUNT.max()
    ),
    "group_by-many": by_customer(pl.len(), AMOUNT.sum()),
    "group_by-text": lambda orders: orders.group_by("product").agg(col("region").min(), col("note").max()),
    "stddev": lambda orders: orders.group_by("country").agg(AMOUNT.std(), QUANTITY.var()),
    "count_distinct": lambda orders: orders.group_by("region").agg(CUSTOMER.n_unique()),
    "count_distinct-mixed": lambda orders: orders.group_by("region").agg(
        CUSTOMER.n_unique(), col("product").n_unique(), AMOUNT.sum()
    ),
    "approx_count_distinct": lambda orders: orders.group_by("region").agg(
        ORDER.approx_n_unique().is_between(pl.len() // 2, pl.len() * 2)
    ),
    "percentile": lambda orders: orders.group_by("region").agg(AMOUNT.median(), high=AMOUNT.quantile(0.75, "linear")),
    "median": lambda orders: orders.select(AMOUNT.median()),
    "max_by": by_customer(col("product").max_by(ORDER)),
    "first": by_customer(AMOUNT.first(), QUANTITY.last()),
    "collect_list": by_customer(ORDER),
    "collect_set": by_customer(col("country").unique()),
    "aggregate": by_customer(ORDER.bitwise_xor()),
    "reduce_by_key": by_customer(AMOUNT.max()),
    "aggregate_by_key": by_customer(AMOUNT.max()),
    "group_by_key": by_customer(ORDER),
    "cogroup": cogroup,
    "flat_map_groups": lambda orders: by_customer(ORDER.bottom_k(2))(orders).select(ORDER).explode("order_id"),
    "distinct": lambda orders: orders.select(CUSTOMER, "country").unique(),
    "distinct_by": lambda orders: narrow(orders).unique("customer_id", keep="first"),
    "intersect": lambda orders: compared(orders, "semi"),
    "except": lambda orders: compared(orders, "anti"),
    "join": lambda orders, customers: joined(orders, firms(customers)).select(ORDER, "name"),
    "left_join": lambda orders, customers: joined(orders, firms(customers), "left").select(ORDER, "name"),
    "right_join": lambda orders, customers: joined(orders.filter(QUANTITY > 10), customers, "right").select(
        ORDER, "name"
    ),
    "full_join": lambda orders, customers: joined(orders.filter(QUANTITY > 10), firms(customers), "full").select(
        ORDER, "name"
    ),
    "semi_join": lambda orders, customers: joined(orders, firms(customers), "semi").select(ORDER),
    "anti_join": lambda orders, customers: joined(orders, firms(customers), "anti").select(ORDER),
    "join-on": lambda orders, customers: (
        joined(orders, customers)
        .filter(col("segment") == "government", QUANTITY > 10, col("id") < ORDER)
        .select(ORDER, "name")
    ),
    "join-text": lambda orders: orders.join(
        orders.group_by("product", "region").agg(sold=QUANTITY.sum()), on=["product", "region"]
    ).select(ORDER, "sold"),
    "and_join": lambda orders, customers: (
        joined(orders, firms(customers))
        .join(customers, left_on="order_id", right_on="id")
        .select(ORDER, "segment", "joined_on_right")
    ),
    "join_by_key": lambda orders, customers: joined(orders, customers).select(CUSTOMER, AMOUNT, "joined_on"),
    "cross_join": lambda orders, customers: orders.join(customers.filter(col("id") <= 4), how="cross").select(
        ORDER, "id"
    ),
    "sort_by": lambda orders: narrow(orders).sort(AMOUNT, ORDER, descending=[True, False]),
    "sort_by-text": lambda orders: orders.select("product", ORDER).sort("product", ORDER),
    "sort_by-wide": lambda orders: orders.sort(CUSTOMER, ORDER),
    "sort_by-limit": lambda orders: orders.sort(AMOUNT, ORDER, descending=[True, False]).head(100),
    "rank": lambda orders: orders.select(
        ORDER, QUANTITY.rank("min").over(CUSTOMER), dense=QUANTITY.rank("dense").over(CUSTOMER)
    ),
    "ntile": ntile,
    "lag": lambda orders: orders.select(ORDER, in_turn(AMOUNT.shift(1)), in_turn(QUANTITY.shift(-1))),
    "window-running": lambda orders: orders.select(ORDER, QUANTITY.cum_sum().over("region", order_by=ORDER)),
    "window-group": lambda orders: orders.select(ORDER, AMOUNT / AMOUNT.mean().over("country")),
    "window-rows": lambda orders: orders.select(ORDER, in_turn(AMOUNT.rolling_mean(7, min_samples=1))),
    "window-range": lambda orders: orders.select(ORDER, QUANTITY.rolling_sum_by(ORDER, "5001i").over("country")),
    "count": lambda orders: orders.filter(QUANTITY > 1).select(pl.len()),
    **dict.fromkeys(
        ["sum", "reduce", "fold", "foreach", "foreach_partition"], lambda orders: orders.select(QUANTITY.sum())
    ),
    "iter": lambda orders: orders.select(QUANTITY),
    "max": lambda orders: orders.select(col("product").max()),
    "count_by_value": lambda orders: orders.group_by("product").len(),
    "collect": narrow,
    "take": lambda orders: orders.head(10),
    "describe": describe,
    "write-csv-gzip": lambda orders: orders.filter(QUANTITY > 3).select(ORDER),
    "write-text": lambda orders: orders.select("product"),
}
