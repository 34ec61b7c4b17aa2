"""`report critical-path` and `report idle`, on real traces and on small ones worked out by hand."""

import re
from collections import Counter

import pytest
from kineto import LATE, NAMES, kernel, launch, path_of, save, span
from nsys_support import EXPORTS
from support import corpus_profiles, parse_csv, pick, report, run, summary

PROFILES = corpus_profiles()
TRACES = [("kineto", name) for name in NAMES] + [("nsys", name) for name in EXPORTS]
TRACES += [("nvprof", name) for name in PROFILES if not name.startswith("synthetic")]
# nvprof analysed these without a warning.
ANALYSED = ["v09_memset_p1000", "v09_openacc_nvlink_4xp100", "v12_small_rtx2070"]
ANALYSED += ["v18_streams_16k_kernels", "v22_numba_p400", "v26_small_t4"]
US = 1000


def trace_of(form, name):
    return path_of(name) if form == "kineto" else (EXPORTS | PROFILES)[name]


def by_function(pairs):
    """The two demangle differently, and nvprof keeps a call's version."""
    totals = Counter()
    for name, time in pairs:
        short = "convolve" if "convolve" in name else name.split("(")[0]
        totals[re.sub(r"_v\d+$", "", short)] += time
    return totals


def dependency_rows(text):
    rows = parse_csv(text.partition("%,ns,ns,\n")[2])
    return by_function((row[3], float(row[1])) for row in rows if row)


def differences(ours, theirs):
    most = 0.02 * sum(theirs.values())
    return {name for name in {*ours, *theirs} if abs(ours[name] - theirs[name]) > most}


@pytest.mark.parametrize("name", ANALYSED)
def test_the_path_agrees_with_nvprofs(corpus, name):
    theirs = dependency_rows((corpus / f"expected/nvprof/{name}/dependency.csv").read_text())
    rows = [row for row in report("critical-path", PROFILES[name]) if row["kind"] != "outside"]
    assert differences(by_function(pick(rows, "name", "critical_ns")), theirs) == set()
    printed = run("nvprof", "-i", PROFILES[name], "--dependency-analysis", "--csv", "-u", "ns")
    heading = 'Dependency Analysis:\n"Critical path(%)","Critical path","Waiting time","Name"\n'
    assert heading in printed.stderr
    assert differences(dependency_rows(printed.stderr), theirs) == set()


@pytest.mark.parametrize(("form", "name"), TRACES)
def test_the_parts_add_up_and_a_replay_gives_the_span(corpus, form, name):
    trace = trace_of(form, name)
    whole = summary(trace, "--device", "0")["run"][0]["span_ns"]
    parts = report("critical-path", trace)
    assert sum(row["critical_ns"] for row in parts) == whole
    idle = Counter()
    for row in report("idle", trace):
        idle[row["process"], row["device"]] += row["total_ns"]
    gpus = report("breakdown", trace)
    assert idle == +Counter({(row["process"], row["device"]): row["idle_ns"] for row in gpus})
    if gpus:
        text = run("diagnose", trace, "--what-if", ".=1x", "--format", "csv").stdout
        assert int(parse_csv(text)[1][1]) == pytest.approx(whole, rel=0.01)


def at(start):
    return LATE + start


def sync(start, length, correlation):
    return launch(at(start), length, correlation, "cudaDeviceSynchronize")


def path_in_us(trace):
    rows = report("critical-path", trace)
    return {row["name"]: row["critical_ns"] / US for row in rows if row["critical_ns"]}


def test_the_path_follows_the_stream_that_ends_last(tmp_path):
    events = [launch(at(0), 5, 1), launch(at(5), 5, 2), launch(at(10), 5, 3), sync(15, 497, 4)]
    events += [kernel("long", at(7), 300, 1), kernel("after", at(308), 200, 3)]
    events += [kernel("beside", at(12), 100, 2, stream=9)]
    assert path_in_us(save(tmp_path, events)) == {
        "cudaLaunchKernel": 5,
        "long": 300,
        "after": 200,
        "<Other>": 2 + 1,
        "cudaDeviceSynchronize": 4,
    }


def test_one_graph_launch_orders_its_kernels_over_streams(tmp_path):
    events = [launch(at(0), 10, 1, "cudaGraphLaunch"), sync(10, 605, 2)]
    events += [kernel("a", at(12), 100, 1), kernel("b", at(113), 200, 1, stream=9)]
    events += [kernel("c", at(314), 300, 1)]
    assert path_in_us(save(tmp_path, events)).items() >= {"a": 100, "b": 200, "c": 300}.items()


def test_each_gap_has_its_cause(tmp_path):
    events = [launch(at(0), 5, 1), kernel("k", at(7), 100, 1)]
    events += [span("user_annotation", "load", at(10), 2000), launch(at(2010), 5, 2)]
    events += [kernel("k", at(2017), 100, 2), sync(2020, 100, 3), launch(at(2121), 5, 4)]
    events += [kernel("k", at(2128), 10, 4), launch(at(2130), 400, 5, "cudaMalloc")]
    events += [launch(at(2531), 5, 6), kernel("k", at(2538), 100, 6)]
    events += [launch(at(2540), 5, 7), kernel("k", at(2640), 100, 7)]
    assert pick(report("idle", save(tmp_path, events)), "cause", "activity", "total_ns") == [
        ("host", "load", (2017 - 107) * US),
        ("allocation", "cudaMalloc", (2538 - 2138) * US),
        ("synchronisation", "cudaDeviceSynchronize", (2128 - 2117) * US),
        ("launch-latency", None, 2 * US),
    ]


# Each with what the user must be told.
ODD = {
    "no GPU work": ([span("cpu_op", "aten::mm", at(0), 50)], "no GPU work"),
    "unlinked kernels": (
        [kernel("k", at(0), 50), kernel("k", at(900), 50)],
        "lacks the launch of 2 GPU operations",
    ),
    # The second launch follows a wait for its own kernel.
    "a kernel before its launch": (
        [launch(at(0), 5, 1), sync(10, 200, 2), launch(at(300), 5, 3)]
        + [kernel("early", at(20), 50, 3), kernel("late", at(100), 100, 1)],
        "contradict",
    ),
}


@pytest.mark.parametrize("case", ODD)
def test_an_odd_trace_gives_a_result_with_its_caveat(case, tmp_path):
    events, caveat = ODD[case]
    trace = save(tmp_path, events)
    extent = max(one["ts"] + one["dur"] for one in events) - min(one["ts"] for one in events)
    assert sum(path_in_us(trace).values()) == extent
    assert caveat in run("report", "critical-path", trace, "--width", "0").stdout
    assert re.search(f"{caveat}|One operator", run("diagnose", trace, "--width", "0").stdout)
    run("report", "idle", trace)
