"""Runs the cases of duckdb_queries.rs on DuckDB, and prints each that differs and how many agree."""

import json
import sys
from collections import Counter
from pathlib import Path

import duckdb

Rows = Counter[tuple[object, ...]]


def comparable(value: object) -> object:
    """Floats to ten digits, with one NaN and one zero."""
    return f"{value + 0.0:.9e}" if isinstance(value, float) else value


def rows(db: duckdb.DuckDBPyConnection, sql: str) -> Rows | None:
    """The query's rows in any order, or None if a number overflows."""
    try:
        return Counter(tuple(map(comparable, row)) for row in db.execute(sql).fetchall())
    except (duckdb.OutOfRangeException, duckdb.ConversionException):
        return None


def main(cases: Path) -> None:
    db, loaded, agreeing = duckdb.connect(), None, 0
    for case in json.loads(cases.read_text()):
        if case["folder"] != loaded:
            loaded = case["folder"]
            for name in "lr":
                load = f"CREATE OR REPLACE TABLE {name} AS FROM read_parquet(?)"
                db.execute(load, [f"{loaded}/{name}/*.parquet"])
        ours = case["ours"] and rows(db, f"FROM '{case['ours']}/*.parquet'")
        theirs = rows(db, case["sql"])
        if ours == theirs:
            agreeing += 1
        elif ours is None or theirs is None:
            print(loaded, case["sql"], "overflows only in", "sparkrs" if ours is None else "DuckDB")
        else:
            print(loaded, case["sql"], "only ours:", ours - theirs, "only DuckDB's:", theirs - ours)
    print(agreeing, "agree")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
