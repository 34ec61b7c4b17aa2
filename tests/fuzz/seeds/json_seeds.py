import gzip
import json
import random
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from corruption import damage_json
from export_cases import awkward
from kineto import kernel, launch, save, span, text_of
from simulator_traces import write_kineto
from small_runs import simulated_ranks
from support import run

Event = dict[str, Any]
CATEGORIES = """cuda_driver gpu_memset gpu_graph gpu_user_annotation cuda_profiler_range os_runtime
    openacc openmp unified_memory overhead Trace mtia_ccp_events mtia_runtime Operator Kernel"""
# What real profilers have written, for the mender.
FAULTS = [
    (b'"scale"', b'"C:\\new\\data "quoted" \xff\n"'),
    (b'"scale"', b'"\\ud83d\\ude00 \\ud800 \\u00e9"'),
    (b'"dur": 3', b'"dur": nan,,'),
    (b'"stream": 7', b'"stream": , "a": [inf, "b"c", {}]'),
    (b"},\n", b"}\n"),
    (b'"cat"', b"\0" * 8),
]


def phase(letter: str, name: str, time: int, **more: Any) -> Event:
    return {"ph": letter, "name": name, "pid": 10, "tid": 1, "ts": time, **more}


def families() -> list[list[Event]]:
    memory = {"Bytes": 512, "Addr": 4096, "Device Type": 1, "Device Id": 0, "Total Allocated": 512}
    operator = {"External id": 1, "Sequence number": 4, "Input Dims": [[2, 3], []]}
    return [
        [launch(1, 2, 1), kernel("scale", 5, 3, 1, grid=[2, 1, 1], block=[32, 1, 1])],
        [
            span("user_annotation", "ProfilerStep#1", 0, 90),
            span("python_function", "a.py(1): f", 1, 50, **{"Python id": 2, "Python parent id": 1}),
            span("cpu_op", "aten::mm", 2, 9, **operator),
            span("cpu_op", "autograd::engine::evaluate_function: MmBackward0", 20, 9, **operator),
            launch(3, 2, 2),
            span("gpu_memcpy", "Memcpy HtoD (Pinned -> Device)", 9, 2, bytes=8, correlation=2),
        ],
        [span(name, "dma", 5, 2, size=1, device=0, correlation=3) for name in CATEGORIES.split()],
        [
            *(phase(letter, "edge", time, id="0x1") for time, letter in enumerate("BbSEeFsfiRO")),
            phase("C", "load", 4, args={"user": 1.5, "system": "2"}),
            phase("M", "thread_name", 0, args={"name": "thread 1 (python)"}),
            phase("M", "process_name", 0, args={"name": "train"}),
        ],
        [
            phase("i", "[memory]", 5, args=memory),
            phase("i", "[memory]", 9, args={**memory, "Bytes": -512}),
            phase("i", "Record Window End", 99),
        ],
    ]


def every_kind(scratch: Path) -> Path:
    path: Path = save(scratch, [event for family in families() for event in family])
    return path


def make(scratch: Path) -> Iterator[bytes]:
    run("convert", awkward(scratch), "-o", scratch / "exported.json")
    simulated = write_kineto(simulated_ranks()[0], scratch / "rank.json")
    members = {"baseTimeNanoseconds": 10**18, "host_name": "node", "WARNING": ["lost"]}
    texts = [text_of(family, **members) for family in families()]
    texts += [(scratch / "exported.json").read_bytes(), simulated.read_bytes()]
    for text in texts:
        yield text
        (scratch / "whole.gz").write_bytes(gzip.compress(text))
        for seed in range(3):
            damage_json(random.Random(seed), scratch / "whole.gz", scratch / "damaged")
            yield (scratch / "damaged").read_bytes()
    first = texts[0]
    yield from (first.replace(*fault, 1) for fault in FAULTS)
    yield from (first.decode().encode(code) for code in ("utf-8-sig", "utf-16", "utf-16-be"))
    yield gzip.compress(first, mtime=0)
    yield json.dumps(families()[0]).encode()
    # try_json() turns the form feed into a cut between two chunks.
    yield texts[1].replace(b"},\n", b"},\f", 1)
