"""Records the examples and PyTorch on a real GPU, and checks the results against their own word.

It writes report.md, and the recordings with their raw records in fixtures.tar.gz.
It exits with 1 if a check fails, and with 2 if the machine cannot record.
"""

from __future__ import annotations

import argparse
import os
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

from checking import Checks, Failed, Rig, Skipped
from counter_checks import CounterChecks
from gain_checks import gain_checks
from tracing_checks import TracingChecks

GROUPS = ("tracing", "counters", "gains")


def choose(rig: Rig, groups: Sequence[str], launches: int) -> Checks:
    of_group = {
        "tracing": TracingChecks(rig, launches).all(),
        "counters": CounterChecks(rig).all(),
        "gains": gain_checks(rig),
    }
    return {name: check for group in groups for name, check in of_group[group].items()}


def outcome_of(check: Callable[[], str]) -> tuple[str, str]:
    try:
        return "passed", check()
    except Skipped as reason:
        return "not run", str(reason)
    except (
        Failed,
        OSError,
        ArithmeticError,
        LookupError,
        TypeError,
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
    parser.add_argument("groups", nargs="*", help="tracing, counters or gains; all by default")
    options = parser.parse_args()
    if unknown := set(options.groups) - set(GROUPS):
        parser.error(f"there is no group {min(unknown)}")
    # The only CUPTI may be the one that PyTorch brought.
    os.environ.setdefault("VIRTUAL_ENV", sys.prefix)

    with tempfile.TemporaryDirectory() as scratch:
        rig = Rig(options.kernlane, options.programs, Path(scratch))
        lines = [f"- {row['check']} {row['status']}: {row['detail']}" for row in rig.machine]
        print("\n".join(lines), flush=True)
        if not (rig.has("GPU") and rig.has("CUPTI")):
            print("This machine cannot record a GPU, so nothing was checked.")
            return 2
        lines += ["", "| Check | Result | Detail |", "|---|---|---|"]
        for name, check in choose(rig, options.groups or GROUPS, options.launches).items():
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
