"""Times the reading of a large Kineto trace beside Python's json.load. Exits with 1 on a miss."""

import subprocess
import sys
from pathlib import Path

from timing import Command, Run, measure, median_of, start

MEGABYTES = 300


def make_inputs(shared: Path, folder: Path, megabytes: int = MEGABYTES) -> tuple[Path, Path]:
    plain, packed = folder / f"kineto_{megabytes}.json", folder / f"kineto_{megabytes}.json.gz"
    if not packed.exists():
        real = shared / "corpus/kineto/nccl_args.json.gz"
        scale: Command = [sys.executable, shared / "tools/scale_kineto.py"]
        subprocess.run([*scale, real, plain, str(megabytes)], check=True, stdout=sys.stderr)
        subprocess.run(["gzip", "--keep", plain], check=True)
    return plain, packed


def show(title: str, peer: str, ours: str, ratio: str, target: str, met: bool) -> bool:
    print(f"| {title} | {peer} | {ours} | {ratio} | {target}: {'met' if met else 'MISSED'} |")
    return met


def compare_sizes(kernlane: Path, title: str, packed: Path, output: Path) -> bool:
    subprocess.run([kernlane, "convert", packed, "--force", "-o", output], check=True)
    theirs, ours = packed.stat().st_size, output.stat().st_size
    ratio = f"{theirs / ours:.1f}x smaller"
    return show(title, f"gzip: {theirs:,} B", f"{ours:,} B", ratio, "smaller", ours < theirs)


def main() -> int:
    options = start(__doc__, rounds=3)
    plain, packed = make_inputs(options.shared, options.inputs)

    load = "import json, sys; json.load(open(sys.argv[1]))"
    runs: tuple[list[Run], list[Run], list[Run]] = ([], [], [])
    for _ in range(options.rounds):
        runs[0].append(measure([sys.executable, "-c", load, plain]))
        for _ in range(3):
            runs[1].append(measure([options.kernlane, "summary", plain]))
            runs[2].append(measure([options.kernlane, "summary", packed]))
    python, ours, unpacking = map(median_of, runs)

    def cost(run: Run) -> str:
        return f"{run.seconds:.2f} s, {run.peak_mib:.0f} MiB"

    faster, slower = python.seconds / ours.seconds, unpacking.seconds / ours.seconds
    is_small = ours.peak_mib * 2**20 < plain.stat().st_size
    output = options.inputs / "kineto.klt"
    real = options.shared / "corpus/kineto/nccl_args.json.gz"
    print("| Case | Peer | kernlane | Ratio | Target |\n|---|---|---|---|---|")
    met = [
        show(
            f"Summary, {plain.stat().st_size / 1e6:.0f} MB",
            f"`json.load`: {cost(python)}",
            cost(ours),
            f"{faster:.1f}x faster",
            "5x, in less memory than the file",
            faster >= 5 and is_small,
        ),
        show(
            "The same, gzipped",
            "The row above",
            cost(unpacking),
            f"{slower:.2f}x as long",
            "1.5x",
            slower <= 1.5,
        ),
        compare_sizes(options.kernlane, "Its `.klt`", packed, output),
        compare_sizes(options.kernlane, "That of the real trace", real, output),
    ]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
