"""What the benchmarks beside a peer share: their options, and timing a new process."""

import argparse
import os
import resource
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

CORES = 2

Command = list[str | Path]


@dataclass(frozen=True)
class Run:
    seconds: float
    cpu_seconds: float
    peak_mib: float
    output: str


def start(description: str | None, rounds: int, **sizes: int) -> argparse.Namespace:
    """Reads the options, and pins this process and its children to the same cores."""
    parser = argparse.ArgumentParser(description=description)
    for option in ("--kernlane", "--shared", "--inputs"):
        parser.add_argument(option, type=Path, required=True)
    parser.add_argument("--rounds", type=int, default=rounds, help="runs of the peer for each case")
    for name, size in sizes.items():
        parser.add_argument(f"--{name}", type=int, default=size, help="of the input")
    options = parser.parse_args()
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:CORES])
    options.inputs.mkdir(parents=True, exist_ok=True)
    return options


def measure(command: Command) -> Run:
    def cpu_seconds() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    with tempfile.NamedTemporaryFile("r") as peak:
        started, cpu_before = time.perf_counter(), cpu_seconds()
        output = subprocess.check_output(
            ["/usr/bin/time", "-f", "%M", "-o", peak.name, *command], text=True
        )
        seconds = time.perf_counter() - started
        return Run(seconds, cpu_seconds() - cpu_before, int(peak.read()) / 1024, output)


def measure_lines(command: Command) -> Run:
    """Its output is the number of lines on both streams. They go down a pipe, not to a disk."""
    return measure(["bash", "-o", "pipefail", "-c", '"$@" 2>&1 | wc -l', "bash", *command])


def median_of(some: Iterable[Run]) -> Run:
    runs = list(some)
    return Run(
        statistics.median(run.seconds for run in runs),
        statistics.median(run.cpu_seconds for run in runs),
        max(run.peak_mib for run in runs),
        runs[0].output,
    )
