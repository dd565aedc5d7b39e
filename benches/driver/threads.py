"""The group `threads`: the suite and TPC-H's slowest queries on one thread, on two and on sixteen."""

import os
import re
from collections.abc import Callable
from statistics import geometric_mean
from unittest.mock import patch

from .answers import Answer, difference
from .measure import Measurement
from .report import cell, markdown
from .workloads import WORKLOADS, Workload

COUNTS = (1, 2, 16)

# A thousand rows are one task on any number of threads.
CHOSEN = [
    workload
    for workload in WORKLOADS.values()
    if (workload.group == "suite" and workload.name != "revenue-small") or workload.name in {"q1", "q9", "q18", "q21"}
]


def with_floats(answer: Answer) -> Answer:
    """Marks numbers that use all of a float's digits as floats, whose sums depend on the number of partitions."""
    return [[f"{text}e0" if re.fullmatch(r"(?=.{16})-?\d+\.\d+", text) else text for text in row] for row in answer]


def table(measure: Callable[[Workload], Measurement]) -> tuple[str, list[str]]:
    """The times on each number of threads, and the answers that differ from one thread's."""
    rows, ratios, failures = [["ms (peak MiB)", *(f"local[{n}]" for n in COUNTS), "1 / 2", "2 / 16"]], {}, []
    for workload in CHOSEN:
        results = []
        for count in COUNTS:
            with patch.dict(os.environ, SPARKRS_MASTER=f"local[{count}]"):
                results.append(measure(workload))
            if text := difference(with_floats(results[0].answer), results[-1].answer):
                failures.append(f"{workload.name} differs on {count} threads: {text}")
        one, two, many = (result.seconds for result in results)
        ratios[workload.name] = one / two
        rows.append([f"`{workload.name}`", *map(cell, results), f"{one / two:.2f}", f"{two / many:.2f}"])
    mean, least = geometric_mean(ratios.values()), min(ratios, key=ratios.__getitem__)
    notes = [
        f"- Geometric mean of {len(ratios)}: two threads are **{mean:.2f}×** as fast as one.",
        f"- Lowest: {ratios[least]:.2f}× on `{least}`.",
    ]
    return "\n".join([*markdown(rows), "", *notes]), failures
