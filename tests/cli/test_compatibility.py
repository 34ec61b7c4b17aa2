"""The two promises: what a release stored still opens, and what it offered is still there."""

import hashlib
import json

import interface
import pytest
from interface import VERSION_1
from klt_spec import read_tables
from support import losses, pick, report, run


def test_the_file_of_version_1_is_never_written_again():
    digest = hashlib.sha256(VERSION_1.read_bytes()).hexdigest()
    assert digest == "ee01c6fcee59d1162ed25aaaa31a42d22ed618dd3732cdfe4787722a15d31d7f"


def test_every_value_of_version_1_is_read(tmp_path):
    run("convert", VERSION_1, "-o", tmp_path / "again.klt")
    stored = read_tables(VERSION_1)
    assert len(stored) == 106
    assert read_tables(tmp_path / "again.klt") == stored


def test_version_1_means_what_it_meant():
    tables = read_tables(VERSION_1)
    kernels = [
        row
        for name in ("KERNEL", "CONCURRENT_KERNEL", "CDP_KERNEL", "GpuKernel")
        for row in tables[name]
    ]
    asked = "SELECT count(*) AS calls, sum(duration_ns) AS total FROM kernels"
    assert json.loads(run("query", VERSION_1, "--sql", asked, "--format", "json").stdout) == [
        {"calls": len(kernels), "total": sum(row["end"] - row["start"] for row in kernels)}
    ]
    assert pick(report("layers", VERSION_1), "layer", "total_ns") == [("conv", 110), ("relu", 50)]
    assert not [name for name in losses(VERSION_1) if "block" in name or "truncated" in name]


@pytest.mark.plain_host
def test_no_flag_column_or_symbol_of_a_release_is_gone():
    current = interface.current()
    for what, names in interface.released().items():
        if what.startswith("csv"):
            # Programs also take these by their place.
            assert current[what][: len(names)] == names, what
        else:
            assert not set(names) - set(current[what]), what
