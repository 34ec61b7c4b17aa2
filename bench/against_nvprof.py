"""Times kernlane beside real nvprof, and exits with 1 if a target is missed."""

import argparse
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from timing import CORES, Command, Run, measure_lines, median_of

# kernlane's runs are so short that one stall of the machine would decide a round.
KERNLANE_RUNS_PER_ROUND = 5


@dataclass(frozen=True)
class Case:
    title: str
    nvprof: Command
    kernlane: Command
    target: float
    least_lines: int  # nvprof often fails with status 0, so the output's length is checked.
    memory_target: float | None = None


def checked_median(runs: list[Run], case: Case) -> Run:
    if min(int(run.output) for run in runs) < case.least_lines:
        sys.exit(f"{case.title}: a program printed too little to have done the work")
    return median_of(runs)


def compare(case: Case, rounds: int) -> bool:
    """Alternates the two programs, so that a drift in the machine's speed touches both."""
    their_runs, our_runs = [], []
    for _ in range(rounds):
        their_runs.append(measure_lines(case.nvprof))
        our_runs += [measure_lines(case.kernlane) for _ in range(KERNLANE_RUNS_PER_ROUND)]
    theirs, ours = checked_median(their_runs, case), checked_median(our_runs, case)
    ratio = theirs.seconds / ours.seconds
    met = ratio >= case.target
    target = f"{case.target:g}x"
    if case.memory_target is not None:
        met = met and ours.peak_mib * case.memory_target <= theirs.peak_mib
        target += f", 1/{case.memory_target:g} of the memory"
    print(
        f"| {case.title} | {theirs.seconds:.2f} s, {theirs.peak_mib:.0f} MiB "
        f"| {ours.seconds:.3f} s, {ours.peak_mib:.0f} MiB | {ratio:.0f}x "
        f"| {target}: {'met' if met else 'MISSED'} |",
        flush=True,
    )
    return met


def grow(shared: Path, name: str, rows: int, folder: Path) -> Path:
    grown = folder / f"{name}_{rows}.nvvp"
    if not grown.exists():
        draft = grown.with_suffix(".draft")
        draft.unlink(missing_ok=True)
        original = shared / "corpus/nvprof" / f"{name}.nvvp"
        script = shared / "tools/scale_nvprof.py"
        subprocess.run(
            [sys.executable, script, original, draft, str(rows)], check=True, stdout=sys.stderr
        )
        draft.rename(grown)
    grown.read_bytes()  # Into the page cache.
    return grown


def convert(kernlane: Path, profile: Path, folder: Path) -> Path:
    converted = folder / profile.with_suffix(".klt").name
    subprocess.run([kernlane, "convert", profile, "-o", converted, "--force"], check=True)
    return converted


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    for option in ("--kernlane", "--nvprof", "--shared", "--inputs"):
        parser.add_argument(option, type=Path, required=True)
    parser.add_argument("--rounds", type=int, default=3, help="runs of nvprof for each case")
    parser.add_argument("--only", default="", help="run the cases whose title has this text")
    options = parser.parse_args()
    kernlane, nvprof, folder = options.kernlane, options.nvprof, options.inputs

    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:CORES])
    folder.mkdir(parents=True, exist_ok=True)
    large = grow(options.shared, "v18_streams_16k_kernels", 4_000_000, folder)
    nvtx = grow(options.shared, "v12_pytorch_pyprof_v100", 1_000_000, folder)
    large_klt = convert(kernlane, large, folder)
    cases = [
        Case("Summary, 4 M rows", [nvprof, "-i", large], [kernlane, "summary", large], 10, 20, 3),
        Case(
            "The same from `.klt`", [nvprof, "-i", large], [kernlane, "summary", large_klt], 30, 20
        ),
        Case(
            "GPU trace as CSV, 4 M rows",
            [nvprof, "-i", large, "--print-gpu-trace", "--csv"],
            [kernlane, "report", "gpu-trace", large, "--format", "csv"],
            40,
            1_800_000,
        ),
        Case(
            "Summary, 1 M rows with NVTX",
            [nvprof, "-i", nvtx],
            [kernlane, "summary", nvtx],
            100,
            20,
        ),
    ]

    print("| Case | nvprof | kernlane | Faster by | Target |\n|---|---|---|---|---|")
    met = [compare(case, options.rounds) for case in cases if options.only in case.title]
    original = options.shared / "corpus/nvprof/v18_streams_16k_kernels.nvvp"
    before, after = original.stat().st_size, convert(kernlane, original, folder).stat().st_size
    met.append(after * 8 <= before)
    print(
        f"| File size, 34,000 rows | {before:,} B | {after:,} B | {before / after:.0f}x smaller "
        f"| 8x: {'met' if met[-1] else 'MISSED'} |"
    )
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
