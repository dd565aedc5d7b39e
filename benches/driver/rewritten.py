"""The group `writers`: the suite's Parquet jobs and TPC-H, on tables that other programs wrote."""

from collections.abc import Callable
from statistics import geometric_mean

from .measure import Measurement
from .report import markdown, speedups
from .workloads import WORKLOADS, Workload, format_of

# Each column's writer, and the size of its inputs against those of the suite.
COLUMNS = {
    "Spark": ("spark", 0.5),
    "pyarrow": ("pyarrow.parquet", 0.5),
    "Polars, zstd": ("polars.parquet", 0.5),
    "No dictionary": ("no-dictionary.parquet", 0.5),
    "One row group": ("one-group.parquet", 0.5),
    "A tenth": ("", 0.1),
}

MEANS = {"suite": "The suite", "tpch": "TPC-H"}

CHOSEN = [
    workload
    for workload in WORKLOADS.values()
    if workload.group in MEANS and all(format_of(file) == "parquet" for file in workload.tables.values())
]


def table(compare: Callable[[Workload, str, float], dict[str, Measurement]]) -> str:
    """The time of the fastest peer against ours. `compare` runs a workload on a writer's tables of some size."""
    columns = [speedups({job.name: compare(job, *column) for job in CHOSEN}) for column in COLUMNS.values()]
    rows, notes = [["Fastest peer / sparkrs", *COLUMNS]], []
    for group, title in MEANS.items():
        names = [job.name for job in CHOSEN if job.group == group and all(job.name in own for own in columns)]
        if not names:
            continue
        rows += [[f"`{name}`", *(f"{own[name]:.2f}" for own in columns)] for name in names]
        rows.append([f"**{title}**", *(f"**{geometric_mean(own[name] for name in names):.2f}**" for own in columns)])
        ratios = {(name, column): own[name] for column, own in zip(COLUMNS, columns, strict=True) for name in names}
        least = min(ratios, key=ratios.__getitem__)
        notes.append(
            f"- {title}: geometric mean of {len(ratios)}: **{geometric_mean(ratios.values()):.2f}×** the fastest of "
            f"DuckDB, Polars and DataFusion. Lowest: {ratios[least]:.2f}× on `{least[0]}` ({least[1]})."
        )
    return "\n".join([*markdown(rows), "", *notes])
