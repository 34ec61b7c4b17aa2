"""What `diff` calls a change, how sure it is, and when its gate trips."""

import json
import math
import random
import re
import statistics

import kineto
import pytest
import workloads
from armnn_stream import Stream
from simulator_traces import write_trace
from support import ROOT, open_read_only, parse_csv, pick, run

SLACK = 10  # Microseconds of each step in which no kernel runs.


def save_steps(folder, name, steps, gap=0, slack=SLACK):
    """Each step is a dictionary of its kernels' lengths in microseconds."""
    events, now, number = [], 1000, 0
    for index, kernels in enumerate(steps):
        start = now
        for kernel, length in kernels.items():
            number += 1
            events += [
                kineto.launch(now + 1, 1, number),
                kineto.kernel(kernel, now + 2, length, number),
            ]
            now += length
        now += slack
        events.append(kineto.span("user_annotation", f"ProfilerStep#{index}", start, now - start))
        now += gap
    return kineto.save(folder, events, f"{name}.json")


@pytest.fixture
def save(tmp_path):
    return lambda name, steps, **options: save_steps(tmp_path, name, steps, **options)


def lasting(*lengths):
    return [{"k": length - SLACK} for length in lengths]


def diff(*arguments, status=0):
    result = json.loads(run("diff", *arguments, "--format", "json", status=status).stdout)
    return result | dict(pick(result["comparison"], "topic", "text"))


def by_name(rows):
    return {row["name"]: row for row in rows}


def sides(before, after):
    return [f"--before={path}" for path in before] + [f"--after={path}" for path in after]


def tails(t, degrees):
    """The chance that Student's t is larger in size, by integrating its density."""
    scale = math.exp(math.lgamma((degrees + 1) / 2) - math.lgamma(degrees / 2))
    points = [(part + 0.5) * t / 10_000 for part in range(10_000)]
    mean = statistics.fmean((1 + x * x / degrees) ** (-(degrees + 1) / 2) for x in points)
    return 1 - 2 * t * mean * scale / math.sqrt(degrees * math.pi)


def assert_is_welch_interval(row, before, after):
    doubts = [(statistics.variance(side) / len(side), len(side) - 1) for side in (before, after)]
    variance = sum(part for part, _ in doubts)
    degrees = variance**2 / sum(part**2 / freedom for part, freedom in doubts)
    change = 1000 * (statistics.fmean(after) - statistics.fmean(before))
    assert row["change_ns"] == pytest.approx(change, abs=0.1)
    assert row["low_ns"] + row["high_ns"] == pytest.approx(2 * change, abs=0.2)
    t = (row["high_ns"] - change) / 1000 / math.sqrt(variance)
    assert tails(t, degrees) == pytest.approx(0.04, abs=1e-4)


def test_the_same_step_run_more_often_is_no_change(save):
    result = diff(save("five", lasting(100) * 5), save("ten", lasting(100) * 10), "--fail-above=0%")
    assert result["Result"].startswith("No change.")
    tables = ("totals", "gpu", "api", "ranges")
    assert {row["verdict"] for table in tables for row in result[table]} == {"same"}
    assert result["new_and_gone"] == []


def test_changes_are_per_step_and_by_name(save):
    before = save("before", [{"same": 50, "slower": 100, "faster": 80, "old": 7}] * 4)
    after = save("after", [{"same": 50, "slower": 150, "faster": 60, "a": 3, "b": 2}] * 6)
    result = diff(before, after)
    assert pick(result["gpu"], "name", "verdict", "before_ns", "after_ns", "change_percent") == [
        ("slower", "slower", 100_000, 150_000, 50),
        ("faster", "faster", 80_000, 60_000, -25),
        ("same", "same", 50_000, 50_000, 0),
    ]
    assert pick(result["new_and_gone"], "name", "verdict", "change_ns") == [
        ("old", "gone", -7000),
        ("a", "new", 3000),
        ("b", "new", 2000),
    ]
    assert pick(result["api"], "name", "calls_before", "calls_after") == [
        ("cudaLaunchKernel", 4, 5)
    ]
    assert pick(result["ranges"], "name", "change_ns") == [("ProfilerStep", 28_000)]


