"""Times one workload on one peer: `python -m driver.peers ENGINE WORKLOAD DATA OUTPUT REPEATS`."""

import shutil
import sys
import time
from importlib import import_module
from pathlib import Path

from ..answers import print_rows
from ..workloads import WORKLOADS
from . import Engine, Job, Rows


def main() -> None:
    engine, name, data, output, repeats = sys.argv[1:]
    workload = WORKLOADS[name]
    tables = {table: Path(data, file) for table, file in workload.tables.items()}
    job = Job(workload.job, tables, Path(output) if workload.writes else None)
    # Only this engine is loaded, so that the peak memory is its own.
    run: Engine = import_module(f".{engine}", __package__).start()
    rows: Rows = list
    for _ in range(int(repeats)):
        if job.output:
            shutil.rmtree(job.output, ignore_errors=True)
            job.output.mkdir()
        started = time.perf_counter()
        rows = run(job)
        print("seconds", time.perf_counter() - started)
    print_rows(rows())


main()
