"""Runs one workload on one engine, in a process of its own."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile

from .answers import Answer, parse_rows
from .workloads import OURS, Workload

ROOT = Path(__file__).resolve().parents[2]
DATA = Path(os.environ.get("SPARKRS_BENCH_DATA", ROOT / "target" / "bench-data"))


@dataclass(frozen=True)
class Measurement:
    """The best time of the repeats, the process's peak resident memory, and the last repeat's answer."""

    seconds: float
    peak_bytes: int
    answer: Answer
    first_seconds: float = 0
    """The time of the first repeat, whose memory the system has to find."""


class EngineFailed(Exception):
    """An engine's process ended with an error."""


def python_module(name: str, *arguments: object) -> list[str]:
    """The command that runs one of the driver's modules."""
    return [sys.executable, "-m", f"{__package__}.{name}", *map(str, arguments)]


def inputs(data: Path, scale: float, files: set[str], writer: str = "") -> Path:
    """The folder in `data` of the inputs of this scale, as any `writer` rewrites them. Missing `files` are made."""
    folder = data.resolve() / f"scale-{scale:g}"
    folder.mkdir(parents=True, exist_ok=True)
    if missing := sorted(file for file in files if not (folder / file).exists()):
        subprocess.run(python_module("generate", folder, scale, *missing), check=True)
    if not writer:
        return folder
    rewritten = folder.with_name(f"{folder.name}-{Path(writer).stem}")
    if missing := sorted(file for file in files if not (rewritten / file).exists()):
        subprocess.run(python_module("writers", writer, folder, rewritten, *missing), check=True)
    return rewritten


def build(binaries: set[str], *options: str) -> Path:
    """Builds our side, and gives the folder of its programs."""
    command = ["cargo", "build", "--package=sparkrs-benches", "--release", *options]
    command += ["--message-format=json-render-diagnostics", *(f"--bin={name}" for name in sorted(binaries))]
    built = subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, text=True, check=False)
    if built.returncode:
        sys.exit("The benchmark's programs did not build.")
    messages = map(json.loads, built.stdout.splitlines())
    return next(Path(message["executable"]).parent for message in messages if message.get("executable"))


def run(command: list[str]) -> tuple[str, int]:
    """Gives the command's output and its peak memory in bytes."""
    with TemporaryFile("w+") as output, TemporaryFile("w+") as errors:
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=output, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        if process.returncode:
            raise EngineFailed(f"exit status {process.returncode}\n{errors.read()[-2000:]}")
        return output.read(), usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def warm(path: Path) -> None:
    """Reads a file or folder into the system's cache."""
    for file in path.glob("*.parquet") if path.is_dir() else [path]:
        with file.open("rb", buffering=0) as stream:
            while stream.read(1 << 20):
                pass


def all_seconds(output: str) -> list[float]:
    return [float(line.split()[1]) for line in output.splitlines() if line.startswith("seconds ")]


def best_seconds(output: str) -> float:
    return min(all_seconds(output))


def measure(workload: Workload, engine: str, programs: Path, data: Path, repeats: int) -> Measurement:
    with TemporaryDirectory(dir=data, prefix="output-") as scratch:
        written = Path(scratch, "table")
        if engine == OURS:
            options = [f"--data={data}", f"--output={written}", f"--repeats={repeats}"]
            output, peak = run([str(programs / workload.binary), workload.name, *options])
        else:
            output, peak = run(python_module("peers", engine, workload.name, data, written, repeats))
        if workload.writes:
            answer = parse_rows(run(python_module("answers", written))[0])
        else:
            # Our table has a header.
            answer = parse_rows(output)[engine == OURS :]
        return Measurement(best_seconds(output), peak, answer, all_seconds(output)[0])
