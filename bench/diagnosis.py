"""Times `diagnose` beside nvprof's plain summary, and on a tenth of the rows."""

import os
import sys

from against_nvprof import grow
from timing import Command, measure, median_of, start

PROFILE = "v18_streams_16k_kernels"
MOST_GROWTH = 20


def main() -> int:
    options = start(__doc__, rounds=3)
    small, large = (
        grow(options.shared, PROFILE, rows, options.inputs) for rows in (400_000, 4_000_000)
    )
    # nvprof prints on standard error.
    nvprof: Command = ["sh", "-c", 'exec "$0" -i "$1" 2>&1', os.environ["KERNLANE_NVPROF"], large]
    rounds = [
        (
            measure(nvprof),
            measure([options.kernlane, "diagnose", large]),
            measure([options.kernlane, "diagnose", small]),
        )
        for _ in range(options.rounds)
    ]
    theirs, ours, tenth = (median_of(runs) for runs in zip(*rounds, strict=True))
    if "GPU activities" not in theirs.output or "Remedy" not in ours.output:
        sys.exit("a program printed too little to have done the work")

    is_faster = ours.seconds < theirs.seconds
    growth = ours.seconds / tenth.seconds
    print("| Case | Beside | `diagnose` | Ratio | Target |\n|---|---|---|---|---|")
    print(
        f"| 4 M rows | nvprof's summary: {theirs.seconds:.2f} s, {theirs.peak_mib:.0f} MiB "
        f"| {ours.seconds:.2f} s, {ours.peak_mib:.0f} MiB "
        f"| {theirs.seconds / ours.seconds:.1f}x faster | 1x: {'met' if is_faster else 'MISSED'} |"
    )
    print(
        f"| 0.4 M rows | The row above | {tenth.seconds:.2f} s, {tenth.peak_mib:.0f} MiB "
        f"| {growth:.1f}x the time for 10x the rows "
        f"| {MOST_GROWTH}x: {'met' if growth <= MOST_GROWTH else 'MISSED'} |"
    )
    return 0 if is_faster and growth <= MOST_GROWTH else 1


if __name__ == "__main__":
    sys.exit(main())
