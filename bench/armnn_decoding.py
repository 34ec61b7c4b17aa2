"""Measures how fast Arm NN's stream is decoded, and exits with 1 if a target is missed."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

SIZES = (10_000, 100_000, 1_000_000)
LAYERS = 7
LEAST_MB_PER_SECOND = 200
# Of the time that a byte takes, for ten times the length. Quadratic time would give 10.
MOST_GROWTH = 1.5
PEER = "Reading the bytes"

Command = list[str | Path]


@dataclass(frozen=True)
class Run:
    cpu_seconds: float
    peak_mib: float
    output: str


@dataclass(frozen=True)
class Result:
    mb_per_second: float
    peak_mib: float


def measure(command: Command) -> Run:
    core = str(max(os.sched_getaffinity(0)))
    # A child's peak memory starts at its parent's, so a small parent reports it.
    with tempfile.NamedTemporaryFile("r") as peak:
        timed: Command = ["taskset", "-c", core, "/usr/bin/time", "-f", "%M", "-o", peak.name]
        process = subprocess.Popen([*timed, *command], stdout=subprocess.PIPE, text=True)
        output = process.stdout.read() if process.stdout else ""
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode != 0:
            sys.exit(f"failed with status {process.returncode}: {command}")
        return Run(usage.ru_utime + usage.ru_stime, int(peak.read()) / 1024, output)


def expect_every_inference(kernlane: Path, capture: Path, inferences: int) -> None:
    """A decoder that dropped its records would be fast, so they are counted."""
    rows = json.loads(measure([kernlane, "report", "layers", capture, "--format", "json"]).output)
    if [row["calls"] for row in rows] != [inferences] * LAYERS:
        sys.exit(f"the report lacks some of the layers of {inferences} inferences")


def measure_size(programs: Path, capture: Path, inferences: int, rounds: int) -> dict[str, Result]:
    tool, kernlane = programs / "armnn-stream", programs / "kernlane"
    events = measure([tool, "write", capture, str(inferences)]).output
    size = capture.stat().st_size
    expect_every_inference(kernlane, capture, inferences)
    # Each command, and a text that it must print.
    cases: dict[str, tuple[Command, str]] = {
        PEER: ([tool, "read", capture], f"{size}\n"),
        "Decoding into tables": ([tool, "tables", capture], events),
        "The C API's model": ([tool, "api", capture], events),
        "`summary --threads 1`": ([kernlane, "summary", "--threads", "1", capture], "conv1"),
    }
    runs: dict[str, list[Run]] = {name: [] for name in cases}
    for _ in range(rounds):
        for name, (command, expected) in cases.items():
            runs[name].append(measure(command))
            if expected not in runs[name][-1].output:
                sys.exit(f"did not print {expected!r}: {command}")
    return {
        name: Result(
            size / 1e6 / statistics.median(run.cpu_seconds for run in done),
            max(run.peak_mib for run in done),
        )
        for name, done in runs.items()
    }


def print_row(name: str, results: list[Result]) -> bool:
    rates = [result.mb_per_second for result in results]
    growth = max(shorter / longer for shorter, longer in zip(rates, rates[1:], strict=False))
    met = name == PEER or (min(rates) >= LEAST_MB_PER_SECOND and growth <= MOST_GROWTH)
    target = f"{LEAST_MB_PER_SECOND} MB/s, {MOST_GROWTH}x: {'met' if met else 'MISSED'}"
    cells = [f"{result.mb_per_second:,.0f} MB/s, {result.peak_mib:,.0f} MiB" for result in results]
    print(f"| {name} | {' | '.join(cells)} | {growth:.2f}x | {'' if name == PEER else target} |")
    return met


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the build folder")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    # The largest input has 2.4 GB, which a /tmp in memory may not hold.
    with tempfile.TemporaryDirectory(dir=options.build) as scratch:
        capture = Path(scratch, "stream.bin")
        sizes = [measure_size(options.build / "bin", capture, n, options.rounds) for n in SIZES]
    headings = " | ".join(f"{inferences:,} inferences" for inferences in SIZES)
    print(f"\n| Case | {headings} | Growth | Target |\n{'|---' * (len(SIZES) + 3)}|")
    met = [print_row(name, [results[name] for results in sizes]) for name in sizes[0]]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
