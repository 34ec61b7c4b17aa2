"""The .dat files of CUPTI's PC sampling utility, beside NVIDIA's own libraries."""

import gzip
import json
import random
import re
import struct
import subprocess
import sys
from collections import Counter

import pytest
from conftest import require
from support import BIN, PREFIX, losses, open_read_only, pick, report, run

STALLED = "smsp__pcsamp_warps_issue_stalled_"
REASONS = f"reason 9 {STALLED}wait\nreason 4 {STALLED}wait_not_issued\nreason 2 {STALLED}barrier\n"


@pytest.fixture
def real(corpus):
    return corpus / "cupti/pcsampling.dat"


@pytest.fixture
def utility():
    """Runs libpcsamplingutil. tests/programs/pcsampling_peer.cpp describes the text."""
    require((BIN / "pcsampling-peer").exists(), "needs the CUDA 13 toolkit")

    def call(command, path, text=""):
        return subprocess.check_output(
            [BIN / "pcsampling-peer", command, path], input=text, text=True
        )

    return call


def parse(text):
    """The counts by cubin, function, offset and counter, and the sampler's three totals."""
    lines = [line.split() for line in text.splitlines()]
    names = {words[1]: words[2] for words in lines if words[0] == "reason"}
    counts = Counter()
    for _, crc, offset, _, _, function, *pairs in (words for words in lines if words[0] == "pc"):
        for index, samples in zip(pairs[::2], pairs[1::2], strict=True):
            if names[index].startswith(STALLED):
                counts[crc, function, int(offset), names[index][len(STALLED) :]] += int(samples)
    buffers = [words for words in lines if words[0] == "buffer"]
    return +counts, [sum(int(words[place]) for words in buffers) for place in (1, 2, 3)]


def total(*traces):
    return sum(row["samples"] for row in report("stalls", *traces))


def test_the_real_file_has_all_its_samples(real):
    assert total(real) == sum(row["samples"] for row in report("source", real)) == 9_448_565
    assert losses(real) == {}
    shown = run("summary", real).stdout
    assert "report source" in shown
    assert "no activity" not in shown


def test_every_count_equals_the_utilitys(real, utility):
    counts, _ = parse(utility("read", real))
    sql = """SELECT printf('%u', cubinCrc), function, pcOffset, reason, sum(samples), sum(notIssued)
             FROM record_instruction_samples GROUP BY 1, 2, 3, 4"""
    found = Counter()
    for row in json.loads(run("query", real, "--sql", sql, "--format", "json").stdout):
        *place, reason, samples, not_issued = row.values()
        found[(*place, reason)] = samples
        found[(*place, f"{reason}_not_issued")] = not_issued
    assert +found == counts

    by_offset = Counter()
    for (_, function, offset, reason), samples in counts.items():
        by_offset[function, hex(offset)] += 0 if reason.endswith("_not_issued") else samples
    rows = report("source", real, "--by", "instruction", "--mangled")
    assert {(row["function"], row["offset"]): row["samples"] for row in rows} == by_offset


def test_a_written_file_equals_the_utilitys_merge(real, utility, tmp_path):
    run("convert", real, "-o", tmp_path / "run.klt")
    assert run("convert", tmp_path / "run.klt", "-o", tmp_path / "merged.dat").stderr == ""
    ours, theirs = utility("read", tmp_path / "merged.dat"), utility("merge", real)
    assert parse(ours) == parse(theirs)
    assert ours.count("\npc ") == theirs.count("\npc ")
    assert report("stalls", tmp_path / "merged.dat") == report("stalls", real)


