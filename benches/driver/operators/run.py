"""Runs the operators. One process times them all on one engine and one size, so no memory is measured."""

import re
import sys
from collections.abc import Iterable
from pathlib import Path
from statistics import geometric_mean
from tempfile import TemporaryDirectory

from ..answers import difference, parse_rows
from ..measure import EngineFailed, Measurement, best_seconds, python_module, run, warm
from ..report import TITLES, markdown, milliseconds
from ..workloads import OURS, PEERS
from .catalogue import SIZES, Operator

Times = dict[str, dict[str, Measurement]]
"""By engine, and then by workload for our side and by operator for the peers."""


def sections(output: str) -> dict[str, str]:
    """What a process printed for each workload."""
    parts = re.split(r"^workload (.*)\n", output, flags=re.MULTILINE)
    return dict(zip(parts[1::2], parts[2::2], strict=True))


def measure(operators: list[Operator], engine: str, programs: Path, data: Path, repeats: int) -> dict[str, Measurement]:
    with TemporaryDirectory(dir=data, prefix="output-") as scratch:
        if engine == OURS:
            names = [name for operator in operators for name in operator.workloads()]
            options = [f"--data={data}", f"--output={scratch}", f"--repeats={repeats}"]
            times = sections(run([str(programs / "operators"), *names, *options])[0])
            answers = sections(run(python_module("operators.digest", scratch, *names))[0])
        else:
            names = [operator.name for operator in operators if engine == PEERS[0] or not operator.alone]
            command = python_module("operators.peer", engine, data, Path(scratch, "table"), repeats, *names)
            times = answers = sections(run(command)[0])
    return {name: Measurement(best_seconds(times[name]), 0, parse_rows(answers[name])) for name in names}


def measure_all(
    operators: list[Operator], engines: Iterable[str], programs: Path, data: Path, repeats: int
) -> tuple[Times, list[str]]:
    """The times on one size of input, and what failed or differs from the first peer's answers."""
    times, failures = Times(), []
    for file in {file for operator in operators for file in operator.tables().values()}:
        warm(data / file)
    for engine in engines:
        print(f"operators on {engine}, {data.name}", file=sys.stderr)
        try:
            times[engine] = measure(operators, engine, programs, data, repeats)
        except EngineFailed as error:
            failures.append(f"operators: {engine} failed with {error}")
    if reference := next((peer for peer in PEERS if peer in times), None):
        for engine, results in times.items():
            for name, result in results.items():
                expected = times[reference].get(name.partition(":")[0])
                if expected and (text := difference(expected.answer, result.answer)):
                    failures.append(f"{name}, {data.name}: {engine} differs from {reference}: {text}")
    return times, failures


def table(operators: list[Operator], by_size: dict[str, Times]) -> str:
    """For each workload and size: our time, the fastest peer's, and their ratio."""
    header = ["ms", *(title for size in SIZES for title in (f"sparkrs, {size}", "Fastest peer", "Ratio"))]
    rows, ratios = [header], {size: dict[str, float]() for size in SIZES}
    for operator in operators:
        for name in operator.workloads():
            rows.append([f"`{name}`"])
            for size, times in by_size.items():
                ours = times.get(OURS, {}).get(name)
                peers = [(times[p][operator.name].seconds, p) for p in PEERS if p in times and not operator.alone]
                rows[-1].append(milliseconds(ours.seconds) if ours else "")
                rows[-1].append(f"{TITLES[min(peers)[1]]} {milliseconds(min(peers)[0])}" if peers else "")
                if ours and peers:
                    ratios[size][name] = min(peers)[0] / ours.seconds
                rows[-1].append(f"{ratios[size][name]:.2f}" if ours and peers else "")
    notes = []
    for size, found in ratios.items():
        if found:
            slower = ", ".join(f"`{name}`" for name, ratio in found.items() if ratio < 1) or "none"
            mean = geometric_mean(found.values())
            notes.append(f"- {size.title()}: geometric mean of {len(found)}: **{mean:.2f}×**. Slower: {slower}.")
    return "\n".join([*markdown(rows), "", *notes]).strip()
