"""Well-formed files with values that no profiler writes, as the fuzzer found them."""

from klt_writer import write_klt
from support import pick, report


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
