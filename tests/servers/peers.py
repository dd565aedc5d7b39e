"""Has one engine check the tables in ROOT/ours, and write the same rows to ROOT/theirs: peers.py ENGINE ROOT."""

import math
import os
import sys
import time
from datetime import UTC, date, datetime
from decimal import Decimal
from pathlib import Path
from typing import Any, Protocol

import duckdb
import polars as pl
import pyarrow as pa
from pyspark.sql import SparkSession
from pyspark.sql.pandas.types import from_arrow_schema
from pyspark.sql.types import StructType

Row = dict[str, Any]

TYPES = {
    "id": pa.int32(),
    "flag": pa.bool_(),
    "tiny": pa.int8(),
    "small": pa.int16(),
    "big": pa.int64(),
    "count": pa.int64(),
    "single": pa.float32(),
    "double": pa.float64(),
    "text": pa.string(),
    "day": pa.date32(),
    "at": pa.timestamp("us", "UTC"),
    "price": pa.decimal128(12, 2),
    "wide": pa.decimal128(38, 10),
    "status": pa.string(),
    "list": pa.list_(pa.int32()),
    "point": pa.struct({"x": pa.int32(), "label": pa.string()}),
    "special": pa.float64(),
    "bytes": pa.binary(),
    "map": pa.map_(pa.string(), pa.int64()),
    "label": pa.string(),
}
FIRST: Row = {
    "id": 1,
    "flag": True,
    "tiny": -(2**7),
    "small": -(2**15),
    "big": -(2**63),
    "count": 2**63 - 1,
    "single": 1.5,
    "double": 0.1 + 0.2,
    "text": 'a, "b"\nc é😀\\',
    "day": date(2026, 3, 1),
    "at": datetime(2026, 3, 1, 8, 15, 0, 123456, UTC),
    "price": Decimal("-9999999999.99"),
    "wide": Decimal("1234567890123456789012345678.0123456789"),
    "status": "Paid",
    "list": [1, None],
    "point": {"x": 1, "label": "p"},
    "special": math.inf,
    "bytes": b"\x00\xff",
    "map": {"a": 1, "b": None},
}
SECOND: Row = FIRST | {
    "id": 2,
    "flag": False,
    "double": -1e300,
    "text": "",
    "day": date(1500, 1, 1),
    "at": datetime(1899, 12, 31, 23, 59, 59, 0, UTC),
    "price": Decimal("0.05"),
    "wide": Decimal(0),
    "status": "Open",
    "list": [],
    "point": {"x": 2, "label": None},
    "special": -math.inf,
}
THIRD: Row = (
    FIRST | dict.fromkeys(["double", "text", "day", "at", "price", "list", "point"]) | {"id": 3, "special": math.nan}
)
LABELS = ["a/b", "../x", "50%", "%41", "k=v", "a b+c", "é😀", "*?[#'\"", "00501", None]
PARTITIONS = ["label", "day", "at"]


def without(*names: str) -> list[Row]:
    return [{name: value for name, value in row.items() if name not in names} for row in (FIRST, SECOND, THIRD)]


TABLES: dict[str, list[Row]] = {
    "csv": without("list", "point", "bytes", "map"),
    "json": without("special", "bytes", "map"),
    "parquet": without(),
    "folders": [
        {"id": number, "label": label, "day": date(2026, 3, 1), "at": datetime(2026, 3, 1, 8, 15, tzinfo=UTC)}
        for number, label in enumerate(LABELS)
    ],
}


def arrow(kind: str) -> pa.Table:
    return pa.Table.from_pylist(TABLES[kind], pa.schema({name: TYPES[name] for name in TABLES[kind][0]}))


class Engine(Protocol):
    def read(self, kind: str, path: Path) -> list[Row]: ...

    def write(self, kind: str, path: Path) -> None: ...


class Spark:
    def __init__(self) -> None:
        os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
        os.environ["LC_ALL"] = "C.UTF-8"
        builder = SparkSession.Builder().master("local[1]").config("spark.ui.enabled", "false")
        builder = builder.config("spark.sql.session.timeZone", "UTC")
        for calendar in ("datetime", "int96"):
            builder = builder.config(f"spark.sql.parquet.{calendar}RebaseModeInWrite", "CORRECTED")
        self.session = builder.getOrCreate()

    def schema(self, kind: str) -> StructType:
        return from_arrow_schema(arrow(kind).schema)

    def read(self, kind: str, path: Path) -> list[Row]:
        reader = self.session.read
        if kind == "csv":
            frame = reader.csv(str(path), self.schema(kind), header=True, multiLine=True, escape='"', nullValue="\\N")
        else:
            frame = reader.json(str(path), self.schema(kind)) if kind == "json" else reader.parquet(str(path))
        return [row.asDict(recursive=True) for row in frame.collect()]

    def write(self, kind: str, path: Path) -> None:
        writer = self.session.createDataFrame(TABLES[kind], self.schema(kind)).write
        microseconds = "yyyy-MM-dd'T'HH:mm:ss.SSSSSSXXX"
        if kind == "csv":
            writer.csv(str(path), header=True, escape='"', timestampFormat=microseconds)
        elif kind == "json":
            writer.json(str(path), timestampFormat=microseconds)
        else:
            writer.parquet(str(path), partitionBy=PARTITIONS if kind == "folders" else None)


