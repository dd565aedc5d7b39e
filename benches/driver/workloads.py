"""What the benchmark runs: each workload's job, its input tables and the engines that take part."""

from dataclasses import dataclass, field
from typing import Literal

OURS = "sparkrs"
PEERS = ("duckdb", "polars", "datafusion")
SPARK = "spark"
ENGINES = (OURS, *PEERS, SPARK)

GROUPS = {"suite": "The suite", "shapes": "Other shapes", "tpch": "TPC-H"}

# The columns of orders in CSV and JSON. Every peer is told them, so that none spends time guessing.
ORDER_COLUMNS = {
    "order_id": "BIGINT",
    "customer_id": "BIGINT",
    "product": "VARCHAR",
    "region": "VARCHAR",
    "country": "VARCHAR",
    "quantity": "INTEGER",
    "amount": "DOUBLE",
    "status": "VARCHAR",
    "ordered_at": "TIMESTAMP",
    "note": "VARCHAR",
}

Format = Literal["parquet", "csv", "json", "text"]


def format_of(file: str) -> Format:
    """A table's format, by its name. A folder holds Parquet."""
    formats: dict[str, Format] = {"csv": "csv", "jsonl": "json", "txt": "text", "log": "text"}
    return formats.get(file.rpartition(".")[2], "parquet")


@dataclass(frozen=True)
class Workload:
    """One row of the report."""

    name: str
    group: str
    binary: str
    """The program in benches/src/bin that holds our side."""
    job: str
    """The query that the peers run."""
    tables: dict[str, str] = field(default_factory=dict)
    """Each table's file in the data folder."""
    engines: tuple[str, ...] = ENGINES
    writes: bool = False
    """Whether the answer is a Parquet table rather than rows."""
    baseline: str | None = None
    """Another workload whose time on sparkrs this one is also held against."""


def _revenue(name: str, group: str, file: str, baseline: str | None = None) -> Workload:
    return Workload(f"revenue-{name}", group, "revenue", "revenue", {"orders": file}, baseline=baseline)


def _tpch(number: int, tables: str) -> Workload:
    files = {table: f"tpch/{table}.parquet" for table in tables.split()}
    return Workload(f"q{number}", "tpch", "tpch", f"q{number}", files, (OURS, *PEERS))


def _clicks(name: str, baseline: str | None = None) -> Workload:
    tables = {"clicks": f"clicks-{name}.parquet", "customers": "customers.parquet"}
    return Workload(f"join-{name}", "shapes", "join", "clicks", tables, baseline=baseline)


_ORDERS = {"orders": "orders.parquet"}

_TPCH_INPUTS = (
    "lineitem",
    "part supplier partsupp nation region",
    "customer orders lineitem",
    "orders lineitem",
    "customer orders lineitem supplier nation region",
    "lineitem",
    "supplier lineitem orders customer nation",
    "part supplier lineitem orders customer nation region",
    "part supplier lineitem partsupp orders nation",
    "customer orders lineitem nation",
    "partsupp supplier nation",
    "orders lineitem",
    "customer orders",
    "lineitem part",
    "lineitem supplier",
    "partsupp part supplier",
    "lineitem part",
    "customer orders lineitem",
    "lineitem part",
    "supplier nation partsupp part lineitem",
    "supplier lineitem orders nation",
    "customer orders",
)

WORKLOADS = {
    workload.name: workload
    for workload in (
        _revenue("parquet", "suite", "orders.parquet"),
        _revenue("csv", "suite", "orders.csv"),
        _revenue("json", "suite", "orders.jsonl"),
        _revenue("small", "suite", "orders-small.csv"),
        Workload("many-keys", "suite", "keys", "many-keys", _ORDERS),
        Workload("distinct", "suite", "keys", "distinct", _ORDERS),
        Workload("join", "suite", "join", "join", {**_ORDERS, "customers": "customers.parquet"}),
        Workload("window", "suite", "window", "window", _ORDERS),
        Workload("sort-write", "suite", "write", "sort-write", _ORDERS, writes=True),
        Workload("convert", "suite", "write", "convert", {"orders": "orders.csv"}, writes=True),
        Workload("word-count", "suite", "text", "word-count", {"lines": "words.txt"}),
        Workload("log-parse", "suite", "text", "log-parse", {"lines": "access.log"}),
        Workload("pagerank", "suite", "pagerank", "pagerank", {"links": "links.parquet"}),
        _revenue("tenfold", "shapes", "orders-tenfold", baseline="revenue-parquet"),
        _revenue("many-files", "shapes", "orders-many-files"),
        _revenue("wide", "shapes", "orders-wide.parquet"),
        Workload("revenue-strings", "shapes", "strings", "revenue", _ORDERS, baseline="revenue-parquet"),
        _clicks("even"),
        _clicks("skewed", baseline="join-even"),
        Workload("plain-loop", "shapes", "chain", "chain", engines=(OURS,)),
        Workload("fused-chain", "shapes", "chain", "chain", engines=(OURS,), baseline="plain-loop"),
        Workload("empty-tasks", "shapes", "tasks", "empty-tasks", engines=(OURS,)),
        *(_tpch(number, tables) for number, tables in enumerate(_TPCH_INPUTS, start=1)),
    )
}
