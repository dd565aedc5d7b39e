"""Times the `sparkrs` command on some files, beside DuckDB's DESCRIBE and LIMIT 20."""

import subprocess
import sys
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path

import duckdb


def best(action: Callable[[], object]) -> str:
    return f"{1000 * min(timeit.repeat(action, repeat=3, number=1)):,.0f}"


def ours(program: str, arguments: list[str]) -> None:
    subprocess.run([program, *arguments], check=True, capture_output=True)


def theirs(query: str, path: Path) -> None:
    files = f"{path}/*.parquet" if path.is_dir() else str(path)
    with duckdb.connect() as connection:
        connection.execute(query.format("'" + files.replace("'", "''") + "'")).fetchall()


def main(program: str, *paths: str) -> None:
    print("| ms | MB | `schema` | `DESCRIBE` | `show` | `LIMIT 20` | `schema --all` |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for path in map(Path, paths):
        size = sum(file.stat().st_size for file in (path.iterdir() if path.is_dir() else [path]))
        actions = [
            partial(ours, program, ["schema", str(path)]),
            partial(theirs, "DESCRIBE FROM {}", path),
            partial(ours, program, ["show", str(path)]),
            partial(theirs, "FROM {} LIMIT 20", path),
            partial(ours, program, ["schema", "--all", str(path)]),
        ]
        print(f"| `{path.name}` | {size / 1e6:,.0f} | {' | '.join(map(best, actions))} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
