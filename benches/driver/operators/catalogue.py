"""The job that times each operator, in SQL. benches/src/bin/operators has ours, and polars.py here Polars'."""

import re
from dataclasses import dataclass
from typing import Literal

# Each size's share of the suite's inputs.
SIZES = {"small": 0.001, "large": 0.1}

FILES = {
    "orders": "orders.parquet",
    "customers": "customers.parquet",
    "orders_csv": "orders.csv",
    "orders_json": "orders.jsonl",
    "lines": "access.log",
}

Check = Literal["rows", "order", "count"]
"""What two answers share: their rows, those in the same order, or only their number."""


@dataclass(frozen=True)
class Output:
    """The files that a job writes."""

    format: Literal["parquet", "csv", "json"]
    compression: Literal["uncompressed", "snappy", "zstd", "gzip"]
    partition_by: str | None = None
    header: bool = True


@dataclass(frozen=True)
class Operator:
    """A job, whose result every engine holds in memory as columns unless it is an `output`."""

    name: str
    sql: str
    ways: tuple[str, ...] = ()
    """How else than by closures our side writes it. Each is a workload `name:way`."""
    check: Check = "rows"
    output: Output | None = None
    alone: bool = False
    """No peer has such an operator, so the SQL only checks the answer."""
    streams: bool = False
    """The result's one column is handed to the caller as it is computed, and the caller adds it up."""

    def workloads(self) -> list[str]:
        return [self.name, *(f"{self.name}:{way}" for way in self.ways)]

    def tables(self) -> dict[str, str]:
        return {table: file for table, file in FILES.items() if re.search(rf"(FROM|JOIN) {table}\b", self.sql)}


_STRINGS = ("strings", "row-strings")
_EVERY_WAY = (*_STRINGS, "row-closure")
_ALL = "SELECT * FROM orders"
_NARROW = "SELECT order_id, customer_id, amount FROM orders"
_FIRMS = "(SELECT * FROM customers WHERE segment <> 'consumer') firms"
_BULK = "(SELECT * FROM orders WHERE quantity > 10) bulk"
_BY_CUSTOMER = "FROM orders GROUP BY customer_id"
_PAIRS = "SELECT customer_id, quantity FROM orders WHERE status"
_IN_TURN = "PARTITION BY customer_id ORDER BY order_id"
_TOTAL = "SELECT sum(quantity) FROM orders"
_LARGEST = "SELECT customer_id, max(amount) FROM orders GROUP BY customer_id"

