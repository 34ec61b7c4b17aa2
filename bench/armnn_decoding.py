"""Measures how fast Arm NN's stream is decoded, and exits with 1 if a target is missed."""

import argparse
import json
import os
import statistics
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import timing
from timing import Command, Run

SIZES = (10_000, 100_000, 1_000_000)
LAYERS = 7
LEAST_MB_PER_SECOND = 200
# Of the time that a byte takes, for ten times the length. Quadratic time would give 10.
MOST_GROWTH = 1.5
PEER = "Reading the bytes"


@dataclass(frozen=True)
class Result:
    mb_per_second: float
    peak_mib: float


def measure(command: Command) -> Run:
    """On one core."""
    return timing.measure(["taskset", "-c", str(max(os.sched_getaffinity(0))), *command])


def expect_every_inference(kernlane: Path, capture: Path, inferences: int) -> None:
    """A decoder that dropped its records would be fast, so they are counted."""
    rows = json.loads(measure([kernlane, "report", "layers", capture, "--format", "json"]).output)
    if [row["calls"] for row in rows] != [inferences] * LAYERS:
        sys.exit(f"the report lacks some of the layers of {inferences} inferences")


class Capture:
    def __init__(self, programs: Path, path: Path, inferences: int) -> None:
        tool, kernlane = programs / "armnn-stream", programs / "kernlane"
        events = measure([tool, "write", path, str(inferences)]).output
        self.size = path.stat().st_size
        expect_every_inference(kernlane, path, inferences)
        # Each command, and a text that it must print.
        self.cases: dict[str, tuple[Command, str]] = {
            PEER: ([tool, "read", path], f"{self.size}\n"),
            "Decoding into tables": ([tool, "tables", path], events),
            "The C API's model": ([tool, "api", path], events),
            "`summary --threads 1`": ([kernlane, "summary", "--threads", "1", path], "conv1"),
        }

    def run(self, case: str) -> Result:
        command, expected = self.cases[case]
        run = measure(command)
        if expected not in run.output:
            sys.exit(f"did not print {expected!r}: {command}")
        return Result(self.size / 1e6 / run.cpu_seconds, run.peak_mib)


def measure_case(case: str, captures: list[Capture], rounds: int) -> list[Result]:
    """The sizes take turns, so that a change in the machine's load does not pass for growth."""
    table = [[capture.run(case) for capture in captures] for _ in range(rounds)]
    return [
        Result(statistics.median(r.mb_per_second for r in runs), max(r.peak_mib for r in runs))
        for runs in zip(*table, strict=True)
    ]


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
        captures = [Capture(options.build / "bin", Path(scratch, f"{n}.bin"), n) for n in SIZES]
        headings = " | ".join(f"{inferences:,} inferences" for inferences in SIZES)
        print(f"\n| Case | {headings} | Growth | Target |\n{'|---' * (len(SIZES) + 3)}|")
        met = [
            print_row(case, measure_case(case, captures, options.rounds))
            for case in captures[0].cases
        ]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