def test_it_says_whether_the_gpu_or_the_host_changed(save):
    before = save("before", lasting(100) * 4)
    result = diff(before, save("kernel", lasting(130) * 4))
    assert result["Where"].startswith("Mostly in GPU work")
    assert pick([by_name(result["totals"])["GPU idle"]], "before_ns", "after_ns") == [
        (1000 * SLACK, 1000 * SLACK)
    ]
    result = diff(before, save("host", lasting(100) * 4, slack=SLACK + 30))
    assert result["Where"].startswith("Mostly outside the GPU")
    assert by_name(result["totals"])["GPU idle"]["change_ns"] == 30_000
    assert "Where" not in diff(before, before)


@pytest.mark.parametrize("form", ["table", "markdown"])
def test_sentences_spell_a_time_as_the_tables_do(save, form):
    runs = save("before", lasting(100) * 4), save("after", lasting(130) * 4)
    assert "went from 100.0 µs to 130.0 µs" in run("diff", *runs, "--format", form).stdout


def test_the_real_pair_is_slower_because_of_its_host(corpus):
    """Each turn ends in a stream synchronisation, so SQL alone gives its length."""
    paths = [corpus / f"nsys/v2026_2_two_gpus_{side}.sqlite" for side in ("before", "after")]
    turns, launches = [], []
    for path in paths:
        calls = "CUPTI_ACTIVITY_KIND_RUNTIME JOIN StringIds ON nameId = id WHERE value LIKE"
        ask = open_read_only(path).execute
        turns += ask(
            f"SELECT avg(turn) FROM (SELECT (max(end) - min(end)) / (count(*) - 1) AS turn"
            f" FROM {calls} 'cudaStreamSynchronize%' GROUP BY globalTid)"
        ).fetchone()
        launches += ask(f"SELECT avg(end - start) FROM {calls} 'cuLaunchKernelEx%'").fetchone()
    result = diff(*paths)
    step, call = result["totals"][0], result["api"][0]
    assert [step["before_ns"], step["after_ns"]] == pytest.approx(turns, rel=0.02)
    assert (step["verdict"], by_name(result["totals"])["GPU work"]["verdict"]) == (
        "slower",
        "noise",
    )
    assert result["Where"].startswith("Mostly outside the GPU")
    assert (call["name"], call["verdict"]) == ("cuLaunchKernelEx", "slower")
    assert call["after_ns"] / call["before_ns"] == pytest.approx(
        launches[1] / launches[0], rel=0.02
    )
    # The two cover other blocks of one model, and a block's number is no new name.
    assert result["new_and_gone"] == []
    assert "FSDP::pre_forward (blocks.N._checkpoint_wrapped_module)" in by_name(result["ranges"])


def test_warm_up_is_left_out(save):
    result = diff(save("cold", lasting(900, 300, *[100] * 6)), save("warm", lasting(100) * 8))
    assert result["totals"][0]["verdict"] == "same"
    assert "6 of 8 steps (2 of warm-up)" in result["Before"]


def test_one_run_a_side_uses_the_steps_and_says_what_that_misses(save):
    before, after = [1000, 1020, 985, 1003, 992], [1050, 1100, 1010, 1075, 1033, 1090, 1041]
    result = diff(save("before", lasting(*before)), save("after", lasting(*after)))
    assert_is_welch_interval(result["totals"][0], before, after)
    assert "drift between runs is not covered" in result["Noise"]


def test_several_runs_are_the_samples_and_not_their_steps(save):
    means = [1000, 1030, 980, 1012], [1025, 990, 1040]
    paths = [
        [save(f"run{mean}", lasting(mean - 1, mean + 1) * 5) for mean in side] for side in means
    ]
    result = diff(*sides(*paths), "--fail-above", "1%")
    assert_is_welch_interval(result["totals"][0], *means)
    assert result["totals"][0]["verdict"] == "noise"
    assert "but within noise" in result["Gate"]


