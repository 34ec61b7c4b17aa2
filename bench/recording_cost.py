"""Measures what recording costs with no GPU, and exits with 1 if a target is missed.

usage: recording_cost.py BUILD_FOLDER
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

ROUNDS = 5
LAUNCHES = 5_000_000
SHORT_LAUNCHES = LAUNCHES // 10

Command = list[str | Path]


@dataclass(frozen=True)
class Run:
    seconds: float
    seconds_to_stop: float  # From the program's last line to the end of the command.
    peak_mib: float  # Of the largest process.
    last_line: str


def measure(command: Command, cores: int, environment: dict[str, str]) -> Run:
    chosen = ",".join(map(str, sorted(os.sched_getaffinity(0))[:cores]))
    with tempfile.NamedTemporaryFile("r") as usage:
        timed: Command = ["taskset", "-c", chosen, "/usr/bin/time", "-f", "%M", "-o", usage.name]
        started = time.perf_counter()
        with subprocess.Popen(
            [*timed, *command],
            env={**os.environ, **environment},
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
        ) as process:
            line = process.stdout.readline() if process.stdout else ""
            finished = time.perf_counter()
        ended = time.perf_counter()
        if process.returncode != 0:
            sys.exit(f"failed with status {process.returncode}: {command}")
        return Run(ended - started, ended - finished, int(usage.read()) / 1024, line)


class Bench:
    def __init__(self, build: Path, scratch: Path) -> None:
        self.build = build
        self.kernlane = build / "bin/kernlane"
        self.trace = scratch / "trace.klt"
        self.record: Command = [self.kernlane, "record", "-f", "-o", self.trace, "--"]
        self.missed = False

    def row(self, what: str, ours: str, peer: str, target: str, met: bool) -> None:
        print(f"| {what} | {ours} | {peer} | {target}: {'met' if met else 'MISSED'} |", flush=True)
        self.missed = self.missed or not met

    def expect_all(self, report: str, name: str, count: int) -> None:
        """A recorder that dropped its records would be fast, so the trace is counted."""
        command: Command = [self.kernlane, "report", report, self.trace, "--format", "json"]
        rows = json.loads(subprocess.check_output(command))
        if sum(row["calls"] for row in rows if row["name"].startswith(name)) != count:
            sys.exit(f"the trace lacks some of {count} {name}")

    def nvtx(self) -> None:
        pairs = []
        for _ in range(ROUNDS):
            run = measure([*self.record, self.build / "bin/nvtx-cost"], 2, {})
            clocks, ranges, count = run.last_line.split()
            pairs.append((float(ranges) / float(clocks), float(ranges), float(clocks)))
        self.expect_all("ranges", "aten::", int(count))
        ratio, ours, bare = sorted(pairs)[ROUNDS // 2]
        peer = f"Two clock reads: {bare:.0f} ns"
        self.row("NVTX push and pop", f"{ours:.0f} ns, {ratio:.1f}x", peer, "4x", ratio <= 4)

    def collector(self) -> None:
        folder = self.build / "standin"
        standin = {
            "LD_LIBRARY_PATH": str(folder),
            "STANDIN_REAL_CUPTI": (folder / "real-cupti").read_text(),
        }
        discarding = standin | {
            "CUDA_INJECTION64_PATH": str(self.build / "lib/libdiscarding-client.so"),
            "DISCARDING_CLIENT_CUPTI": str(folder / "libcupti.so.13"),
        }
        program: Command = [self.build / "bin/standin-program", "flood"]
        short = measure([*self.record, *program, str(SHORT_LAUNCHES)], 1, standin)
        ours, theirs = [], []
        for _ in range(ROUNDS):
            theirs.append(measure([*program, str(LAUNCHES)], 1, discarding))
            ours.append(measure([*self.record, *program, str(LAUNCHES)], 1, standin))
        self.expect_all("gpu", "void", LAUNCHES)

        def rate(runs: list[Run]) -> float:
            return 2 * LAUNCHES / statistics.median(run.seconds for run in runs) / 1e6

        peer = f"Discarding them: {rate(theirs):.0f} M/s"
        self.row("CUPTI records, one core", f"{rate(ours):.1f} M/s", peer, "5 M/s", rate(ours) >= 5)
        peak = max(run.peak_mib for run in ours)
        self.row(
            "Peak memory of the larger process, at 1 M and 10 M records",
            f"{short.peak_mib:.0f} and {peak:.0f} MiB",
            f"Discarding them: {max(run.peak_mib for run in theirs):.0f} MiB",
            "64 MB",
            peak * 2**20 < 64e6,
        )
        stop = max(run.seconds_to_stop for run in ours)
        self.row("Time to stop, at 10 M records", f"{stop:.2f} s", "", "1 s", stop < 1)


def main() -> int:
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(Path(sys.argv[1]).resolve(), Path(scratch))
        print("\n| Cost | kernlane | Peer | Target |\n|---|---|---|---|")
        bench.nvtx()
        bench.collector()
    return 1 if bench.missed else 0


if __name__ == "__main__":
    sys.exit(main())