class DuckDB:
    def __init__(self) -> None:
        self.connection = duckdb.connect(config={"autoinstall_known_extensions": False})
        self.connection.execute("SET TimeZone = 'UTC'")

    def read(self, kind: str, path: Path) -> list[Row]:
        like = self.connection.from_arrow(arrow(kind))
        types = {name: str(of) for name, of in zip(like.columns, like.types, strict=True)}
        files = str(path if path.is_file() else path / "**" / "part-*")
        if kind == "csv":
            options = "header = true, quote = '\"', escape = '\"', allow_quoted_nulls = false, types = $2"
            result = self.connection.sql(f"FROM read_csv($1, {options})", params=[files, types])
        elif kind == "json":
            result = self.connection.sql("FROM read_json($1, columns = $2)", params=[files, types])
        else:
            # DuckDB takes an escaped timestamp in a folder for text, also where Spark wrote it.
            options = ", hive_types = {'at': 'TIMESTAMPTZ'}" if kind == "folders" else ""
            result = self.connection.sql(f"FROM read_parquet($1{options})", params=[files])
        return list(result.to_arrow_table().to_pylist())

    def write(self, kind: str, path: Path) -> None:
        self.connection.register("rows", arrow(kind))
        options = 'FORMAT parquet, PARTITION_BY (label, day, "at")' if kind == "folders" else f"FORMAT {kind}"
        self.connection.execute(f"COPY (FROM rows) TO $1 ({options})", [str(path)])


class Polars:
    def read(self, kind: str, path: Path) -> list[Row]:
        schema = pl.DataFrame(arrow(kind)).schema
        if kind == "csv":
            frame = pl.scan_csv(path, schema=schema)
        elif kind == "json":
            # Polars reads a JSON number only as a float.
            frame = pl.scan_ndjson(path, schema={**schema, "price": pl.Float64, "wide": pl.Float64})
        else:
            frame = pl.scan_parquet(path)
        return frame.collect().to_dicts()

    def write(self, kind: str, path: Path) -> None:
        frame = pl.DataFrame(arrow(kind))
        if kind == "csv":
            frame.write_csv(path)
        elif kind == "json":
            frame.write_ndjson(path)
        else:
            frame.write_parquet(path, partition_by=PARTITIONS if kind == "folders" else None)


def comparable(name: str, value: object) -> object:
    """One form for what engines give in several: NaN, an instant, bytes and maps."""
    if isinstance(value, float) and math.isnan(value):
        return "NaN"
    if isinstance(value, datetime):
        return value.astimezone(UTC)
    if name == "map" and isinstance(value, list):
        return dict((entry["key"], entry["value"]) if isinstance(entry, dict) else entry for entry in value)
    return value


def differences(found: list[Row], expected: list[Row]) -> list[str]:
    if len(found) != len(expected):
        return [f"{len(found)} rows, not {len(expected)}"]
    return [
        f"row {right['id']}, {name}: {left[name]!r}, not {value!r}"
        for left, right in zip(sorted(found, key=lambda row: row["id"]), expected, strict=True)
        for name, value in right.items()
        if comparable(name, left[name]) != comparable(name, value)
        and not (isinstance(left[name], float) and isinstance(value, Decimal) and math.isclose(left[name], value))
    ]


def main(name: str, root: Path) -> None:
    # Spark hands timestamps to Python in the local zone.
    os.environ["TZ"] = "UTC"
    time.tzset()
    engine: Engine = Spark() if name == "spark" else DuckDB() if name == "duckdb" else Polars()
    (root / "theirs").mkdir()
    for kind in TABLES:
        engine.write(kind, root / "theirs" / kind)
    ours = {kind: kind for kind in TABLES} | {"single.csv.gz": "csv", "single.parquet": "parquet"}
    wrong = [
        f"{table}: {difference}"
        for table, kind in ours.items()
        for difference in differences(engine.read(kind, root / "ours" / table), TABLES[kind])
    ]
    sys.exit("\n".join(wrong) or None)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
