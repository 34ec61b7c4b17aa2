"""Well-formed files with odd values, most of them as the fuzzer found them."""

import json

import kineto
import pytest
from klt_writer import write_klt
from support import pick, report, run, summary


def strings(*texts):
    return [{"_id_": number, "value": text} for number, text in enumerate(texts, 1)]


def test_an_argument_of_no_set_belongs_to_no_range(tmp_path):
    tables = {
        "StringTable": strings("step", "key", "kept", "stray"),
        "HostRange": [{"start": 1 + n, "end": 9, "name": 1, "arguments": n} for n in (0, 1)],
        "Argument": [{"id": 0, "key": 2, "value": 4}, {"id": 1, "key": 2, "value": 3}],
    }
    rows = report("range-trace", write_klt(tmp_path / "odd.klt", tables))
    assert pick(rows, "arguments") == [(None,), ("key=kept",)]


@pytest.mark.parametrize("shift", [-(2**63), -(2**62), -(2**60)])
@pytest.mark.parametrize("late", [2**61, 2**63 - 10])
def test_times_are_never_further_apart_than_64_bits_hold(tmp_path, shift, late):
    def save(name, start, offset):
        tables = {"StringTable": strings(name), "ClockShift": [{"offset": offset}]}
        tables["GpuKernel"] = [{"start": start, "end": start + 5, "name": 1}]
        return write_klt(tmp_path / f"{name}.klt", tables)

    files = save("early", 10, shift), save("late", late, 0)
    early, later = pick(report("gpu-trace", *files), "name", "start_ns", "duration_ns")
    assert early == ("early", 0, 5)
    assert later[1] >= late - 10
    assert later[2] == 5
    assert summary(*files)["run"][0]["span_ns"] == later[1] + 5


def test_aligning_ranks_does_not_put_times_too_far_apart(tmp_path):
    reduce = {"Collective name": "allreduce", "Group size": 2, "Process Group Name": "0"}
    for rank, behind in enumerate((0, 2 * 10**15)):
        events = [kineto.kernel("first", 10**8, 1)]
        for step in range(1, 9):
            start = behind + 10**9 + 1000 * step * step
            events.append(kineto.kernel("ncclDevKernel_AllReduce", start, 50, step, **reduce))
        job = {"backend": "nccl", "rank": rank, "world_size": 2}
        kineto.save(tmp_path, events, f"rank{rank}.json", distributedInfo=job)
    late = {"start": 2**63 - 2**60 - 10, "end": 2**63 - 2**60 - 5, "name": 1}
    write_klt(tmp_path / "late.klt", {"StringTable": strings("late"), "GpuKernel": [late]})
    result = run("diagnose", tmp_path, "--what-if", "first=2x", "--format", "json")
    assert "Aligned on matching collectives" in result.stderr
    assert json.loads(result.stdout)[0]["span_ns"] >= late["end"] - 10**11


def test_the_latest_possible_end_is_shifted_but_memory_stays_unreleased(tmp_path):
    tables = {
        "StringTable": strings("long"),
        "ClockShift": [{"offset": -(2**60)}],
        "GpuKernel": [{"start": 10, "end": 2**63 - 1, "name": 1}],
        "MEMORY": [{"start": 20, "end": 0, "bytes": 8, "memoryKind": 3}],
    }
    trace = write_klt(tmp_path / "odd.klt", tables)
    assert pick(report("gpu", trace), "total_ns") == [(2**63 - 11,)]
    assert pick(report("allocations", trace), "start_ns", "duration_ns") == [(10, None)]


@pytest.mark.parametrize("shift", [0, 30, -5000])
def test_memory_from_before_the_trace_starts_with_it_on_any_clock(tmp_path, shift):
    tables = {
        "StringTable": strings("k"),
        "ClockShift": [{"offset": shift}],
        "GpuKernel": [{"start": 1000, "end": 2000, "name": 1}],
        "MEMORY": [{"start": 0, "end": 1500, "bytes": 8, "memoryKind": 3}],
    }
    rows = report("allocations", write_klt(tmp_path / "odd.klt", tables))
    assert pick(rows, "start_ns", "duration_ns") == [(0, 500)]
