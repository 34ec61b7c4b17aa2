"""Builds profiles and recordings that have hardware counters."""

import struct

from klt_writer import write_klt
from support import EPOCH, ROOT, Profile

REAL, INTEGER, PERCENT, THROUGHPUT, LEVEL = range(5)


def listed(name):
    lines = (ROOT / "src/model/ids" / name).read_text().splitlines()
    return [line.split("\t") for line in lines]


# A later line is of a later architecture, and wins.
METRICS = {name: (int(number), kind) for number, name, kind in listed("metrics.tsv")}
EVENTS = {name: int(number) for number, name in listed("events.tsv")}


def add_metric(profile, name, value, table="METRIC", **columns):
    number, kind = METRICS[name]
    blob = struct.pack("<d" if kind in ("double", "percent") else "<Q", value)
    profile.add(table, id=number, value=blob, **columns)


def shape(grid=1, block=32, registers=16, static=0, dynamic=0):
    columns = {"gridX": grid, "blockX": block, "registersPerThread": registers}
    columns |= dict.fromkeys(("gridY", "gridZ", "blockY", "blockZ"), 1)
    return columns | {"staticSharedMemory": static, "dynamicSharedMemory": dynamic}


def capability(major, minor, multiprocessors):
    columns = {"computeCapabilityMajor": major, "computeCapabilityMinor": minor}
    return columns | {"numMultiprocessors": multiprocessors}


class Recording(Profile):
    """A .klt with the tables that `record --metrics` fills."""

    def __init__(self, path):
        super().__init__(path)
        self.own_tables = {}
        self.metrics = {}

    def declare(self, name, kind=REAL, unit="", is_event=False):
        if name not in self.metrics:
            self.metrics[name] = len(self.metrics)
            row = {"id": self.metrics[name], "name": name, "kind": kind, "unit": unit}
            self.own_tables.setdefault("MetricName", []).append(row | {"isEvent": int(is_event)})
        return self.metrics[name]

    def measure(self, table, values, **columns):
        """A value of None was not collected."""
        for name, value in values.items():
            row = {"metric": self.declare(name), "collected": int(value is not None)}
            self.own_tables.setdefault(table, []).append(
                row | {"value": float(value or 0)} | columns
            )

    def measure_kernel(self, name, correlation, values, device=0):
        place = {"correlationId": correlation, "deviceId": device}
        self.measure("KernelMetric", values, kernel=self.string(name), **place)

    def measure_range(self, name, start, end, values):
        self.range(name, start, end)
        times = {"start": EPOCH + start, "end": EPOCH + end}
        self.measure("RangeMetric", values, range=self.string(name), **times)

    def save(self):
        strings = [{"_id_": number, "value": text} for text, number in self.strings.items()]

        return write_klt(self.path, {"StringTable": strings, **self.tables, **self.own_tables})
