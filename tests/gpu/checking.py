"""What the checks share: their outcomes, and running kernlane."""

from __future__ import annotations

import json
import os
import subprocess
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

LONGEST_RUN_S = 120

# By name. Each returns its figures, or raises Failed or Skipped.
Checks = dict[str, Callable[[], str]]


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


def by_name(*checks: Callable[[], str]) -> Checks:
    return {check.__name__: check for check in checks}


class Rig:
    """This machine, its kernlane, the example programs, and a folder for recordings."""

    def __init__(self, kernlane: Path, programs: Path, scratch: Path) -> None:
        self.kernlane, self.programs, self.scratch = kernlane, programs, scratch
        self.machine = json.loads(run([kernlane, "doctor", "--format", "json"]))

    def has(self, part: str) -> bool:
        return any(row["check"] == part and row["status"] == "ok" for row in self.machine)

    def cupti(self) -> Path:
        usable = (row for row in self.machine if row["check"] == "CUPTI" and row["status"] == "ok")
        return Path(next(usable)["path"])

    def record(self, name: str, command: Sequence[object], *options: str, status: int = 0) -> Any:
        """Recordings whose names start with "large" are not kept."""
        raw = [] if name.startswith("large") else ["--save-raw", self.scratch / f"{name}.raw"]
        output = ["-f", "-o", self.scratch / f"{name}.klt", "--summary", "never", *raw]
        return own_word(run([self.kernlane, "record", *output, *options, "--", *command], status))

    def ask(self, name: str, command: Sequence[str], *options: str) -> Any:
        trace = self.scratch / f"{name}.klt"
        return json.loads(run([self.kernlane, *command, trace, "--format", "json", *options]))

    def report(self, name: str, report: str, *options: str) -> Any:
        return self.ask(name, ["report", report], *options)

    def total(self, name: str, kind: str, column: str) -> int:
        return sum(row[column] for row in self.report(name, "gpu") if row["kind"] == kind)

    def losses(self, name: str) -> dict[str, int]:
        # A kernel can seem to start just before its launch, since its time is interpolated.
        found = {row["name"]: row["count"] for row in self.report(name, "losses")}
        return {loss: count for loss, count in found.items() if loss != "clock_skew"}