def test_files_merge_by_name_whatever_their_indexes(utility, tmp_path):
    other = f"reason 2 {STALLED}wait\nreason 9 {STALLED}drain\n"
    utility("write", tmp_path / "1.dat", f"{REASONS}buffer 20 3 2 11\npc 7 16 1 0 k 9 10 4 6 2 5")
    utility("write", tmp_path / "2.dat", f"{other}buffer 9 1 0 11\npc 7 16 1 0 k 2 1 9 7")
    assert pick(report("stalls", tmp_path), "reason", "samples", "not_issued", "period_cycles") == [
        ("wait", 11, 6, 2048),
        ("drain", 7, 0, 2048),
        ("barrier", 5, 0, 2048),
    ]
    assert losses(tmp_path) == {"dropped_pc_samples": 4}
    run("convert", tmp_path / "1.dat", tmp_path / "2.dat", "-o", tmp_path / "both.dat")
    merged = utility("read", tmp_path / "both.dat")
    expected = {"wait": 11, "wait_not_issued": 6, "drain": 7, "barrier": 5}
    assert parse(merged) == ({("7", "k", 16, key): n for key, n in expected.items()}, [29, 4, 2])
    assert (merged.count("\npc "), merged.count("buffer 29 4 2 11")) == (1, 1)


def test_launches_stay_apart_and_counts_pass_32_bits(utility, tmp_path):
    most = 2**32 - 1
    buffers = [f"buffer {most} 0 0 5\npc 7 0 1 {launch} k 9 {most}\n" for launch in (3, 3, 8)]
    utility("write", tmp_path / "in.dat", REASONS + "".join(buffers))
    assert pick(report("stalls", tmp_path / "in.dat"), "reason", "samples") == [("wait", 3 * most)]
    run("convert", tmp_path / "in.dat", "-o", tmp_path / "out.dat")
    written = utility("read", tmp_path / "out.dat")
    assert parse(written) == ({("7", "k", 0, "wait"): 3 * most}, [3 * most, 0, 0])
    assert re.findall(r"pc 7 0 1 (\d+)", written) == ["3", "3", "8"]


def test_nvprofs_samples_are_written(corpus, utility, tmp_path):
    profile = corpus / "nvprof/v11_metrics_pcsampling_gtx1050.nvvp"
    said = run("convert", profile, "-o", tmp_path / "run.dat").stderr
    assert "a .dat file cannot hold these" in said
    counts, totals = parse(utility("read", tmp_path / "run.dat"))
    samples, taken, dropped = (
        open_read_only(profile)
        .execute(
            f"""SELECT (SELECT sum(samples) FROM {PREFIX}PC_SAMPLING), sum(totalSamples),
                   sum(droppedSamples) FROM {PREFIX}PC_SAMPLING_RECORD_INFO"""
        )
        .fetchone()
    )
    assert sum(n for key, n in counts.items() if not key[3].endswith("_not_issued")) == samples
    assert totals == [taken, dropped, 0]


def test_a_trace_without_samples_is_refused(profile, tmp_path):
    profile.kernel("k", 0, 10, 1)
    said = run("convert", profile.save(), "-o", tmp_path / "run.dat", status=1).stderr
    assert "the trace has none" in said
    assert not (tmp_path / "run.dat").exists()


def buffer_starts(data):
    starts = [8]
    while starts[-1] < len(data):
        starts.append(starts[-1] + 32 + struct.unpack_from("<Q", data, starts[-1] + 24)[0])
    return starts


def test_a_cut_or_damaged_file_keeps_its_whole_buffers(real, utility, tmp_path):
    sizes = [int(size) for size in re.findall(r"^buffer (\d+)", utility("read", real), re.M)]
    data, path = real.read_bytes(), tmp_path / "run.dat"
    starts = buffer_starts(data)
    for end in (starts[3], starts[3] + 10, starts[4] - 1):
        path.write_bytes(data[:end])
        assert (total(path), losses(path)) == (sum(sizes[:3]), {"cut_files": 1})
    path.write_bytes(data[: starts[2]] + bytes(64) + data[starts[2] + 64 :])
    assert (total(path), losses(path)) == (sum(sizes) - sizes[2], {"damaged_blocks": 1})
    path.write_bytes(data[: starts[1] - 1])
    assert "no whole buffer" in run("report", "stalls", path, status=1).stderr
    path.write_bytes(b"\2" + data[1:])
    assert "version 2" in run("report", "stalls", path, status=1).stderr
    path.write_bytes(gzip.compress(data))
    assert total(path) == sum(sizes)


