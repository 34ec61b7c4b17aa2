"""Well-formed files with values that no profiler writes, as the fuzzer found them."""

import pytest
from klt_writer import write_klt
from support import pick, report, summary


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
