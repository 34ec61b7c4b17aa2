"""Hardware counters and samples, against kernels whose work is known."""

from __future__ import annotations

import csv
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from checking import Checks, Failed, Rig, Skipped, by_name, expect, own_word, run

TOLERANCE = 0.05
# It takes several passes on every chip.
MANY_PASSES = "sm__throughput.avg.pct_of_peak_sustained_elapsed"
REPLAYS = 32


def compare(*figures: tuple[str, float | None, float]) -> str:
    """Each figure is a name, the counted value and the true one."""
    lines, are_near = [], True
    for name, counted, true in figures:
        if counted is None:
            raise Failed(f"{name} was not collected")
        lines.append(f"{name} {counted:.0f} of {true:.0f} ({counted / true - 1:+.1%})")
        are_near = are_near and abs(counted / true - 1) <= TOLERANCE
    expect(are_near, "; ".join(lines))
    return "; ".join(lines)


def judge_hot_line(rows: Sequence[Any], column: str, line: int) -> str:
    """The planted line does nine tenths of its kernel's work."""
    total = sum(row[column] or 0 for row in rows)
    expect(total, f"no {column}")
    top = max(rows, key=lambda row: row[column] or 0)
    place = f"{Path(top['file'] or '?').name}:{top['line']}"
    figures = f"{place} has {top[column] / total:.0%} of {total} {column}"
    expect(place == f"known_counts.cu:{line}", f"{figures}, but line {line} is the hot one")
    expect(top[column] > total / 2, figures)
    return figures


class CounterChecks:
    def __init__(self, rig: Rig) -> None:
        self.rig = rig
        self.known_counts = rig.programs / "known_counts"

    def require_counters(self) -> None:
        for row in self.rig.machine:
            if row["check"] == "Counters" and row["status"] in ("denied", "taken"):
                raise Skipped(row["detail"])

    def record(self, name: str, *options: str) -> Any:
        self.require_counters()
        return self.rig.record(name, [self.known_counts], *options)

    def values(self, name: str) -> dict[tuple[str, str], float | None]:
        rows = self.rig.report(name, "metrics")
        return {(row["kernel"], row["metric"]): row["max"] for row in rows}

    def known_bytes(self) -> str:
        names = ("dram_read_bytes", "dram_write_bytes")
        said = self.record("bytes", "--metrics", ",".join(names), "--kernels", "copy_bytes")
        found = self.values("bytes")
        return compare(*((name, found.get(("copy_bytes", name)), said["bytes"]) for name in names))

    def known_operations(self) -> str:
        kernels = {"flop_count_sp": "fp32_flops", "flop_count_dp": "fp64_flops"}
        said = self.record("flops", "--metrics", ",".join(kernels), "--kernels", "_flops")
        found = self.values("flops")
        return compare(
            *((name, found.get((kernel, name)), said["flops"]) for name, kernel in kernels.items())
        )

    def nvprof_metrics(self) -> str:
        self.require_counters()
        log = self.rig.scratch / "nvprof.csv"
        flags = ["--csv", "--log-file", log, "--kernels", "fp32_flops", "-m", "flop_count_sp"]
        said = own_word(run([self.rig.kernlane, "nvprof", *flags, self.known_counts]))
        table = [line for line in log.read_text().splitlines() if not line.startswith("==")]
        found = [float(row["Avg"]) for row in csv.DictReader(table)]
        return compare(("flop_count_sp", found[0] if found else None, said["flops"]))

    def roofline(self) -> str:
        said = self.record("roofline", "--metrics", "roofline", "--kernels", "copy_bytes|fp32")
        rows = {row["name"]: row for row in self.rig.report("roofline", "kernels")}
        copy, arithmetic = rows["copy_bytes"], rows["fp32_flops"]
        figures = compare(
            ("dram_bytes", copy["dram_bytes"], 2 * said["bytes"]),
            ("fp32_flops", arithmetic["fp32_flops"], said["flops"]),
        )
        figures += f"; bound by {copy['verdict']} and by {arithmetic['verdict']}"
        expect((copy["verdict"], arithmetic["verdict"]) == ("memory", "compute"), figures)
        return figures

    def sampled_hot_line(self) -> str:
        said = self.record("pcs", "--pc-sampling", "--kernels", "hot_line")
        return judge_hot_line(self.rig.report("pcs", "source"), "samples", said["hot_line"])

    def counted_hot_line(self) -> str:
        said = self.record("sass", "--sass-metrics", "--kernels", "hot_line")
        return judge_hot_line(self.rig.report("sass", "source"), "executed", said["hot_line"])

    def counter_tracks(self) -> str:
        name = "sm__cycles_active.avg.pct_of_peak_sustained_elapsed"
        self.record("tracks", "--sample-counters", "--metrics", name)
        rows = [row for row in self.rig.report("tracks", "counter-values") if row["name"] == name]
        expect(rows, "no samples")
        figures = f"at their busiest the SMs were {rows[0]['max']:.0f}% active"
        expect(80 <= rows[0]["max"] <= 100 * (1 + TOLERANCE), figures)
        return figures

    def replay_command(self) -> list[object]:
        library = self.rig.cupti().resolve().with_name("libcheckpoint.so")
        if not library.exists():
            raise Skipped(f"there is no {library}")
        return [self.rig.programs / "checkpoint_replay", REPLAYS, library]

    def checkpoint(self) -> str:
        self.require_counters()
        said = own_word(run(self.replay_command()))
        figures = f"{said['right_passes']} of {REPLAYS} passes computed the same"
        expect(said["right_passes"] == REPLAYS, figures)
        return figures

    def counters_over_replay(self) -> str:
        self.require_counters()
        options = ["--events", "warps_launched", "--metrics", MANY_PASSES, "--per-range", "pass"]
        said = self.rig.record("replay", self.replay_command(), *options)
        expect(said["right_passes"] == REPLAYS, f"{said['right_passes']} of {REPLAYS} were right")
        rows = self.rig.report("replay", "events")
        expect(rows, "no range was measured")
        figures = compare(
            *((f"{end} warps", rows[0][end], said["warps"]) for end in ("min", "max"))
        )
        return f"{figures}; {rows[0]['invocations']} measurements in {REPLAYS} passes"

    def all(self) -> Checks:
        return by_name(
            self.known_bytes,
            self.known_operations,
            self.nvprof_metrics,
            self.roofline,
            self.sampled_hot_line,
            self.counted_hot_line,
            self.counter_tracks,
            self.checkpoint,
            self.counters_over_replay,
        )
