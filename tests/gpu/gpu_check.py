"""Records the examples and PyTorch on a real GPU, and checks the traces against their own word.

It writes report.md, and the recordings with their raw records in fixtures.tar.gz.
It exits with 1 if a check fails, and with 2 if the machine cannot record.
"""

from __future__ import annotations

import argparse
import importlib.util
import json
import os
import signal
import statistics
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

EXAMPLES = [
    "launch_bound",
    "pageable_copies",
    "needless_sync",
    "graph",
    "streams",
    "unified_memory",
]
LONGEST_RUN_S = 120
OVERHEAD_ROUNDS = 5


class Failed(Exception):
    pass


class Skipped(Exception):
    pass


def expect(holds: object, fault: str) -> None:
    if not holds:
        raise Failed(fault)


def run(command: Sequence[object], status: int = 0, **variables: str) -> str:
    result = subprocess.run(
        [str(part) for part in command],
        env={**os.environ, **variables},
        capture_output=True,
        text=True,
        timeout=LONGEST_RUN_S,
        check=False,
    )
    expect(result.returncode == status, f"status {result.returncode}: {result.stderr[-400:]}")
    return result.stdout


def own_word(output: str) -> Any:
    return json.loads(next(line for line in output.splitlines() if line.startswith("{")))


class Checks:
    def __init__(self, kernlane: Path, programs: Path, scratch: Path, launches: int) -> None:
        self.kernlane, self.programs, self.scratch = kernlane, programs, scratch
        self.launches = launches
        self.machine = json.loads(run([kernlane, "doctor", "--format", "json"]))

    def record(self, name: str, command: Sequence[object], *options: str, status: int = 0) -> Any:
        """Recordings whose names start with "large" are not kept."""
        raw = [] if name.startswith("large") else ["--save-raw", self.scratch / f"{name}.raw"]
        output = ["-f", "-o", self.scratch / f"{name}.klt", "--summary", "never", *raw]
        return own_word(run([self.kernlane, "record", *output, *options, "--", *command], status))

    def report(self, name: str, report: str, *options: str) -> Any:
        trace = self.scratch / f"{name}.klt"
        return json.loads(
            run([self.kernlane, "report", report, trace, "--format", "json", *options])
        )

    def total(self, name: str, kind: str, column: str) -> int:
        return sum(row[column] for row in self.report(name, "gpu") if row["kind"] == kind)

    def losses(self, name: str) -> dict[str, int]:
        # A kernel can seem to start just before its launch, since its time is interpolated.
        found = {row["name"]: row["count"] for row in self.report(name, "losses")}
        return {loss: count for loss, count in found.items() if loss != "clock_skew"}

    def example(self, name: str) -> str:
        options = ["--trace", "+unified-memory"] if name == "unified_memory" else []
        said = self.record(name, [self.programs / name], *options)
        for kind, column in (("kernel", "kernels"), ("memcpy", "copies")):
            found = self.total(name, kind, "calls")
            expect(found == said[column], f"{found} {column} recorded, {said[column]} made")
        expect(not self.losses(name), f"losses: {self.losses(name)}")
        expect(all(row["api"] for row in self.report(name, "launches")), "work without a launch")
        recorded = self.total(name, "kernel", "total_ns")
        if said["kernel_ns"]:
            # A kernel spins for its time by a clock that may tick once a microsecond.
            excess = (recorded - said["kernel_ns"]) / said["kernels"]
            slack = 10_000 + 0.02 * said["kernel_ns"] / said["kernels"]
            expect(-1500 <= excess <= slack, f"kernels are {excess:.0f} ns longer than they spun")
        return f"{said['kernels']} kernels; {recorded} ns recorded, {said['kernel_ns']} ns spun"

    def graph_ranges(self) -> str:
        work = {row["name"]: row["gpu_ops"] for row in self.report("graph", "ranges")}
        expect(work == {"forward": 250, "backward": 250}, f"kernels by range: {work}")
        return "250 replayed kernels in each range that captured them"

    def stream_names(self) -> str:
        names = {row["stream_name"] for row in self.report("streams", "gpu-trace")} - {None}
        expect(len(names) == 4, f"named streams: {names}")
        return "four streams have their names"

    def migrations(self) -> str:
        rows = {
            row["name"]: row["calls"] for row in self.report("unified_memory", "unified-memory")
        }
        expect(rows.get("Host To Device") and rows.get("Device To Host"), f"rows: {rows}")
        return str(rows)

    def capture_range(self) -> str:
        self.record("capture", [self.programs / "pageable_copies"], "--capture-range", "step")
        found = self.total("capture", "kernel", "calls")
        expect(found == 20, f"{found} of 20 kernels")
        return "20 kernels in 20 captures"

    def backtraces(self) -> str:
        self.record("backtrace", [self.programs / "needless_sync"], "--backtrace")
        rows = [row for row in self.report("backtrace", "stacks") if row["calls"] == 200]
        expect(
            len(rows) == 2 and all("needless_sync.cu" in row["stack"] for row in rows), str(rows)
        )
        return "; ".join(row["caller"] for row in rows)

    def costly_kinds(self) -> str:
        self.record(
            "costly", [self.programs / "needless_sync"], "--trace", "+modules,+links,+environment"
        )
        expect(self.total("costly", "kernel", "calls") == 200, "kernels are missing")
        return ", ".join(
            f"{len(self.report('costly', name))} {name} rows"
            for name in ("environment", "interconnects")
        )

    def loss_to_sigkill(self) -> str:
        command = [self.programs / "launch_bound", self.launches, "kill"]
        said = self.record("large-killed", command, status=128 + signal.SIGKILL)
        lost = said["kernels"] - self.total("large-killed", "kernel", "calls")
        seconds = lost / said["kernels"] * said["seconds"]
        expect("unflushed_processes" in self.losses("large-killed"), "it does not say so")
        expect(0 <= seconds <= 1, f"the last {seconds:.2f} s were lost")
        return f"the last {lost} kernels, or {seconds * 1000:.0f} ms"

    def overhead(self) -> str:
        command = [self.programs / "launch_bound", self.launches]
        found = next(
            row for row in self.machine if row["check"] == "CUPTI" and row["status"] == "ok"
        )
        discarding = {
            "CUDA_INJECTION64_PATH": str(self.programs / "libdiscarding-client.so"),
            "DISCARDING_CLIENT_CUPTI": found["path"],
        }
        rounds = [
            (
                own_word(run(command))["seconds"],
                own_word(run(command, 0, **discarding))["seconds"],
                self.record("large-timed", command)["seconds"],
            )
            for _ in range(OVERHEAD_ROUNDS)
        ]
        bare, peer, ours = (
            statistics.median(times[index] for times in rounds) for index in range(3)
        )
        expect(self.total("large-timed", "kernel", "calls") == self.launches, "kernels are missing")
        figures = f"{ours / peer:.2f} times a discarding client, {ours / bare:.2f} times no client"
        expect(ours <= 1.1 * peer, figures)
        return figures

    def torch_command(self, mode: str) -> list[object]:
        if importlib.util.find_spec("torch") is None:
            raise Skipped("this python3 has no PyTorch")
        return [sys.executable, self.programs / "torch_step.py", mode]

    def pytorch(self) -> str:
        theirs = own_word(run(self.torch_command("profiled")))
        self.record("torch", self.torch_command("plain"), "--capture-range", "measured")
        count, time = (self.total("torch", "kernel", column) for column in ("calls", "total_ns"))
        figures = (
            f"{count} kernels, {time} ns; "
            f"torch.profiler: {theirs['kernels']}, {theirs['kernel_ns']:.0f} ns"
        )
        expect(count == theirs["kernels"] and abs(time / theirs["kernel_ns"] - 1) < 0.1, figures)
        return figures

    def beside_torch_profiler(self) -> str:
        said = self.record("torch-profiled", self.torch_command("profiled"))
        losses = self.losses("torch-profiled")
        expect(not said["kernels"] or "gpu_not_recorded" in losses, "the takeover went unnoticed")
        return f"the program ran; torch.profiler saw {said['kernels']} kernels; losses: {losses}"

    def all(self) -> dict[str, Callable[[], str]]:
        checks: dict[str, Callable[[], str]] = {
            name: partial(self.example, name) for name in EXAMPLES
        }
        for check in (
            self.graph_ranges,
            self.stream_names,
            self.migrations,
            self.capture_range,
            self.backtraces,
            self.costly_kinds,
            self.loss_to_sigkill,
            self.overhead,
            self.pytorch,
            self.beside_torch_profiler,
        ):
            checks[check.__name__] = check
        return checks


