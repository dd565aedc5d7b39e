"""DuckDB, through SQL."""

from pathlib import Path

import duckdb

from .. import sql
from ..workloads import ORDER_COLUMNS, format_of
from . import Engine, Job, Rows


def scan(path: Path) -> str:
    file = sql.literal(path / "*.parquet" if path.is_dir() else path)
    return {
        "parquet": f"read_parquet({file})",
        "csv": f"read_csv({file}, auto_detect = false, header = true, columns = {ORDER_COLUMNS})",
        "json": f"read_json({file}, format = 'newline_delimited', columns = {ORDER_COLUMNS})",
        "text": f"read_csv({file}, auto_detect = false, delim = '\t', quote = '', columns = {{'line': 'VARCHAR'}})",
    }[format_of(path.name)]


def start() -> Engine:
    db = duckdb.connect()
    db.execute("SET enable_progress_bar = false")

    def run(job: Job) -> Rows:
        # A view would read its file's footer once more, when it is defined.
        inputs = ", ".join(f"{name} AS NOT MATERIALIZED (FROM {scan(path)})" for name, path in job.tables.items())
        for name, step in sql.steps(job.name).items():
            db.execute(f"CREATE OR REPLACE TEMP TABLE {name} AS WITH {inputs} {step}")
        query = sql.query(job.name, each_word="unnest(string_split(line, ' '))").strip()
        query = f"WITH {inputs}, {query.removeprefix('WITH')}" if query.startswith("WITH") else f"WITH {inputs} {query}"
        if job.output:
            db.execute(f"COPY ({query}) TO {sql.literal(job.output / 'rows.parquet')} (COMPRESSION snappy)")
            return list
        return db.sql(query).materialize().fetchall

    return run
