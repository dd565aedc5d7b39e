"""Has each peer read FOLDER/ours and write it again as FOLDER/PEER, with a column of what it took some values for."""

import sys
from pathlib import Path

import duckdb
import polars as pl
from pyspark.sql import SparkSession

SHOWN = """concat_ws(' ', day, year({at}), minute({at}), price, hash) AS shown"""


def copy_with_duckdb(folder: Path) -> None:
    db = duckdb.connect()
    db.execute("SET TimeZone = 'UTC'")
    rows = db.read_parquet(str(folder / "ours" / "*.parquet"))
    rows.project("*, " + SHOWN.format(at='"at"')).write_parquet(str(folder / "duckdb"))


def copy_with_polars(folder: Path) -> None:
    parts = [pl.col("day"), pl.col("at").dt.year(), pl.col("at").dt.minute(), pl.col("price"), pl.col("hash")]
    rows = pl.read_parquet(folder / "ours" / "*.parquet")
    rows.with_columns(shown=pl.concat_str(parts, separator=" ")).write_parquet(folder / "polars")


def copy_with_spark(folder: Path) -> None:
    """Spark reads with its defaults, under which it refuses old dates unless the footer vouches for them."""
    settings: dict[str, bool | float | int | str | None] = {
        "spark.ui.enabled": False,
        "spark.sql.session.timeZone": "UTC",
        "spark.sql.parquet.datetimeRebaseModeInWrite": "CORRECTED",
        "spark.sql.parquet.int96RebaseModeInWrite": "CORRECTED",
    }
    spark = SparkSession.builder.master("local[1]").config(map=settings).getOrCreate()
    rows = spark.read.parquet(str(folder / "ours")).filter("ratio >= 0 AND zip >= 0 AND status <= 'paid'")
    rows.selectExpr("*", SHOWN.format(at="`at`")).write.parquet(str(folder / "spark"))
    spark.stop()


if __name__ == "__main__":
    for copy in (copy_with_duckdb, copy_with_polars, copy_with_spark):
        copy(Path(sys.argv[1]))
