"""`kernlane nvprof -i`, beside real nvprof, and its flags."""

import json
import random
import re
import subprocess

import pytest
from support import (
    KERNLANE,
    LAUNCH,
    PID,
    corpus_profiles,
    object_id,
    parse_csv,
    run,
)

PROFILES = corpus_profiles()
# test_nvprof_metrics.py has these.
WITH_METRICS = [name for name in PROFILES if "metrics" in name]
# nvprof crashes when it is asked for a summary of each of no GPUs.
WITHOUT_GPUS = ["v09_thirdparty_markers", "v11_empty"]
MODES = [
    [],
    ["--print-gpu-summary"],
    ["--print-api-summary"],
    ["--print-openacc-summary"],
    ["--print-summary-per-gpu"],
    ["--print-gpu-trace"],
    ["--print-api-trace"],
    ["--print-gpu-trace", "--print-api-trace"],
]
UNITS = [["-u", unit] for unit in ("s", "ms", "us", "ns", "col")]


def printed(*arguments, status=0):
    result = run("nvprof", *arguments, status=status)
    assert result.stdout == ""
    return result.stderr


def compare(nvprof, path, *flags):
    arguments = ["-i", path, "--demangling", "off", *flags]
    theirs = subprocess.run([nvprof, *arguments], capture_output=True, text=True, check=True).stderr
    assert "Profiling result:" in theirs
    ours = printed(*arguments)
    for number, pair in enumerate(zip(ours.split("\n"), theirs.split("\n"), strict=False)):
        assert pair[0] == pair[1], f"line {number + 1} with {flags}"
    assert len(ours) == len(theirs), flags


def rows(*arguments):
    """The one table that is printed, by its headings."""
    headings, _, *body = parse_csv(
        "".join(re.findall(r'(?m)^(?:["\d,]|.?s,).*\n', printed("--csv", "-u", "ns", *arguments)))
    )
    return [dict(zip(headings, row, strict=True)) for row in body]


@pytest.fixture
def save(profile, corpus):
    profile.device(0)
    profile.device(1)
    for device in (0, 1):
        profile.add("CONTEXT", contextId=device + 1, deviceId=device)
    return lambda: profile.save_in_layout_of(corpus / "nvprof/v12_small_rtx2070.nvvp")


@pytest.mark.plain_host
@pytest.mark.parametrize("name", [name for name in PROFILES if name not in WITH_METRICS])
def test_corpus_matches_nvprof_line_for_line(corpus, nvprof, name):
    for mode in MODES:
        if mode == ["--print-summary-per-gpu"] and name in WITHOUT_GPUS:
            assert printed("-i", PROFILES[name], *mode) == "======== Profiling result:\n"
            continue
        compare(nvprof, PROFILES[name], *mode)
        compare(nvprof, PROFILES[name], *mode, "--csv")


@pytest.mark.parametrize("name", ["v12_unified_memory_2xgtx1080", "v14_nvtx_only_p100"])
@pytest.mark.plain_host
def test_units_match_nvprof(corpus, nvprof, name):
    for unit in UNITS:
        # With a unit for each column, nvprof garbles the times of unified memory.
        summary = ["--print-api-summary"] if "col" in unit else []
        for mode in (summary, [*summary, "--csv"], ["--print-gpu-trace"], ["--print-api-trace"]):
            compare(nvprof, PROFILES[name], *unit, *mode)


def test_rounding_matches_nvprof(profile, save, nvprof):
    chance = random.Random(1)
    ties = [chance.randrange(10**4, 10**6) * 10**n + 5 * 10 ** (n - 1) for n in range(1, 8)]
    edges = [10**n + step for n in range(1, 15) for step in (-4, -1, 0)]
    others = [chance.randrange(10**4, 10**5) * 100 + 50 for _ in range(200)]
    for number, value in enumerate(ties + edges + others):
        place = {"contextId": 1, "streamId": 7}
        profile.kernel(f"k{number}", 10 + 2 * number, 10 + 2 * number + value, number + 1, **place)
        profile.copy(1, 11 + 2 * number, 11 + 2 * number + 10**9, value, **place)
    path = save()
    for unit in [[], *UNITS]:
        compare(nvprof, path, *unit)
        compare(nvprof, path, *unit, "--print-gpu-trace")


