import pytest
from support import LAUNCH, MALLOC, PID, Profile, pick, report, run, summary


@pytest.fixture
def path(profile):
    profile.range("outer", 0, 900)
    profile.range("inner", 100, 300, "lib")
    profile.call(MALLOC, 0, 50)
    work = [("_Z3addv", 0, 7), ("_Z3mulv", 0, 8), ("_Z3addv", 1, 9), ("_Z3subv", 1, 9)]
    for number, (name, device, stream) in enumerate(work, 1):
        profile.call(LAUNCH, number * 100 + 1, number * 100 + 9, number)
        profile.kernel(name, number * 1000, number * 1010, number, deviceId=device, streamId=stream)
    return profile.save()


@pytest.mark.parametrize(
    ("options", "correlations"),
    [
        ([], [1, 2, 3, 4]),
        (["--from", "2us"], [2, 3, 4]),
        (["--from", "2019ns"], [2, 3, 4]),
        (["--from", "2020ns"], [3, 4]),
        (["--to", "0.003ms"], [1, 2]),
        (["--device", "1"], [3, 4]),
        (["--device", "0,1"], [1, 2, 3, 4]),
        (["--stream", "7", "--stream", "9"], [1, 3, 4]),
        (["--process", PID], [1, 2, 3, 4]),
        (["--name", r"^(add|sub)\("], [1, 3, 4]),
        (["--name", "_Z3mul"], [2]),
        (["--range", "inner"], [1, 2]),
        (["--range", "lib:inner", "--stream", "8"], [2]),
        (["--top", "2"], [1, 2]),
    ],
)
def test_gpu_work(path, options, correlations):
    assert [row["correlation"] for row in report("gpu-trace", *options, path)] == correlations


def test_calls_follow_the_work_that_they_launched(path):
    assert pick(report("api", path, "--device", "1"), "name", "calls") == [("cudaLaunchKernel", 2)]
    assert pick(report("api", path, "--range", "inner"), "name", "calls") == [
        ("cudaLaunchKernel", 2)
    ]


def test_a_chosen_range_keeps_the_work_that_ran_later(path):
    assert pick(report("ranges", path, "--to", "50ns"), "name", "gpu_ns") == [("outer", 100)]
    assert pick(report("ranges", path, "--name", "inner", "--stream", "8"), "name", "gpu_ns") == [
        ("inner", 20)
    ]
    assert pick(report("ranges", path, "--range", "inner"), "name") == [("inner",)]


def test_each_device_has_its_own_percentages(path):
    assert pick(report("gpu", path, "--per-device"), "device", "name", "percent") == [
        (0, "mul()", 66.666667),
        (0, "add()", 33.333333),
        (1, "sub()", 57.142857),
        (1, "add()", 42.857143),
    ]
    assert pick(report("gpu", path, "--by", "stream"), "stream", "total_ns") == [
        (7, 10),
        (8, 20),
        (9, 40),
        (9, 30),
    ]


def test_top_keeps_the_percentages_of_the_whole(path):
    assert pick(report("gpu", path, "--top", "1"), "name", "percent") == [("add()", 40)]


@pytest.mark.parametrize(
    ("options", "warning"),
    [
        (["gpu", "--device", "5"], "no device 5"),
        (["gpu", "--stream", "5"], "stream 5"),
        (["gpu", "--process", "5"], "no process 5"),
        (["gpu", "--range", "iner"], "no range named 'iner'"),
        (["gpu", "--from", "1s"], "after the trace"),
        (["devices", "--stream", "7"], "--stream does not apply"),
        (["api", "--per-device"], "--by device does not apply"),
    ],
)
def test_a_filter_that_does_nothing_is_named(path, options, warning):
    assert warning in run("report", *options, path).stderr


@pytest.mark.parametrize(
    "arguments",
    [
        ["sumary", "x"],
        ["summary"],
        ["report", "gpu"],
        ["report", "nothing", "x"],
        ["summary", "x", "--from", "5"],
        ["summary", "x", "--from", "2s", "--to", "1s"],
        ["summary", "x", "--name", "("],
        ["summary", "x", "--top", "0"],
        ["summary", "x", "--device", "-1"],
        ["summary", "x", "--format", "xml"],
        ["summary", "x", "--unknown"],
        ["convert", "x"],
        ["convert", "x", "-o", "x.txt"],
    ],
)
def test_wrong_usage(arguments):
    result = run(*arguments, status=2)
    assert (result.stdout, result.stderr.count("\n")) == ("", 1)


def test_top_applies_to_each_group(path):
    assert pick(report("gpu", path, "--per-device", "--top", "1"), "device", "name") == [
        (0, "mul()"),
        (1, "sub()"),
    ]


def test_the_summary_shows_every_device(profile):
    for index in range(30):
        profile.kernel(f"on_{index % 2}_number_{index}", 0, 100 - index, deviceId=index % 2)
    text = run("summary", profile.save(), "--per-device").stdout
    assert (text.count("on_0"), text.count("on_1")) == (5, 5)


def test_busy_time_in_a_range_is_a_share_of_that_range(path):
    assert pick(summary(path, "--range", "inner")["run"], "span_ns", "gpu_busy_ns") == [
        (200 + 10 + 20, 30)
    ]


def test_a_pasted_name_is_no_pattern(profile):
    profile.kernel("CUDA", 0, 1)
    profile.timed("MEMSET", 0, 1, bytes=1)
    assert pick(report("gpu", profile.save(), "--name", "[CUDA memset]"), "kind") == [("memset",)]


def test_files_of_one_name_are_told_apart_by_their_folders(tmp_path):
    folders = [tmp_path / "job" / rank for rank in ("1", "11")]
    for duration, folder in enumerate(folders, 1):
        folder.mkdir(parents=True)
        profile = Profile(folder / "p.nvvp")
        profile.kernel("k", 0, duration)
        profile.save()
    assert pick(report("gpu", *folders, "--by", "process"), "origin") == [
        ("1/p.nvvp",),
        ("11/p.nvvp",),
    ]
    assert pick(report("gpu", *folders, "--process", folders[1] / "p.nvvp"), "total_ns") == [(2,)]


def test_an_empty_list_does_not_take_the_next_argument(profile):
    assert "empty list" in run("report", "gpu", "--device", ",", profile.save(), status=2).stderr
