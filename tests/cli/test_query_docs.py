"""Runs the queries of docs/sql.md, and works their answers out again in Python."""

import json
import random
import re
import statistics
from collections import defaultdict, namedtuple

import pytest
from support import LAUNCH, PID, ROOT, Profile
from test_query import values

QUERIES = dict(
    re.findall(r"^### (.*?)\n.*?```sql\n(.*?)```", (ROOT / "docs/sql.md").read_text(), re.M | re.S)
)
DEVICE_SYNCHRONIZE = 165
MEMORY = {1: "pageable", 2: "pinned", 3: "device"}

Op = namedtuple("Op", "name start end device launch source destination size", defaults=[None] * 4)
Span = namedtuple("Span", "name start end")


class Training:
    """A run of forward and backward steps on two GPUs, which starts at time 0."""

    def __init__(self, path):
        chance = random.Random(2)
        self.kernels, self.copies, self.ranges, self.waits = [], [], [], []
        for step in range(40):
            base = step * 10_000
            self.ranges.append(Span(["forward", "backward"][step % 2], base, base + 5000))
            self.waits.append(Span("", base + 4000, base + chance.randrange(4001, 6000)))
            for launch in range(base + 100, base + 8000, 1500):
                start = launch + chance.randrange(20, 900)
                end = start + chance.randrange(1, 2500)
                name = chance.choice(["gemm", "relu", "adam"])
                self.kernels.append(Op(name, start, end, chance.randrange(2), launch))
            start = base + chance.randrange(9000)
            name, *ends = chance.choice([("HtoD", 1, 3), ("HtoD", 2, 3), ("DtoH", 3, 2)])
            size = chance.randrange(1 << 20)
            self.copies.append(
                Op(f"[CUDA memcpy {name}]", start, start + 300, 0, None, *ends, size)
            )
        self.path = self.save(Profile(path))

    def save(self, profile):
        for span in self.ranges:
            profile.range(*span)
        for wait in self.waits:
            profile.call(DEVICE_SYNCHRONIZE, wait.start, wait.end)
        for number, op in enumerate(self.kernels, 1):
            profile.call(LAUNCH, op.launch, op.launch + 10, number)
            profile.kernel(op.name, op.start, op.end, number, deviceId=op.device)
        for op in self.copies:
            kind = 1 if "HtoD" in op.name else 2
            profile.copy(kind, op.start, op.end, op.size, srcKind=op.source, dstKind=op.destination)
        return profile.save()


def grouped(items, key=lambda item: item.name):
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return groups.items()


def total(items):
    return sum(item.end - item.start for item in items)


def totals_by_name(items):
    return largest_first(2, [(name, len(of), total(of)) for name, of in grouped(items)])


def largest_first(column, rows):
    return sorted(rows, key=lambda row: (-row[column], row))


def spread(run):
    rows = []
    for name, ops in grouped(run.kernels):
        times = [op.end - op.start for op in ops]
        p95 = statistics.quantiles(times, n=20, method="inclusive")[-1]
        rows.append((name, len(ops), sum(times), statistics.median(times), p95))
    return largest_first(2, rows)


def launch_waits(run):
    waits = {name: [op.start - op.launch for op in ops] for name, ops in grouped(run.kernels)}
    return largest_first(2, [(name, statistics.mean(of), max(of)) for name, of in waits.items()])


def busy(run):
    rows = []
    for device, ops in grouped(run.kernels + run.copies, lambda op: op.device):
        instants = {time for op in ops for time in range(op.start, op.end)}
        rows.append((PID, device, total(ops), len(instants), max(instants) + 1 - min(instants)))
    return sorted(rows)


def gaps(run):
    rows = []
    for device, ops in grouped(run.kernels + run.copies, lambda op: op.device):
        for op in ops:
            if earlier := [other.end for other in ops if other.start < op.start]:
                rows.append((device, op.start, op.start - max(earlier), op.name))
    return largest_first(2, rows)[:5]


def bandwidth(run):
    rows = []
    for ends, ops in grouped(run.copies, lambda op: (MEMORY[op.source], MEMORY[op.destination])):
        size = sum(op.size for op in ops)
        rows.append((*ends, len(ops), size, size / total(ops)))
    return largest_first(3, rows)


def backward_kernels(run):
    spans = [span for span in run.ranges if span.name == "backward"]
    return totals_by_name(op for op in run.kernels for s in spans if s.start <= op.launch <= s.end)


def exposed_copies(run):
    kernels = [op for op in run.kernels if op.device == 0]
    return totals_by_name(
        op for op in run.copies if all(k.end <= op.start or k.start >= op.end for k in kernels)
    )


def waiting_ranges(run):
    return totals_by_name(
        wait._replace(name=span.name)
        for span in run.ranges
        for wait in run.waits
        if span.start <= wait.start and wait.end <= span.end
    )


ON_A_GPU = {
    "The spread of each kernel's time": spread,
    "How long kernels wait after their launch": launch_waits,
    "How busy each GPU is": busy,
    "The longest gaps on a GPU": gaps,
    "Bandwidth by kind of memory": bandwidth,
    "The kernels of a range": backward_kernels,
    "Copies that overlap no kernel": exposed_copies,
    "Ranges that wait for the GPU": waiting_ranges,
}
LAYERS = "Arm NN's layers, by an argument"
COUNTERS = "Every counter, sampled or not"


def test_each_query_is_checked():
    assert list(QUERIES) == [*ON_A_GPU, LAYERS, COUNTERS]


@pytest.mark.parametrize("title", ON_A_GPU)
def test_query_on_a_gpu(tmp_path, title):
    run = Training(tmp_path / "run.nvvp")
    expected = ON_A_GPU[title](run)
    assert len(expected) > 1
    assert values(QUERIES[title], run.path) == [pytest.approx(row, rel=1e-12) for row in expected]


def capture(corpus, name):
    expected = json.loads((corpus / f"armnn/{name}.expected.json").read_text())
    return corpus / f"armnn/{name}.bin", expected


def test_layers(corpus):
    path, expected = capture(corpus, "20.08-short")
    runs = [
        Span(one["layer"], one["start_ns"], one["end_ns"])
        for inference in expected["inferences"]
        for one in inference["executions"]
    ]
    rows = [(name, "CpuRef", count, time) for name, count, time in totals_by_name(runs)]
    assert values(QUERIES[LAYERS], path) == rows


def test_counters(corpus):
    path, expected = capture(corpus, "20.08-selection")
    counts = {int(uid): of["samples"] for uid, of in expected["counter_samples"].items()}
    rows = sorted(
        (counter["uid"], category["name"], counter["name"], counts.get(counter["uid"], 0))
        for category in expected["directory"]["categories"]
        for counter in category["counters"]
    )
    assert values(QUERIES[COUNTERS], path) == [row[1:] for row in rows]