def test_warnings_and_names_match_nvprof(profile, save, nvprof):
    for kind, owner, name in [
        (2, (PID, 1), "main"),
        (3, (1,), "second"),
        (4, (0, 1), "a long context name"),
        (5, (0, 1, 7), "a long stream name"),
    ]:
        profile.add("NAME", objectKind=kind, objectId=object_id(*owner), name=profile.string(name))
    profile.kernel("k", 100, 200, 1, contextId=1, streamId=7, staticSharedMemory=1000)
    profile.kernel("k", 110, 200, 2, deviceId=1, contextId=2, streamId=8)
    profile.kernel("untimed", 300, 300, 3)
    profile.call(LAUNCH, 50, 50, 1)
    profile.call(LAUNCH, 60, 70, 2)
    profile.range("outer", 40, 150)
    profile.range("outer", 45, 55)
    profile.marker(1, 101, "mark", "domain")
    path = save()
    for mode in MODES:
        compare(nvprof, path, *mode)
    profile.range("never ends", 47, None)
    compare(nvprof, save())


def test_unified_memory_of_every_kind_matches_nvprof(profile, save, nvprof):
    profile.kernel("k", 50, 200, 1, contextId=1, streamId=7)
    for kind in range(1, 9):
        places = {"srcId": int(kind == 5), "dstId": int(kind > 6), "processId": PID}
        amounts = {"counterKind": kind, "value": 4096 * kind, "address": 4096}
        profile.timed("UNIFIED_MEMORY_COUNTER", 100 * kind, 150 * kind, **amounts, **places)
    path = save()
    for mode in ([], ["-u", "us"], ["--print-gpu-trace"], ["--print-gpu-trace", "--csv"]):
        compare(nvprof, path, *mode)


def test_a_kineto_trace_is_printed(tmp_path):
    def event(category, name, start, duration, **arguments):
        owner = {"pid": PID if category == "cuda_runtime" else 0, "tid": 7}
        times = {"ts": start, "dur": duration}
        return {"ph": "X", "cat": category, "name": name, "args": arguments, **owner, **times}

    place = {"device": 0, "context": 1, "stream": 7}
    events = [
        event("cuda_runtime", "cudaLaunchKernel", 100, 2, correlation=1),
        event("kernel", "work", 110, 3, correlation=1, **place),
        event("kernel", "work", 120, 5, correlation=2, **place),
        event("gpu_memcpy", "Memcpy HtoD (Pageable -> Device)", 130, 1, bytes=512, **place),
    ]
    path = tmp_path / "trace.json"
    path.write_text(json.dumps({"traceEvents": events}))
    totals = [(row["Type"], float(row["Time"]), row["Calls"]) for row in rows("-i", path)]
    gpu = "GPU activities"
    assert totals == [(gpu, 8000, "2"), (gpu, 1000, "1"), ("API calls", 2000, "1")]
    trace = rows("-i", path, "--print-gpu-trace", "--print-api-trace")
    assert [float(row["Start"]) for row in trace] == [0, 10_000, 20_000, 30_000]


@pytest.fixture
def small(profile):
    profile.device(0)
    profile.device(1)
    profile.kernel("_Z3addPf", 10, 11, 1, contextId=1, streamId=7)
    profile.kernel("_Z3addPf", 20, 22, 2, contextId=1, streamId=7)
    profile.kernel("_Z3addPf", 30, 34, 3, contextId=1, streamId=17)
    profile.kernel("scale", 40, 48, 4, deviceId=1, contextId=2, streamId=9)
    return profile.save()


