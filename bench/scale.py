"""Measures how time and memory grow with a trace, and exits with 1 if a target is missed."""

import json
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

from browser import Viewer
from timing import Command, Run, measure, measure_lines, median_of, start

MOST_TIME, MOST_MEMORY, MOST_BYTES = 20, 12, 2e9
WINDOW = ("--from", "60s", "--to", "70s")
JOIN = "SELECT sum(k.start_ns - c.end_ns) FROM kernels k JOIN api_calls c ON c.id = k.launch_id"
SHAPES = {
    "recorded": "As recorded",
    "pytorch": "As from PyTorch",
    "names": "A new name for each kernel",
    "threads": "10,000 threads and streams",
    "deep": "Ranges 10,000 deep",
    "instant": "All at one instant",
}


def verdict(is_met: bool) -> str:
    return "met" if is_met else "MISSED"


def describe(run: Run) -> str:
    return f"{run.seconds:.2f} s, {run.peak_mib:,.0f} MiB"


class Bench:
    def __init__(self, kernlane: Path, folder: Path, rounds: int) -> None:
        self.kernlane, self.folder, self.rounds = kernlane, folder, rounds
        self.met: list[bool] = []

    def trace(self, shape: str, events: int) -> Path:
        path = self.folder / f"{shape}_{events}.klt"
        if not path.exists():
            subprocess.check_call([self.kernlane.with_name("long-run"), shape, str(events), path])
        return path

    def row(self, *cells: str, target: str, is_met: bool) -> None:
        print("| " + " | ".join([*cells, f"{target}: {verdict(is_met)}"]) + " |", flush=True)
        self.met.append(is_met)

    def summary(self, shape: str, events: int) -> Run:
        command: Command = [self.kernlane, "summary", self.trace(shape, events), "--format", "json"]
        run = median_of(measure(command) for _ in range(self.rounds))
        tables = json.loads(run.output)
        counted = [
            row["calls"] for key in ("gpu", "api", "ranges", "operators") for row in tables[key]
        ]
        if sum(counted) < events:
            sys.exit(f"the summary lacks some of {events} events")
        return run

    def largest(self, events: int) -> None:
        print(f"| `summary` | {events // 10:,} events | {events:,} events | Time | Target |")
        print("|---|---|---|---|---|")
        for shape in ("recorded", "pytorch"):
            small, large = self.summary(shape, events // 10), self.summary(shape, events)
            growth = large.seconds / small.seconds
            self.row(
                *(SHAPES[shape], describe(small), describe(large), f"{growth:.1f}x"),
                target=f"2 GB, {MOST_TIME}x",
                is_met=large.peak_mib * 2**20 < MOST_BYTES and growth <= MOST_TIME,
            )
        print("\n| Ten seconds cut from | The file | Read of it | Cost | Target |")
        print("|---|---|---|---|---|")
        for shape in ("recorded", "pytorch"):
            trace = self.trace(shape, events)
            cut: Command = [
                self.kernlane,
                "convert",
                trace,
                *WINDOW,
                "-f",
                "-o",
                self.folder / "cut.klt",
            ]
            # A shell's counts include those of its children.
            run = measure(["sh", "-c", '"$@" && grep rchar /proc/$$/io', "sh", *cut])
            size, read = trace.stat().st_size, int(run.output.split()[1])
            self.row(
                *(SHAPES[shape], f"{size / 1e6:.0f} MB", f"{read / 1e6:.1f} MB", describe(run)),
                target="A twentieth",
                is_met=read * 20 < size,
            )

    def view(self, trace: Path) -> Run:
        """Until the timeline can be drawn."""
        started = time.perf_counter()
        with Viewer(self.kernlane, trace) as viewer:
            viewer.get("timeline/outline")
            seconds = time.perf_counter() - started
            status = Path(f"/proc/{viewer.process.pid}/status").read_text()
        return Run(seconds, seconds, int(status.split("VmHWM:")[1].split()[0]) / 1024, "")

    def commands(self) -> dict[str, Callable[[Path], Run]]:
        def of(*before: str, after: tuple[str | Path, ...] = ()) -> Callable[[Path], Run]:
            return lambda trace: measure_lines([self.kernlane, *before, trace, *after])

        listed = json.loads(measure([self.kernlane, "report", "--format", "json"]).output)
        commands = {name: of(name) for name in ("summary", "info", "counters", "diagnose")}
        for name in (row["name"] for row in listed):
            commands[f"report {name}"] = of("report", name, after=("--format", "csv"))
        for kind in ("klt", "nvvp", "pftrace", "json"):
            commands[f"convert to .{kind}"] = of("convert", "-f", "-o", f"{self.folder}/out.{kind}")
        return commands | {
            "diff": lambda trace: measure_lines([self.kernlane, "diff", trace, trace]),
            "query": of("query", "--sql", JOIN),
            "html": of("html", "-f", "-o", f"{self.folder}/out.html"),
            "nvprof": of("nvprof", "-i"),
            "view": self.view,
        }

    def growth(self, events: int) -> None:
        print("\n| Shape | Most growth in time | In memory | Slowest | Target |")
        print("|---|---|---|---|---|")
        for shape, title in SHAPES.items():
            small, large = self.trace(shape, events // 10), self.trace(shape, events)
            times, memories, slowest = [], [], []
            for name, run in self.commands().items():
                before, after = run(small), run(large)
                if after.seconds > before.seconds * MOST_TIME * 0.75:
                    before, after = (
                        median_of(run(trace) for _ in range(self.rounds))
                        for trace in (small, large)
                    )
                print(f"{shape}, {name}: {describe(before)}; {describe(after)}", file=sys.stderr)
                times.append((after.seconds / before.seconds, name))
                memories.append((after.peak_mib / before.peak_mib, name))
                slowest.append((after.seconds, name))
            self.row(
                title,
                *("{:.1f}x, `{}`".format(*max(found)) for found in (times, memories)),
                "{:.1f} s, `{}`".format(*max(slowest)),
                target=f"{MOST_TIME}x, {MOST_MEMORY}x",
                is_met=max(times)[0] <= MOST_TIME and max(memories)[0] <= MOST_MEMORY,
            )
        for written in self.folder.glob("out.*"):
            written.unlink()


def main() -> int:
    options = start(__doc__, rounds=3, largest=100_000_000, events=2_500_000)
    bench = Bench(options.kernlane, options.inputs, options.rounds)
    if options.largest:
        bench.largest(options.largest)
    if options.events:
        bench.growth(options.events)
    return 0 if all(bench.met) else 1


if __name__ == "__main__":
    sys.exit(main())
