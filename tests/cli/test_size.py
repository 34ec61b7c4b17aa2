"""Large traces: what they cost in bytes and memory. Their cost in time is in bench/scale.py."""

import json
import random
import re
import subprocess

import kineto
import pytest
from browser import Viewer
from klt_spec import HEADER, read_blocks, read_tables
from klt_writer import write_blocks
from recording import counts, recording
from support import (
    BIN,
    ENVIRONMENT,
    EPOCH,
    KERNLANE,
    PID,
    losses,
    object_id,
    peak_memory,
    pick,
    report,
    run,
)


def long_run(folder, shape, events):
    path = folder / f"{shape}-{events}.klt"
    subprocess.run([BIN / "long-run", shape, str(events), path], check=True)
    return path


@pytest.mark.plain_host
def test_a_trace_of_over_2_gb_opens_and_the_page_gets_little_of_it(browser, tmp_path):
    # Few events and much space between them, so that the test is quick.
    trace = tmp_path / "large.json"
    gap = b" " * 11_000
    with trace.open("wb") as file:
        for number in range(200_000):
            event = json.dumps(kineto.kernel("work", kineto.LATE + 10 * number, 5)).encode()
            file.write((b",\n" if number else b'{"traceEvents": [\n') + event + gap)
        file.write(b"]}")
    try:
        assert trace.stat().st_size > 2**31
        with Viewer(KERNLANE, trace) as viewer:
            browser.open(viewer.url + "#/overview")
            assert pick(browser.rows("#gpu table"), "Calls") == [("200,000",)]
            browser.open(viewer.url + "#/timeline")
            fetched = "performance.getEntriesByType('resource')"
            browser.wait(f"{fetched}.some(one => one.name.includes('viewport'))")
            assert 0 < sum(browser.evaluate(f"{fetched}.map(one => one.decodedBodySize)")) < 2e6
    finally:
        trace.unlink()


def write_markers(path, seed):
    """Ranges of any length in 40 blocks. Returns their times by id, with None for no end."""
    rng = random.Random(seed)
    ranges, rows = {}, []
    for number in range(1, 2001):
        start = EPOCH + 100 * number
        length = rng.choices([50, 3000, 150_000, None], [200, 20, 1, 1])[0]
        ranges[number] = (start, length and start + length)
        marker = {"id": number, "objectKind": 2, "objectId": object_id(PID, 1), "name": 1}
        rows.append({"flags": 2, "timestamp": start, **marker})
        rows += [{"flags": 4, "timestamp": start + length, **marker}] if length else []
    # Threads are flushed in turn, so an end can come before its start.
    rows.sort(key=lambda row: row["timestamp"] + rng.randrange(500))
    blocks = [("MARKER", rows[first : first + 100]) for first in range(0, len(rows), 100)]
    write_blocks(path, [("StringTable", [{"_id_": 1, "value": "range"}]), *blocks])
    return ranges


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_a_window_is_cut_without_reading_the_other_blocks(tmp_path, seed):
    ranges = write_markers(tmp_path / "plain.klt", seed)
    whole = tmp_path / "whole.klt"
    run("convert", tmp_path / "plain.klt", "-o", whole)
    first, last = EPOCH + 100 + 120_000, EPOCH + 100 + 125_000
    kept = {
        (number, time)
        for number, (start, end) in ranges.items()
        if start < last and (end is None or end > first)
        for time in (start, end)
        if time
    }

    def cut(trace):
        window = tmp_path / "window.klt"
        result = run("convert", trace, "--from", "120us", "--to", "125us", "-f", "-o", window)
        assert sorted(pick(read_tables(window)["MARKER"], "id", "timestamp")) == sorted(kept)
        return result.stderr

    # A block that is read with a wrong checksum is a loss.
    data = bytearray(whole.read_bytes())
    blocks = read_blocks(whole)
    spoilt = [
        block
        for block in blocks
        if block.table == "MARKER" and not any(block.start <= t <= block.end for _, t in kept)
    ]
    assert len(spoilt) > 15
    for block in spoilt:
        data[block.offset + block.size - 1] ^= 1
    (tmp_path / "spoilt.klt").write_bytes(data)
    assert losses(tmp_path / "spoilt.klt")["damaged_blocks"] == len(spoilt)
    assert cut(tmp_path / "spoilt.klt") == ""

    # Without a whole list of the ranges that cross blocks, all are read.
    assert cut(tmp_path / "plain.klt") == ""
    (listing,) = (block for block in blocks if block.table == "MarkerCrossing")
    (tmp_path / "killed.klt").write_bytes(whole.read_bytes()[: listing.offset + HEADER.size])
    cut(tmp_path / "killed.klt")

    run("convert", whole, "-o", tmp_path / "again.klt")
    assert read_tables(tmp_path / "again.klt")["MarkerCrossing"] == listing.rows
    assert "MarkerCrossing" not in run("info", whole).stdout


