"""Times sparkrs beside Spark SQL on the cluster that SPARKRS_MASTER names, and checks that the answers agree."""

import argparse
import sys
import time
from dataclasses import dataclass

from . import report
from .answers import Answer, difference, parse_rows
from .measure import DATA, ROOT, all_seconds, build, inputs, python_module, run, warm
from .workloads import SPARK, WORKLOADS

NAMES = ("revenue-parquet", "many-keys", "join", "word-count")


@dataclass(frozen=True)
class Timing:
    """The best of the repeats, and what the process took outside all of them."""

    seconds: float
    start_and_stop: float
    answer: Answer


def timed(command: list[str]) -> Timing:
    started = time.perf_counter()
    output, _ = run(command)
    whole = time.perf_counter() - started
    repeats = all_seconds(output)
    return Timing(min(repeats), whole - sum(repeats), parse_rows(output))


def main() -> None:
    parser = argparse.ArgumentParser(prog="benches/run-cluster", description=__doc__)
    parser.add_argument("--repeats", type=int, default=5, help="runs to take the best of; default: 5")
    parser.add_argument("--publish", action="store_true", help="rewrite the table of docs/performance.md")
    options = parser.parse_args()
    workloads = [WORKLOADS[name] for name in NAMES]
    data = inputs(DATA, 1, {file for workload in workloads for file in workload.tables.values()})
    programs = build({workload.binary for workload in workloads}, "--features=spark")

    rows = [["ms (start and stop, s)", "sparkrs", "Spark SQL", "Spark SQL / sparkrs"]]
    for workload in workloads:
        for file in workload.tables.values():
            warm(data / file)
        ours = timed([str(programs / workload.binary), workload.name, f"--data={data}", f"--repeats={options.repeats}"])
        theirs = timed(python_module("peers", SPARK, workload.name, data, data / "output", options.repeats))
        # Our table has a header.
        if text := difference(theirs.answer, ours.answer[1:]):
            sys.exit(f"{workload.name}: sparkrs differs from Spark: {text}")
        cells = [f"{report.milliseconds(one.seconds)} ({one.start_and_stop:.1f})" for one in (ours, theirs)]
        rows.append([f"`{workload.name}`", *cells, f"{theirs.seconds / ours.seconds:.2f}"])
        print(*rows[-1], sep="  ", file=sys.stderr)

    table = "\n".join(report.markdown(rows))
    text = f"{table}\n\n{report.conditions(table, 1, options.repeats, options.repeats)}"
    print(text)
    if options.publish:
        page = ROOT / "docs" / "performance.md"
        page.write_text(report.replace_section(page.read_text(), "cluster", text))


main()
