"""Parses what `nvprof -i FILE --csv -u ns --demangling off` prints."""

import csv
import re
import subprocess
from dataclasses import dataclass, field
from decimal import Decimal

SIZES = {"B": 1, "KB": 1 << 10, "MB": 1 << 20, "GB": 1 << 30}


def run_nvprof(nvprof, path, *options):
    command = [nvprof, "-i", path, "--csv", "-u", "ns", "--demangling", "off", *options]
    return subprocess.run(command, capture_output=True, text=True, check=True).stderr


@dataclass
class Stats:
    calls: int = 0
    total: int = 0
    least: int = 1 << 64
    most: int = 0

    def merge(self, other):
        self.calls += other.calls
        self.total += other.total
        self.least = min(self.least, other.least)
        self.most = max(self.most, other.most)


@dataclass
class Range:
    stats: Stats = field(default_factory=Stats)
    gpu_ops: int = 0
    gpu_ns: int = 0


@dataclass
class Summary:
    sections: dict = field(default_factory=dict)  # type -> name -> Stats
    averages: list = field(default_factory=list)  # (type, name, calls, average)
    ranges: dict = field(default_factory=dict)  # (thread, domain, name) -> Range
    unified: dict = field(default_factory=dict)  # (device, label) -> cells
    totals: dict = field(default_factory=dict)  # "Total NAME: N"


def whole(text):
    return int(Decimal(text))


def size_of(text):
    number, unit = re.fullmatch(r"([\d.]+)(\w+)", text).groups()
    return float(number) * SIZES[unit], SIZES[unit] * 1e-6


def parse_row(line):
    """nvprof does not escape quotes in names, so the name is whatever follows the numbers."""
    match = re.fullmatch(r'"([^"]+)",([\d.,]+),"(.*)"', line)
    if not match:
        return None
    _, total, *calls, average, least, most = match[2].split(",")
    stats = Stats(sum(int(count or 0) for count in calls), whole(total), whole(least), whole(most))
    return match[1], match[3], stats, whole(average)


def parse_summary(text):
    summary = Summary()
    part = thread = domain = current = None
    for line in text.splitlines():
        if heading := re.fullmatch(r"======== (.*) result:", line):
            part = heading[1]
        elif total := re.fullmatch(r"Total (.*CPU.*): (\d+)", line):
            summary.totals[total[1].lower()] = int(total[2])
        elif (
            part == "Unified Memory profiling"
            and line.startswith('"')
            and not line.startswith('"Device"')
        ):
            device, *cells, label = next(csv.reader([line]))
            summary.unified[int(re.search(r"\((\d+)\)$", device)[1]), label] = cells
        elif match := re.fullmatch(r'=+ +Thread ".*" \(id = (\d+)\)', line):
            thread = int(match[1])
        elif match := re.fullmatch(r'=+ +Domain "(.*)"', line):
            domain = "" if match[1] == "<unnamed>" else match[1]
        elif match := re.fullmatch(r'=+ +Range "(.*)"', line):
            current = summary.ranges.setdefault((thread, domain, match[1]), Range())
        elif part in ("Profiling", "NVTX") and (row := parse_row(line)):
            kind, name, stats, average = row
            if part == "Profiling":
                summary.sections.setdefault(kind, {}).setdefault(name, Stats()).merge(stats)
                summary.averages.append((kind, name, stats.calls, average))
            elif kind == "Range:":
                current.stats.merge(stats)
            elif kind == "GPU activities":
                current.gpu_ops += stats.calls
                current.gpu_ns += stats.total
    return summary


def parse_trace(text):
    """The rows as dictionaries, and the unit of each column."""
    lines = [
        line
        for line in text.splitlines()
        if line and not line.startswith(("=", "No ", "This can happen"))
    ]
    if not lines:
        return [], {}
    header, units, *rows = csv.reader(lines)
    return [dict(zip(header, row, strict=True)) for row in rows], dict(
        zip(header, units, strict=True)
    )