@pytest.mark.plain_host
def test_a_window_of_a_long_run_reads_a_small_part_of_it(tmp_path):
    trace = long_run(tmp_path, "recorded", 6_000_000)
    cut = [KERNLANE, "convert", trace, "--from", "30s", "--to", "30.1s", "-o", tmp_path / "cut.klt"]
    # A shell's counts include those of its children.
    counted = subprocess.check_output(["sh", "-c", '"$@" && grep rchar /proc/$$/io', "sh", *cut])
    assert int(counted.split()[1]) < trace.stat().st_size / 4
    assert (tmp_path / "cut.klt").stat().st_size < trace.stat().st_size / 100
    window = ("--from", "30s", "--to", "30.1s")
    for name in ("gpu", "api", "ranges"):
        assert counts(name, tmp_path / "cut.klt") == counts(name, trace, *window) != {}


@pytest.mark.plain_host
def test_a_million_kernels_under_ten_million_ranges(tmp_path):
    """Each kernel is launched inside ten ranges, all of different names, and two outer ones."""
    trace = long_run(tmp_path, "wrapped", 12_000_000)
    layers = [row for row in report("ranges", trace) if row["name"].startswith("layer_")]
    kernels = [row for row in report("gpu", trace) if row["kind"] == "kernel"]
    assert sum(row["calls"] for row in kernels) > 999_000
    assert all(row["gpu_ops"] == row["calls"] for row in layers)
    assert sum(row["gpu_ns"] for row in layers) == 10 * sum(row["total_ns"] for row in kernels)


@pytest.mark.plain_host
@pytest.mark.parametrize("shape", ["recorded", "pytorch"])
def test_a_packed_event_takes_under_16_bytes(tmp_path, shape):
    env = {**ENVIRONMENT, "KERNLANE_PACK_ABOVE": "500000"}
    small, large = (
        peak_memory("summary", long_run(tmp_path, shape, events), env=env)
        for events in (1_000_000, 5_000_000)
    )
    assert (large - small) * 1024 / 4_000_000 < 16


@pytest.mark.plain_host
def test_the_recorders_memory_does_not_grow_with_the_run(tmp_path, nvtx_program):
    def peak(ranges):
        """In KiB, when the program has made its last range. Little is then left to do."""
        folder = tmp_path / str(ranges)
        folder.mkdir()
        command = ["sh", "-c", '"$0" ranges $1 && echo done && read end', nvtx_program, ranges]
        with recording(folder, *command, options=["--summary", "never"]) as process:
            assert process.stdout.readline() == "done\n"
            with open(f"/proc/{process.pid}/status") as status:
                kibibytes = int(re.search(r"VmHWM:\s*(\d+)", status.read())[1])
            process.communicate("\n")
        assert counts("ranges", folder / "trace.klt") == {"work": ranges}
        return kibibytes

    # Keeping four bytes for each range would fail this.
    assert peak(8_000_000) - peak(1_000_000) < 24 * 1024
