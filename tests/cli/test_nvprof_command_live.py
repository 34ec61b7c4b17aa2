"""`kernlane nvprof PROGRAM`, against the stand-in driver and CUPTI."""

import re
import subprocess

import pytest
from recording import record
from support import BIN, parse_csv, report, run
from test_nvprof_command import compare

PROGRAM = BIN / "standin-program"


@pytest.fixture
def profiled(tmp_path, standin):
    def profiled(*arguments, status=0):
        scratch = tmp_path / "scratch"
        scratch.mkdir(exist_ok=True)
        environment = {**standin, "TMPDIR": str(scratch)}
        result = run("nvprof", *arguments, status=status, env=environment, cwd=tmp_path)
        assert not list(scratch.iterdir())
        return result

    return profiled


def calls(text):
    """The count of each row of the first table."""
    table = text.split("NVTX result")[0]
    return {name: int(n) for n, name in re.findall(r"% +\S+ +(\d+)(?: +\S+){3} +(.*)", table)}


def test_summary_with_live_banners(profiled):
    result = profiled(PROGRAM, "launch", 3)
    assert result.stdout == "finished\n"
    pid = re.search(r"==(\d+)==", result.stderr)[1]
    assert (
        f"=={pid}== NVPROF is profiling process {pid}, command: {PROGRAM} launch 3\n"
        f"=={pid}== Profiling application: {PROGRAM} launch 3\n"
        f"=={pid}== Profiling result:\n"
    ) in result.stderr
    assert calls(result.stderr)["work(float*)"] == 3


def test_the_programs_flags_and_status_are_its_own(profiled):
    result = profiled("sh", "-c", 'echo "$1"; exit 7', "sh", "--csv", status=7)
    assert result.stdout == "--csv\n"
    assert "No profile data collected." in result.stderr
    assert result.stderr.endswith("======== Error: Application returned non-zero code 7\n")
    assert "received signal 9" in profiled("sh", "-c", "kill -9 $$", status=137).stderr


def test_an_empty_run_leaves_no_stale_profile(profiled, tmp_path):
    profiled("-o", "run.nvvp", PROGRAM)
    assert report("gpu", tmp_path / "run.nvvp")
    profiled("-f", "-o", "run.nvvp", "true")
    assert report("gpu", tmp_path / "run.nvvp") == []
    profiled("-f", "-o", "run.nvvp", "--log-file", "run.nvvp", "true", status=5)
    profiled("-i", "missing.nvvp", "--log-file", "log", status=20)
    assert "missing.nvvp" in (tmp_path / "log").read_text()


def test_logs(profiled, tmp_path):
    assert profiled("--quiet", PROGRAM).stderr == ""
    assert "work(float*)" in profiled("--log-file", "%1", PROGRAM).stdout
    assert profiled("--log-file", "log-%p", PROGRAM).stderr == ""
    (log,) = tmp_path.glob("log-*")
    assert f"=={log.name[4:]}== Profiling result:" in log.read_text()
    assert profiled("--log-file", "missing/log", PROGRAM, status=1).stdout == ""


def test_profile_from_start(profiled):
    found = calls(profiled("--profile-from-start", "off", PROGRAM, "phases", 1).stderr)
    assert found.keys() & {"before", "during", "after"} == {"during"}


@pytest.mark.parametrize(
    ("choice", "kept"),
    [
        ("all", {"cudaLaunchKernel", "cuProfilerStart"}),
        ("runtime", {"cudaLaunchKernel"}),
        ("driver", {"cuProfilerStart"}),
        ("none", set()),
    ],
)
def test_profile_api_trace(profiled, choice, kept):
    found = calls(profiled("--profile-api-trace", choice, PROGRAM, "phases", 1).stderr)
    assert found.keys() & {"cudaLaunchKernel", "cuProfilerStart"} == kept
    assert found["during"] == 3


def test_unified_memory_and_system_profiling(profiled):
    def sections(*flags):
        text = profiled(*flags, PROGRAM, "every-kind").stderr
        return set(re.findall(r"== (Unified Memory|System) profiling result", text))

    assert sections() == {"Unified Memory"}
    assert sections("--unified-memory-profiling", "off", "--system-profiling=on") == {"System"}


def test_child_processes(profiled):
    script = ["sh", "-c", f"{PROGRAM} launch 2; {PROGRAM} launch 5; true"]
    alone = profiled(*script).stderr
    assert "--profile-child-processes" in alone
    assert not calls(alone)
    _, *parts = profiled("--profile-child-processes", *script).stderr.split("Profiling result:")
    assert [calls(part)["work(float*)"] for part in parts] == [2, 5]


def test_timeout_ends_the_program(profiled):
    text = profiled("--timeout", 1, PROGRAM, "phases", 100_000).stderr
    assert "Execution timeout" in text
    assert calls(text).keys() & {"before", "during"} == {"before"}


def read_with_nvprof(nvprof, path):
    return subprocess.run([nvprof, "-i", path], capture_output=True, text=True, check=True).stderr


def test_export_is_read_by_nvprof(profiled, tmp_path, nvprof):
    text = profiled("-o", "run.prof", PROGRAM, "launch", 3).stderr
    assert f"Generated result file: {tmp_path.resolve()}/run.prof\n" in text
    assert "Profiling result" not in text
    assert calls(read_with_nvprof(nvprof, tmp_path / "run.prof"))["work(float*)"] == 3
    refused = profiled("-o", "run.prof", PROGRAM, status=1)
    assert (refused.stdout, "Give -f" in refused.stderr) == ("", True)
    live = profiled("-f", "-s", "--export-profile", "run.prof", PROGRAM, "launch", 4).stderr
    assert calls(live) == calls(read_with_nvprof(nvprof, tmp_path / "run.prof"))
    assert calls(live)["work(float*)"] == 4