def test_one_new_run_is_held_against_the_spread_of_the_old_ones(save):
    old = [save(f"old{mean}", lasting(mean) * 3) for mean in (990, 1000, 1010)]
    row = diff(*sides(old, []), save("new", lasting(1200) * 3))["totals"][0]
    t = (row["high_ns"] - 200_000) / 10_000 / math.sqrt(1 + 1 / 3)
    assert (row["verdict"], tails(t, 2)) == ("slower", pytest.approx(0.04, abs=1e-4))


@pytest.mark.parametrize(("length", "status"), [(1051, 3), (1050, 0), (500, 0)])
def test_with_one_step_the_gate_compares_plain_totals(save, length, status):
    paths = save("before", lasting(1000)), save("after", lasting(length))
    result = diff(*paths, "--fail-above", "5%", status=status)
    assert "can't judge noise" in result["Noise"]
    assert pick(result["totals"][:1], "after_ns", "verdict", "low_ns") == [
        (1000 * length, None, None)
    ]


def test_without_steps_whole_runs_are_compared(tmp_path):
    paths = [
        kineto.save(tmp_path, [kineto.kernel("k", 1000, length)], f"{length}.json")
        for length in (100, 120)
    ]
    result = diff(*paths, "--fail-above", "5%", status=3)
    assert pick(result["totals"][:1], "name", "change_percent") == [("run", 20)]
    assert "whole runs are compared" in result["Steps"]


def test_the_gate_needs_a_slowdown_over_its_limit(save, tmp_path):
    before, after = save("a", lasting(999, 1001) * 5), save("b", lasting(1099, 1101) * 5)
    failed = run("diff", before, after, "--fail-above", "5%", "-o", tmp_path / "a.md", status=3)
    assert "over the limit of 5%" in failed.stderr
    assert "Failed" in (tmp_path / "a.md").read_text()
    assert diff(before, after, "--fail-above", "15%")["Gate"].startswith("Passed")
    assert diff(after, before, "--fail-above", "5%")["Result"].startswith("Faster")
    assert diff(before, after)["Result"].startswith("Slower")


def test_the_gate_sees_a_stall_between_steps(save):
    paths = save("a", lasting(1000) * 5, gap=10), save("b", lasting(1000) * 5, gap=300)
    result = diff(*paths, "--fail-above", "5%", status=3)
    assert by_name(result["totals"])["step and gap"]["change_ns"] == 290_000
    assert result["Result"].startswith("Slower")


def test_a_name_filter_gates_what_it_chooses(save):
    paths = [save(str(n), [{"big": 10_000, "small": n}] * 4) for n in (100, 150)]
    diff(*paths, "--fail-above", "5%")
    result = diff(*paths, "--fail-above", "5%", "--name", "small", status=3)
    assert pick(result["totals"][:1], "name", "change_percent") == [("GPU work", 50)]
    assert "leave nothing" in run("diff", *paths, "--name", "typo", status=2).stderr


def test_a_failed_recording_does_not_pass_the_gate(save, profile):
    profile.device()
    good = save("good", lasting(100) * 3)
    assert "no GPU work" in run("diff", good, profile.save(), "--fail-above=5%", status=1).stderr
    assert "missing.json" in run("diff", good, "missing.json", status=1).stderr


def test_a_partial_trace_is_named_in_the_result(save):
    whole, cut = save("whole", lasting(100) * 9), save("cut", lasting(100) * 9)
    cut.write_bytes(cut.read_bytes()[:-300])
    assert "cut.json" in diff(whole, cut)["Caveat"]
    assert "Caveat" not in diff(whole, whole)


@pytest.mark.parametrize("limit", ["5", "-1%", "nan%", "%"])
def test_a_limit_is_a_percentage(limit):
    assert "such as 5%" in run("diff", "a", "b", f"--fail-above={limit}", status=2).stderr


@pytest.mark.parametrize("words", [[], ["a"], ["a", "b", "c"], ["--before=a", "--before=b"]])
def test_two_sides_are_needed(words):
    assert "BEFORE and AFTER" in run("diff", *words, status=2).stderr