_OPERATORS = (
    # Readers.
    Operator("read-parquet", _ALL, ("row",)),
    Operator("read-csv", "SELECT * FROM orders_csv", ("row",)),
    Operator("read-json", "SELECT * FROM orders_json", ("row",)),
    Operator("read-text", "SELECT * FROM lines"),
    Operator("range", "SELECT n * 2 FROM (SELECT unnest(range(max(order_id))) AS n FROM orders) numbers"),
    Operator("parallelize", _NARROW, alone=True),
    Operator("from_arrow", _ALL, alone=True),
    # Operators on single rows.
    Operator("filter", "SELECT order_id, amount FROM orders WHERE status = 'paid' AND amount > 1000", _EVERY_WAY),
    Operator("filter-or", "SELECT order_id FROM orders WHERE quantity > 15 OR amount < 100", _STRINGS),
    Operator("filter-text", "SELECT order_id FROM orders WHERE note LIKE '%door%' OR product LIKE 'SKU-11%'", _STRINGS),
    Operator("map", "SELECT order_id, amount * quantity + 5 FROM orders", _EVERY_WAY),
    Operator("map-text", "SELECT order_id, lower(product) || '/' || country FROM orders"),
    Operator("map-format", "SELECT country || '-' || CAST(order_id AS VARCHAR) FROM orders"),
    Operator("map-to_string", "SELECT CAST(order_id AS VARCHAR) FROM orders"),
    Operator("map-unwrap_or", "SELECT order_id, coalesce(note, 'none') FROM orders"),
    Operator("map-mut", "SELECT * REPLACE (amount * 2 AS amount) FROM orders"),
    Operator("add-column", "SELECT *, amount * quantity FROM orders", ("row-closure",)),
    Operator("filter_map", "SELECT order_id, length(note) FROM orders WHERE note IS NOT NULL"),
    Operator("flat_map", "SELECT unnest(string_split(region, ' ')) FROM orders"),
    Operator("try_map", "SELECT CAST(substr(product, 5) AS BIGINT) FROM orders"),
    Operator("map_partitions", "SELECT order_id + customer_id FROM orders"),
    Operator("key_by", "SELECT customer_id, amount * 2 FROM orders"),
    Operator("zip_with_index", "SELECT order_id, row_number() OVER () - 1 FROM orders", check="count"),
    Operator("as_typed", _ALL),
    Operator("union", f"{_NARROW} WHERE status = 'paid' UNION ALL {_NARROW} WHERE quantity > 10"),
    Operator("sample", "SELECT avg(amount) BETWEEN 850 AND 1150 FROM orders WHERE random() < 0.1"),
    Operator("limit", f"{_ALL} LIMIT 1000", check="count"),
    Operator("broadcast", "SELECT order_id, joined_on FROM orders JOIN customers ON customer_id = id"),
    # Aggregates.
    Operator("agg", "SELECT count(*), sum(quantity), avg(amount), min(amount), max(order_id) FROM orders", _STRINGS),
    Operator(
        "group_by",
        "SELECT region, country, count(note), sum(quantity), avg(amount), max(amount) FROM orders GROUP BY 1, 2",
        _STRINGS,
    ),
    Operator("group_by-many", f"SELECT customer_id, count(*), sum(amount) {_BY_CUSTOMER}", _EVERY_WAY),
    Operator("group_by-text", "SELECT product, min(region), max(note) FROM orders GROUP BY product"),
    Operator("stddev", "SELECT country, stddev(amount), var_samp(quantity) FROM orders GROUP BY country"),
    Operator("count_distinct", "SELECT region, count(DISTINCT customer_id) FROM orders GROUP BY region"),
    Operator(
        "count_distinct-mixed",
        "SELECT region, count(DISTINCT customer_id), count(DISTINCT product), sum(amount) FROM orders GROUP BY region",
    ),
    Operator(
        "approx_count_distinct",
        "SELECT region, approx_count_distinct(order_id) BETWEEN count(*) / 2 AND count(*) * 2 FROM orders GROUP BY 1",
    ),
    Operator("percentile", "SELECT region, median(amount), quantile_cont(amount, 0.75) FROM orders GROUP BY region"),
    Operator("median", "SELECT median(amount) FROM orders"),
    Operator("max_by", f"SELECT customer_id, arg_max(product, order_id) {_BY_CUSTOMER}"),
    Operator("first", f"SELECT customer_id, arg_min(amount, order_id), arg_max(quantity, order_id) {_BY_CUSTOMER}"),
    Operator("collect_list", f"SELECT customer_id, array_agg(order_id) {_BY_CUSTOMER}"),
    Operator("collect_set", f"SELECT customer_id, array_agg(DISTINCT country) {_BY_CUSTOMER}"),
    Operator("aggregate", f"SELECT customer_id, bit_xor(order_id) {_BY_CUSTOMER}"),
    Operator("reduce_by_key", _LARGEST),
    Operator("aggregate_by_key", _LARGEST),
    Operator("group_by_key", f"SELECT customer_id, array_agg(order_id) {_BY_CUSTOMER}"),
    Operator(
        "cogroup",
        f"""SELECT id, coalesce(ids, []), segments FROM (SELECT customer_id, array_agg(order_id) AS ids {_BY_CUSTOMER}) a
        FULL JOIN (SELECT id, array_agg(segment) AS segments FROM customers GROUP BY id) b ON customer_id = id""",
    ),
    Operator(
        "flat_map_groups",
        f"SELECT order_id FROM (SELECT order_id, row_number() OVER ({_IN_TURN}) AS n FROM orders) t WHERE n <= 2",
    ),
    Operator("distinct", "SELECT DISTINCT customer_id, country FROM orders", ("row-strings",)),
    Operator(
        "distinct_by",
        f"SELECT min(order_id), customer_id, arg_min(amount, order_id) {_BY_CUSTOMER}",
    ),
    Operator("intersect", f"{_PAIRS} = 'paid' INTERSECT {_PAIRS} <> 'paid'"),
    Operator("except", f"{_PAIRS} = 'paid' EXCEPT {_PAIRS} <> 'paid'"),
    # Joins.
    Operator("join", f"SELECT order_id, name FROM orders JOIN {_FIRMS} ON customer_id = id", ("row-closure",)),
    Operator("left_join", f"SELECT order_id, name FROM orders LEFT JOIN {_FIRMS} ON customer_id = id"),
    Operator("right_join", f"SELECT order_id, name FROM {_BULK} RIGHT JOIN customers ON customer_id = id"),
    Operator("full_join", f"SELECT order_id, name FROM {_BULK} FULL JOIN {_FIRMS} ON customer_id = id"),
    Operator("semi_join", f"SELECT order_id FROM orders SEMI JOIN {_FIRMS} ON customer_id = id"),
    Operator("anti_join", f"SELECT order_id FROM orders ANTI JOIN {_FIRMS} ON customer_id = id"),
    Operator(
        "join-on",
        """SELECT order_id, name FROM orders JOIN customers
        ON customer_id = id AND segment = 'government' AND quantity > 10 AND id < order_id""",
    ),
    Operator(
        "join-text",
        """SELECT order_id, sold FROM orders
        JOIN (SELECT product, region, sum(quantity) AS sold FROM orders GROUP BY 1, 2) sales USING (product, region)""",
    ),
    Operator(
        "and_join",
        f"""SELECT order_id, firms.segment, customers.joined_on FROM orders
        JOIN {_FIRMS} ON customer_id = firms.id JOIN customers ON order_id = customers.id""",
    ),
    Operator("join_by_key", "SELECT id, amount, joined_on FROM orders JOIN customers ON customer_id = id"),
    Operator("cross_join", "SELECT order_id, id FROM orders CROSS JOIN (SELECT id FROM customers WHERE id <= 4) few"),
    # Sorts and windows.
    Operator("sort_by", f"{_NARROW} ORDER BY amount DESC, order_id", _STRINGS, check="order"),
    Operator("sort_by-text", "SELECT product, order_id FROM orders ORDER BY product, order_id", check="order"),
    Operator("sort_by-wide", f"{_ALL} ORDER BY customer_id, order_id", check="order"),
    Operator("sort_by-limit", f"{_ALL} ORDER BY amount DESC, order_id LIMIT 100", _EVERY_WAY, check="order"),
    Operator("sort_within_partitions", _NARROW, alone=True),
    Operator(
        "rank",
        """SELECT order_id, rank() OVER w, dense_rank() OVER w FROM orders
        WINDOW w AS (PARTITION BY customer_id ORDER BY quantity)""",
    ),
    Operator("ntile", f"SELECT order_id, ntile(4) OVER ({_IN_TURN}) FROM orders"),
    Operator("lag", f"SELECT order_id, lag(amount) OVER ({_IN_TURN}), lead(quantity) OVER ({_IN_TURN}) FROM orders"),
    Operator(
        "window-running", "SELECT order_id, sum(quantity) OVER (PARTITION BY region ORDER BY order_id) FROM orders"
    ),
    Operator("window-group", "SELECT order_id, amount / avg(amount) OVER (PARTITION BY country) FROM orders"),
    Operator("window-rows", f"SELECT order_id, avg(amount) OVER ({_IN_TURN} ROWS 6 PRECEDING) FROM orders"),
    Operator(
        "window-range",
        "SELECT order_id, sum(quantity) OVER (PARTITION BY country ORDER BY order_id RANGE 5000 PRECEDING) FROM orders",
    ),
    # Partitions and caches.
    *(Operator(name, _NARROW, alone=True) for name in ("repartition", "repartition_by", "partition_with", "coalesce")),
    *(Operator(name, _NARROW, alone=True) for name in ("cache", "persist-disk", "checkpoint")),
    Operator("glom", "SELECT order_id FROM orders", alone=True),
    # Actions.
    Operator("count", "SELECT count(*) FROM orders WHERE quantity > 1"),
    Operator("sum", _TOTAL),
    Operator("max", "SELECT max(product) FROM orders"),
    *(Operator(name, _TOTAL) for name in ("reduce", "fold", "foreach", "foreach_partition")),
    Operator("iter", "SELECT quantity FROM orders", streams=True),
    Operator("count_by_value", "SELECT product, count(*) FROM orders GROUP BY product"),
    Operator("collect", _NARROW),
    Operator("collect_arrow", _ALL),
    Operator("take", "SELECT * FROM orders_csv LIMIT 10", ("impure",), check="count"),
    Operator(
        "describe",
        """SELECT count(amount), avg(amount), stddev(amount), min(amount), max(amount),
        count(quantity), avg(quantity), stddev(quantity), min(quantity) * 1e0, max(quantity) * 1e0 FROM orders""",
        check="count",
    ),
    # Writers.
    Operator("write-parquet", _ALL, ("row",), output=Output("parquet", "snappy")),
    Operator("write-zstd", _ALL, output=Output("parquet", "zstd")),
    Operator("write-single_file", _ALL, output=Output("parquet", "snappy")),
    Operator("write-partition_by", _ALL, output=Output("parquet", "snappy", "country")),
    Operator("write-csv", _ALL, output=Output("csv", "uncompressed")),
    Operator("write-csv-gzip", "SELECT order_id FROM orders WHERE quantity > 3", output=Output("csv", "gzip")),
    Operator("write-json", _ALL, output=Output("json", "uncompressed")),
    Operator("write-text", "SELECT product FROM orders", output=Output("csv", "uncompressed", header=False)),
)

OPERATORS = {operator.name: operator for operator in _OPERATORS}
