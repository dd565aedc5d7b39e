"""Times `cargo check` after an edit, for a wide row and many pipelines, against plain iterators and serde."""

import os
import shutil
import subprocess
import time

from .measure import ROOT

FIELDS, PIPELINES, REPEATS = 100, 30, 5
TYPES = ["i64", "f64", "String", "Option<String>"]
PACKAGE = ROOT / "target" / "check-time"
MANIFEST = """\
[workspace]

[package]
name = "check-time"
edition = "2024"

[dependencies]
serde = { version = "1", features = ["derive"] }
sparkrs = { path = "../.." }

[profile.dev]
debug = false
"""


def chain(index: int) -> str:
    """A filter with two captures and two maps, on fields that differ from one pipeline to the next."""
    whole, real, text, note = (f"r.field{(index * 4 + offset) % FIELDS}" for offset in range(4))
    return (
        f".filter(|r| {whole} > least && {text} != name)"
        f".map(|r| ({real} * 2.0, {note}))"
        ".map(|(value, note)| value + note.map_or(0, |note| note.len()) as f64)"
    )


def program(ours: bool, edit: int) -> str:
    """The program, whose first line is new with each `edit`, which moves all the others."""
    derives = "Encoder" if ours else "serde::Serialize, serde::Deserialize"
    lines = ["\n" * edit + f"pub const EDIT: u32 = {edit};", "use sparkrs::prelude::*;" if ours else ""]
    lines += [f"#[derive(Debug, Clone, {derives})]", "pub struct Wide {"]
    lines += [f"    pub field{index}: {TYPES[index % 4]}," for index in range(FIELDS)] + ["}"]
    for index in range(PIPELINES):
        rows, result = ("&Dataset<Wide>", "Dataset<f64>") if ours else ("Vec<Wide>", "Vec<f64>")
        body = f"pipeline!(rows{chain(index)})" if ours else f"rows.into_iter(){chain(index)}.collect()"
        lines.append(f"pub fn job{index}(rows: {rows}, least: i64, name: &str) -> {result} {{ {body} }}")
    return "\n".join([*lines, "fn main() {}\n"])


def check(name: str, source: str) -> float:
    """The seconds that `cargo check` takes once the program `name` is `source`."""
    (PACKAGE / "src" / "bin" / f"{name}.rs").write_text(source)
    environment = os.environ | {"CARGO_INCREMENTAL": "1", "CARGO_TARGET_DIR": str(ROOT / "target")}
    start = time.perf_counter()
    subprocess.run(["cargo", "check", "--quiet", "--bin", name], cwd=PACKAGE, env=environment, check=True)
    return time.perf_counter() - start


def main() -> None:
    """Prints the best time of each side, and their ratio."""
    (PACKAGE / "src" / "bin").mkdir(parents=True, exist_ok=True)
    (PACKAGE / "Cargo.toml").write_text(MANIFEST)
    shutil.copy(ROOT / "Cargo.lock", PACKAGE)
    best = {}
    for name in ["iterators", "pipelines"]:
        times = [check(name, program(name == "pipelines", edit)) for edit in range(REPEATS + 1)]
        best[name] = min(times[1:])
        print(f"{name}: {best[name]:.2f} s")
    print(f"ratio: {best['pipelines'] / best['iterators']:.1f}")


if __name__ == "__main__":
    main()