def test_every_format_has_the_changes(save):
    kernels = [{f"k|{number}": length + number for number in range(30)} for length in (100, 200)]
    paths = [save(str(index), [step] * 3) for index, step in enumerate(kernels)]
    markdown = run("diff", *paths, "--format", "markdown").stdout
    assert "### GPU work per step" in markdown
    assert markdown.count("k\\|") == 10
    assert "20 more, 20 of them beyond noise" in markdown
    header, *rows = parse_csv(run("diff", *paths, "--format", "csv").stdout)
    assert sum(row[0] == "gpu" for row in rows) == 30
    assert max(map(len, run("diff", *paths, "--width", "80").stdout.splitlines())) <= 80
    assert len(diff(*paths, "--top", "3")["gpu"]) == 3
    manual = (ROOT / "docs/diff.md").read_text()
    assert set(header) <= set(re.findall(r"`(\w+)`", manual))


def test_layers_are_compared_per_inference(tmp_path):
    paths = []
    for count, length in (4, 300), (7, 450):
        stream = Stream()
        network, _, (first, second) = stream.network("conv", "pool")
        for start in range(1000, 1000 * (count + 1), 1000):
            runs = (first, start, start + length), (second, start + length, start + length + 50)
            stream.inference(network, start, start + length + 60, runs)
        (tmp_path / str(count)).mkdir()
        paths.append(stream.save(tmp_path / str(count)))
    assert pick(diff(*paths)["layers"], "name", "verdict", "before_ns", "after_ns") == [
        ("conv", "slower", 300, 450),
        ("pool", "same", 50, 50),
    ]


def simulate(machine, form, folder):
    folder.mkdir()
    machine.run()
    return write_trace(machine, form, folder)


@pytest.mark.parametrize("workload", [workloads.pageable_copies, workloads.healthy_ranks])
def test_one_run_in_two_formats_is_no_change(workload, tmp_path):
    paths = [simulate(workload(2), form, tmp_path / form) for form in ("nvprof", "kineto")]
    result = diff(*paths, "--fail-above", "0%")
    verdicts = {row["verdict"] for table in ("totals", "gpu", "api") for row in result[table]}
    assert verdicts <= {"same", "noise"}
    assert result["new_and_gone"] == []
    assert "Only one side recorded ranges" in result["Names"]


def test_a_mended_kernel_is_named_across_formats(tmp_path):
    before = simulate(workloads.dominant(3), "nvprof", tmp_path / "before")
    after = simulate(workloads.dominant(3, mended=True), "kineto", tmp_path / "after")
    first, *others = diff(before, after)["gpu"]
    assert (first["name"], first["verdict"]) == ("solve", "faster")
    assert first["change_percent"] == pytest.approx(-50, abs=1)
    assert {row["verdict"] for row in others} <= {"same", "noise"}


def test_spellings_of_one_kernel_are_joined_and_overloads_are_not(save):
    before = {"void f<(int)4, (bool)1>(T1 *)": 10, "g(int)": 20, "g(float)": 30}
    after = {"void f<4, true>(float*)": 10, "g(int)": 20, "g(double)": 30, "g(char)": 5}
    result = diff(save("before", [before] * 3), save("after", [after] * 3))
    assert set(by_name(result["gpu"])) == {"void f<4, true>(float*)", "g(int)"}
    assert set(by_name(result["new_and_gone"])) == {"g(float)", "g(double)", "g(char)"}


def noisy_runs(save, draw, side, slowdown):
    drifts = [draw.gauss(slowdown, 0.01) for _ in range(5)]
    return [
        save(
            f"{side}{run}", lasting(*(round(1e4 * drift * draw.gauss(1, 0.02)) for _ in range(20)))
        )
        for run, drift in enumerate(drifts)
    ]


@pytest.mark.plain_host
@pytest.mark.parametrize(("slowdown", "fewest", "most"), [(1, 0, 5), (1.03, 42, 50)])
def test_noisy_files_trip_the_gate_when_they_are_slower(save, slowdown, fewest, most):
    """The unit tests measure the rates, over 1,000 comparisons."""
    statuses = []
    for draw in map(random.Random, range(50)):
        paths = noisy_runs(save, draw, "before", 1), noisy_runs(save, draw, "after", slowdown)
        statuses.append(run("diff", *sides(*paths), "--fail-above=0%", status=None).returncode)
    assert set(statuses) <= {0, 3}
    assert fewest <= statuses.count(3) <= most