def outcome_of(check: Callable[[], str]) -> tuple[str, str]:
    try:
        return "passed", check()
    except Skipped as reason:
        return "not run", str(reason)
    except (
        Failed,
        OSError,
        LookupError,
        ValueError,
        StopIteration,
        subprocess.TimeoutExpired,
    ) as fault:
        return "FAILED", str(fault) or type(fault).__name__


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    for option in ("--kernlane", "--programs", "--out"):
        parser.add_argument(option, type=Path, required=True)
    parser.add_argument("--launches", type=int, default=500_000, help="for the timed checks")
    options = parser.parse_args()
    # The only CUPTI may be the one that PyTorch brought.
    os.environ.setdefault("VIRTUAL_ENV", sys.prefix)

    with tempfile.TemporaryDirectory() as scratch:
        checks = Checks(options.kernlane, options.programs, Path(scratch), options.launches)
        lines = [f"- {row['check']} {row['status']}: {row['detail']}" for row in checks.machine]
        print("\n".join(lines), flush=True)
        if not {"GPU", "CUPTI"} <= {
            row["check"] for row in checks.machine if row["status"] == "ok"
        }:
            print("This machine cannot record a GPU, so nothing was checked.")
            return 2
        lines += ["", "| Check | Result | Detail |", "|---|---|---|"]
        for name, check in checks.all().items():
            result, detail = outcome_of(check)
            lines.append(f"| {name} | {result} | {' '.join(detail.split())} |")
            print(lines[-1], flush=True)

        options.out.mkdir(parents=True, exist_ok=True)
        (options.out / "report.md").write_text("\n".join(lines) + "\n")
        with tarfile.open(options.out / "fixtures.tar.gz", "w:gz") as fixtures:
            for path in sorted(Path(scratch).iterdir()):
                if not path.name.startswith("large"):
                    fixtures.add(path, path.name)
    return 1 if any("| FAILED |" in line for line in lines) else 0


if __name__ == "__main__":
    sys.exit(main())