@pytest.mark.parametrize(
    ("flags", "durations"),
    [
        (["--devices", "1"], [8]),
        (["--devices=0,1"], [1, 2, 4, 8]),
        (["--devices", "all", "--kernels", r"add\(float"], [1, 2, 4]),
        (["--kernels", ":7::"], [1, 2]),
        (["--kernels", "2:::"], [8]),
        (["--kernels", "::add:2"], [2]),
        (["--kernels", ":::^[13]$"], [1, 4, 8]),
    ],
)
def test_filters(small, flags, durations):
    trace = rows("-i", small, "--print-gpu-trace", *flags)
    assert [int(row["Duration"]) for row in trace] == durations


def test_spellings_and_the_link_agree(small, tmp_path):
    expected = printed("-i", small, "-u", "us")
    assert "add(float*)" in expected
    assert printed(f"--import-profile={small}", "--normalized-time-unit=us") == expected
    assert printed(f"-i{small}", "-uus", "-s") == expected
    (tmp_path / "nvprof").symlink_to(KERNLANE)
    command = [tmp_path / "nvprof", "-i", small, "-u", "us"]
    assert subprocess.run(command, capture_output=True, text=True, check=True).stderr == expected


def test_where_the_output_goes(small, tmp_path):
    expected = printed("-i", small)
    assert printed("-i", small, "--log-file", "%2") == expected
    assert run("nvprof", "-i", small, "--log-file", "%1").stdout == expected
    assert printed("-i", small, "--quiet") == ""
    log = tmp_path / "log-7"
    log.write_text("old")
    result = run("nvprof", "-i", small, "--log-file", tmp_path / "log-%q{RANK}", env={"RANK": "7"})
    assert (result.stderr, log.read_text()) == ("", expected)
    before = small.read_bytes()
    assert "names the file" in printed("-i", small, "--log-file", small, status=5)
    assert small.read_bytes() == before


def test_names_cannot_steer_the_terminal(profile):
    profile.kernel("a\x1b[2Jb", 10, 20)
    assert r"a\x1b[2Jb" in printed("-i", profile.save())


def test_every_flag_of_nvprof_is_supported_or_refused_by_name(nvprof):
    def flags_in(text):
        found = re.findall(r"(?m)^ {1,10}(?:(-\w), +)?(--[a-z-]+)", text)
        return {flag for pair in found for flag in pair if flag}

    theirs = subprocess.run([nvprof, "--help"], capture_output=True, text=True, check=True).stdout
    supported = flags_in(run("nvprof", "--help").stdout)
    refused = flags_in(theirs) - supported
    assert supported <= flags_in(theirs)
    assert {"-m", "--metrics", "-e", "--events", "--query-metrics", "--query-events"} <= supported
    assert {"-a", "--cpu-profiling"} <= refused
    for flag in refused:
        assert f"{flag} is not supported yet" in printed(flag, "x", status=5)


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        ([], 3, "no application"),
        (["--bogus"], 5, "invalid option : --bogus"),
        (["--csv=1"], 5, "invalid option"),
        (["-u", "h"], 5, "not 'h'"),
        (["-i"], 5, "needs FILE"),
        (["-i", "a", "true"], 5, "at the same time"),
        (["-i", "a", "-o", "b"], 5, "--export-profile needs an application"),
        (["-i", "a", "-s", "--print-gpu-trace"], 5, "Use either"),
        (["--kernels", "a:b"], 5, "CONTEXT:STREAM"),
        (["--kernels", "("], 5, "bad pattern"),
        (["-i", "a", "-m", "ipc"], 5, "--metrics needs an application"),
        (["-m", "ipc,", "true"], 5, "an empty name"),
        (["-m", "ipc", "--kernels", "a", "-e", "b", "true"], 5, "once for each scope"),
        (["--query-metrics", "true"], 5, "only list names"),
        (["--timeout", "0", "true"], 5, "whole number"),
        (["--log-file", "%z", "true"], 5, "% must be followed"),
        (["--profile-child-processes", "-o", "a", "true"], 5, "needs %p"),
        (["-i", "missing"], 20, "missing"),
        (["./missing"], 13, "no such program"),
    ],
)
def test_errors(tmp_path, arguments, status, words):
    text = run("nvprof", *arguments, status=status, cwd=tmp_path).stderr
    assert text.startswith("======== Error: ")
    assert words in text
    assert not list(tmp_path.iterdir())