def test_export_of_each_process(profiled, tmp_path, nvprof):
    script = f"{PROGRAM} launch 2; {PROGRAM} launch 5; true"
    profiled("--profile-child-processes", "-o", "%p.nvvp", "sh", "-c", script)
    files = [calls(read_with_nvprof(nvprof, path)) for path in tmp_path.glob("*.nvvp")]
    assert sorted(found["work(float*)"] for found in files) == [2, 5]


# The stand-in makes a counter's value from a kernel's work and the length of the counter's name.
READ, WARPS = len("dram__bytes_read.sum"), len("smsp__warps_launched.sum")
LAUNCHES = [PROGRAM, "script", "_Z3addPf=3", "scale=5", "_Z3addPf=7"]


def measured(text):
    """The rows of the CSV tables by kernel and name, without the device and the description."""
    rows = parse_csv("\n".join(line for line in text.splitlines() if line.startswith('"')))
    return {
        (row[1], row[3]): [int(cell) for cell in row[2:] if cell.isdigit()]
        for row in rows
        if row[0] != "Device"
    }


def test_metrics_and_events_of_each_kernel(profiled):
    text = profiled("--csv", "-m", "dram_read_bytes", "-e", "warps_launched", *LAUNCHES).stderr
    assert measured(text) == {
        ("add(float*)", "dram_read_bytes"): [2, 3 * READ, 7 * READ, 5 * READ],
        ("scale", "dram_read_bytes"): [1, *[5 * READ] * 3],
        ("add(float*)", "warps_launched"): [2, 3 * WARPS, 7 * WARPS, 5 * WARPS, 10 * WARPS],
        ("scale", "warps_launched"): [1, *[5 * WARPS] * 4],
    }
    assert "Trace result" not in text


@pytest.mark.parametrize(
    ("kernels", "work"), [("scale", 5), ("^sc.le$", 5), ("::add:2", 7), ("absent", None)]
)
def test_kernels_to_measure(profiled, kernels, work):
    text = profiled("--csv", "--kernels", kernels, "-m", "dram__bytes_read.sum", *LAUNCHES).stderr
    assert list(measured(text).values()) == ([[1, *[work * READ] * 3]] if work else [])


def test_nvprof_prints_the_exported_metrics_alike(profiled, nvprof, tmp_path):
    names = ["-m", "dram_read_bytes,ipc,dram_utilization,sm__cycles_active.sum"]
    text = profiled(*names, "-e", "warps_launched", "-o", "run.nvvp", *LAUNCHES).stderr
    assert "nvprof has no name for" in text
    for flags in ([], ["--csv"], ["--print-gpu-trace"]):
        compare(nvprof, tmp_path / "run.nvvp", *flags)
    found = measured(profiled("-i", "run.nvvp", "--csv").stderr)
    assert found["scale", "dram_read_bytes"] == [1, *[5 * READ] * 3]


def test_metrics_that_cannot_be_had(profiled, standin):
    refused = profiled("-m", "acheived_occupancy", *LAUNCHES, status=5)
    assert (refused.stdout, "achieved_occupancy" in refused.stderr) == ("", True)
    standin["STANDIN_FAULT"] = "denied"
    denied = profiled("-m", "ipc", *LAUNCHES)
    assert denied.stdout == "finished\n"
    assert "NVreg_RestrictProfilingToAdminUsers" in denied.stderr
    assert "No events/metrics were profiled." in denied.stderr


def test_a_recordings_pc_samples(standin, tmp_path):
    trace, _ = record(tmp_path, PROGRAM, "script", "k=10", options=["--pc-sampling"], env=standin)
    table = run("nvprof", "-i", trace, "--csv").stderr.partition("PC SAMPLING SUMMARY:\n")[2]
    name, heading, *rows, total, samples, dropped = parse_csv(table)
    assert (name, heading) == (["k"], ["PC", "LONG_SCOREBOARD", "WAIT", "TOTAL"])
    assert rows == [[hex(16 * place), "10", "2", "12"] for place in range(12)]
    assert total == ["Total", "120", "24", "144"]
    assert samples + dropped == ["Total Samples: 147", "Dropped Samples: 3"]


@pytest.mark.parametrize(
    ("kind", "known"), [("metrics", "achieved_occupancy"), ("events", "warps_launched")]
)
def test_queried_names_are_those_that_all_collects(profiled, kind, known):
    without_gpu = run("nvprof", f"--query-{kind}").stdout
    listed = profiled(f"--query-{kind}").stdout
    assert ("Device 0 (" in listed, "Device 0 (" in without_gpu) == (True, False)
    names = set(re.findall(r"^ *(\w+):  \S", listed, re.MULTILINE))
    assert names == set(re.findall(r"^ *(\w+):  \S", without_gpu, re.MULTILINE))
    trace = profiled(
        f"--{kind}", "all", "--csv", "--print-gpu-trace", PROGRAM, "script", "k"
    ).stderr
    heading = next(line for line in trace.splitlines() if line.startswith('"Device"'))
    assert known in names
    of_links = {name for name in names if name.startswith(("nvlink_", "pcie_"))}
    assert names - of_links == set(parse_csv(heading)[0][5:])