def test_random_damage_is_survived(real, tmp_path):
    chance = random.Random(1)
    (tmp_path / "in").mkdir()
    for number in range(60):
        data = bytearray(real.read_bytes())
        for _ in range(8):
            data[chance.randrange(48, len(data))] = chance.randrange(256)
        (tmp_path / f"in/{number}.dat").write_bytes(data)
    assert losses(tmp_path / "in")["damaged_blocks"] > 0
    run("convert", tmp_path / "in", "-o", tmp_path / "out.dat")
    assert total(tmp_path / "out.dat") == total(tmp_path / "in") > 0


KERNELS = """#include "twice.cuh"
__global__ void first(float* out) {
  float value = out[threadIdx.x];
  value = twice(value);
  out[threadIdx.x] = value;
}
__global__ void second(int* out, int count) {
  for (int index = 0; index < count; ++index)
    atomicAdd(out + index, threadIdx.x);
}
"""
HEADER = "__device__ inline float twice(float value) {\n  return value * value + 2;\n}\n"
# In a process of its own, since CUPTI is not made to be unloaded.
ASK_CUPTI = """
import ctypes, json, sys
cupti, code, lines = ctypes.CDLL(sys.argv[1]), open(sys.argv[2], "rb").read(), []
address = lambda data: ctypes.cast(data, ctypes.c_void_p).value
crc = (ctypes.c_uint64 * 4)(32, len(code), address(code))
assert cupti.cuptiGetCubinCrc(crc) == 0
for name in (b"_Z5firstPf", b"_Z6secondPii"):
    for offset in range(0, 256, 16):
        query = (ctypes.c_uint64 * 8)(64, address(code), address(name), len(code), 0, offset)
        assert cupti.cuptiGetSassToSourceCorrelation(query) == 0
        file = ctypes.string_at(query[6]).decode().split("/")[-1]
        lines.append([name.decode(), offset, file, query[4] & 0xFFFFFFFF])
print(json.dumps([crc[3], lines]))
"""


@pytest.mark.plain_host
@pytest.mark.parametrize("architecture", ["sm_80", "sm_100"])
def test_a_cubin_with_lineinfo_resolves_as_in_cupti(utility, tmp_path, architecture):
    settings = (BIN.parent / "CMakeCache.txt").read_text()
    nvcc, cupti = (
        re.search(f"KERNLANE_{name}:FILEPATH=(.*)", settings)[1] for name in ("NVCC", "CUPTI_13")
    )
    require("NOTFOUND" not in nvcc, "needs nvcc")
    (tmp_path / "k.cu").write_text(KERNELS)
    (tmp_path / "twice.cuh").write_text(HEADER)
    cubin, samples = tmp_path / "1.cubin", tmp_path / "run.dat"
    build = [nvcc, "-cubin", "-lineinfo", f"-arch={architecture}", "k.cu", "-o", cubin]
    subprocess.run(build, cwd=tmp_path, check=True)
    crc, lines = json.loads(
        subprocess.check_output([sys.executable, "-c", ASK_CUPTI, cupti, cubin])
    )
    records = "".join(f"pc {crc} {offset} 1 0 {name} 9 1\n" for name, offset, *_ in lines)
    utility("write", samples, f"{REASONS}buffer {len(lines)} 0 0 5\n{records}")

    rows = report("source", samples, "--by", "instruction", "--mangled")
    assert sorted(pick(rows, "function", "offset", "location")) == sorted(
        (name, hex(offset), f"{file}:{line}") for name, offset, file, line in lines
    )
    texts = dict(pick(rows, "location", "source"))
    assert texts["k.cu:3"] == "float value = out[threadIdx.x];"
    assert texts["twice.cuh:2"] == "return value * value + 2;"

    run("convert", samples, "-o", tmp_path / "run.klt")
    cubin.write_bytes(cubin.read_bytes() + b"another build")
    assert report("source", tmp_path / "run.klt", "--by", "instruction", "--mangled") == rows
    assert "No lines are known" in run("report", "source", samples).stdout
