"""The reports `metrics`, `events` and `metric-trace`."""

import csv
import random
import re
import struct
from collections import defaultdict

import kineto
import pytest
from metric_support import EVENTS, INTEGER, METRICS, THROUGHPUT, Recording, add_metric, shape
from nsys_support import Export
from nvprof_output import run_nvprof
from support import EPOCH, LAUNCH, PREFIX, corpus_profiles, open_read_only, pick, report, run

PROFILES = corpus_profiles()
FERMI = "v08_metrics_fermi"
MEASURED = [name for name in PROFILES if re.search("metrics|events|no corpus", name)]
FIGURES = ("invocations", "min", "max", "avg")


def printed_number(text):
    """The value, and by how much nvprof's rounding may have moved it."""
    if level := re.fullmatch(r"\w+ \((\d+)\)", text):
        text = level[1]
    digits, prefix = re.fullmatch(r"([-+.e\d]+)(?:([KMGT]?)B/s|%)?", text).groups()
    scale = 1024 ** " KMGT".index(prefix or " ")
    if "e" in digits:
        return pytest.approx(float(digits) * scale, rel=1e-4)
    return pytest.approx(float(digits) * scale, abs=1e-6 * scale if "." in digits else 0.999)


def printed_rows(text):
    """nvprof's figures, by report, device, kernel, name and instance."""
    rows = {}
    text = text.partition("PC SAMPLING")[0]
    for cells in csv.reader(line for line in text.splitlines() if line.startswith('"')):
        if cells[0] == "Device":
            heading = cells
            continue
        row = dict(zip(heading, cells, strict=True))
        kind = "metric" if "Metric Name" in row else "event"
        name, _, instances = row[f"{kind.title()} Name"].partition(" ")
        key = (kind, int(re.search(r"\((\d+)\)$", row["Device"])[1]), row["Kernel"], name)
        count = {"invocations": int(row["Invocations"])}
        if instances:
            for instance, value in enumerate(row["Avg"].split(",")):
                rows[(*key, instance)] = count | {"avg": printed_number(value)}
        else:
            columns = {"Min", "Max", "Avg", "Total"} & set(row)
            rows[(*key, None)] = count | {
                each.lower(): printed_number(row[each]) for each in columns
            }
    return rows


def check_against(printed, path):
    theirs = printed_rows(printed)
    ours = {
        (kind, row["device"], row["kernel"], row[kind], row["instance"]): row
        for kind in ("metric", "event")
        for row in report(f"{kind}s", path, "--mangled", "--by", "instance")
        if row["invocations"]
    }
    assert ours.keys() == theirs.keys() != set()
    for key, figures in theirs.items():
        if ours[key]["unit"] == "bytes/s":
            # nvprof rounds each launch's traffic down to a thousandth of a byte.
            exact = figures.pop("avg")
            slack = exact.tolerance + 1e6 / shortest_kernel(path) + 1
            assert abs(ours[key]["avg"] - exact.expected) <= slack, key
        assert {column: ours[key][column] for column in figures} == figures, key


def shortest_kernel(path):
    query = f'SELECT min("end" - start) FROM {PREFIX}KERNEL'
    return open_read_only(path).execute(query).fetchone()[0]


@pytest.mark.parametrize("name", [name for name in MEASURED if name != FERMI])
def test_real_profiles_equal_what_nvprof_printed(corpus, name):
    check_against((corpus / "expected/nvprof" / name / "summary.csv").read_text(), PROFILES[name])


def test_random_records_of_every_kind_equal_nvprof(corpus, nvprof, profile):
    dice = random.Random(7)
    names = ("ipc", "gld_efficiency", "gld_throughput", "inst_executed", "dram_utilization")
    profile.device(0)
    profile.device(1)
    for launch in range(1, 60):
        start, place = launch * 10**7, {"deviceId": dice.randrange(2), "contextId": 1}
        end = start + dice.randrange(10**5, 10**7)
        profile.kernel(dice.choice("abc"), start, end, launch, "KERNEL", **place)
        for name in names:
            value = dice.randrange(11 if "utilization" in name else 10**6)
            flags = dice.choice([0, 0, 0, 1, 2])
            add_metric(profile, name, value, correlationId=launch, flags=flags)
        value = dice.choice([-1, -2, *dice.sample(range(10**6), 4)])
        profile.add("EVENT", id=EVENTS["active_cycles"], value=value, correlationId=launch)
        for instance in range(3):
            link = {"correlationId": launch, "instance": instance}
            add_metric(profile, "sm_efficiency", dice.random() * 100, "METRIC_INSTANCE", **link)
            value = dice.randrange(999)
            profile.add("EVENT_INSTANCE", id=EVENTS["active_warps"], value=value, **link)
    path = profile.save_in_layout_of(corpus / "nvprof/v12_small_rtx2070.nvvp")
    check_against(run_nvprof(nvprof, path), path)


def test_an_unknown_id_is_a_number_with_its_raw_value(corpus):
    query = f"SELECT correlationId, id, value FROM {PREFIX}METRIC"
    stored = open_read_only(PROFILES[FERMI]).execute(query)
    raw = {(launch, f"metric {n}"): struct.unpack("<Q", value)[0] for launch, n, value in stored}
    rows = [row for row in report("metric-trace", PROFILES[FERMI]) if row["instance"] is None]
    assert {(row["correlation"], row["metric"]): row["value"] for row in rows} == raw
    rows = [row for row in report("metrics", PROFILES[FERMI]) if not row["instances"]]
    assert sorted(pick(rows, "metric", "unit", "avg")) == sorted(
        (name, "raw", value) for (_, name), value in raw.items()
    )


def test_what_has_no_value_is_counted_and_is_never_zero(profile):
    for launch in (1, 2, 3):
        profile.kernel("k", launch * 10, launch * 10 + 5, launch)
        add_metric(profile, "inst_issued", 7, correlationId=launch, flags=launch - 1)
        add_metric(profile, "ipc", float("nan"), correlationId=launch)
        profile.add("METRIC", id=METRICS["cf_issued"][0], value=b"\1", correlationId=launch)
        profile.add("METRIC", id=5, value=struct.pack("<Q", launch), correlationId=launch)
        profile.add("EVENT", id=5, value=-launch, correlationId=launch)
    columns = (*FIGURES, "missing", "overflowed")
    assert pick(report("metrics", profile.save()), "metric", *columns) == [
        ("cf_issued", 0, None, None, None, 3, 0),
        ("inst_issued", 1, 7, 7, 7, 1, 1),
        ("ipc", 0, None, None, None, 3, 0),
        ("metric 5", 3, 1, 3, None, 0, 0),
    ]
    large = float(2**64 - 3)
    assert pick(report("events", profile.path), "event", *columns) == [
        ("event 5", 1, large, large, large, 1, 1)
    ]
    assert pick(report("metric-trace", profile.path, "--name", "inst_i"), "value", "state") == [
        (7, None),
        (None, "overflowed"),
        (None, "missing"),
    ]


def test_instances_are_folded_unless_asked_for(profile):
    for launch in (1, 2):
        profile.kernel("k", launch * 10, launch * 10 + 5, launch)
        for instance in range(3):
            row = {"id": EVENTS["active_warps"], "value": 10 * launch + instance}
            profile.add("EVENT_INSTANCE", correlationId=launch, instance=instance, **row)
    assert pick(report("events", profile.save()), "instances", *FIGURES, "total") == [
        (3, 2, 10, 22, 16, 96)
    ]
    assert pick(report("events", profile.path, "--by", "instance"), "instance", "total") == [
        (0, 30),
        (1, 32),
        (2, 34),
    ]


def test_instantaneous_samples_are_of_the_device(profile):
    for time, value in (0, 10), (50, 20), (100, 60):
        when = {"timestamp": EPOCH + time, "deviceId": 2}
        add_metric(profile, "gld_throughput", value, "INSTANTANEOUS_METRIC", **when)
        add_metric(profile, "ipc", value, "INSTANTANEOUS_METRIC_INSTANCE", instance=4, **when)
        event = {"id": EVENTS["active_warps"], "value": value, **when}
        profile.add("INSTANTANEOUS_EVENT", **event)
        profile.add("INSTANTANEOUS_EVENT_INSTANCE", instance=1, **event)
    columns = ("kind", "device", "kernel", "instances", *FIGURES)
    for name in "metrics", "events":
        assert set(pick(report(name, profile.save()), *columns)) == {
            ("device", 2, None, instances, 3, 10, 60, 30) for instances in (1, None)
        }
        assert pick(report(name, profile.path, "--from", "1ns"), "avg") == [(40,), (40,)]
        assert report(name, profile.path, "--device", "0") == []
    rows = report("metric-trace", profile.path, "--name", "ipc")
    assert pick(rows, "start_ns", "instance", "value") == [(0, 4, 10), (50, 4, 20), (100, 4, 60)]


@pytest.fixture
def launches(profile):
    """Launch n has the value 2 to the n, so a sum tells which were chosen."""
    places = [("_Z1av", 0, 7, 1), ("_Z1av", 0, 8, 2), ("_Z1av", 1, 7, 1), ("other", 0, 7, 1)]
    for number, (name, device, stream, grid) in enumerate(places):
        start, launch = number * 100, number + 1
        profile.call(LAUNCH, start, start + 5, launch)
        place = {"deviceId": device, "streamId": stream, **shape(grid)}
        profile.kernel(name, start + 50, start + 60, launch, **place)
        for event in "active_warps", "active_cycles":
            profile.add("EVENT", id=EVENTS[event], value=2**number, correlationId=launch)
    profile.add("EVENT", id=EVENTS["active_warps"], value=16, correlationId=99)
    profile.range("step", 90, 210)
    return profile.save()


@pytest.mark.parametrize(
    ("options", "warps", "cycles"),
    [
        ([], 31, 15),
        (["--device", "1"], 4, 4),
        (["--stream", "8"], 2, 2),
        (["--from", "140ns", "--to", "300ns"], 6, 6),
        (["--range", "step"], 6, 6),
        (["--name", "oth"], 8, 8),
        (["--name", "_Z1a"], 7, 7),
        (["--name", "warps"], 31, 0),
        (["--name", "cycles", "--range", "step"], 0, 6),
        (["--process", "1"], 0, 0),
    ],
)
def test_filters(launches, options, warps, cycles):
    totals = defaultdict(int)
    for row in report("events", launches, *options):
        totals[row["event"]] += row["total"]
    assert (totals["active_warps"], totals["active_cycles"]) == (warps, cycles)


def test_groupings(launches):
    def totals(grouping, *columns):
        rows = report("events", launches, "--name", r"a\(\)", "--by", grouping)
        return set(pick(rows, "kernel", "device", *columns, "total"))

    assert totals("device") == {("a()", 0, 3), ("a()", 1, 4)}
    assert totals("stream", "stream") == {("a()", 0, 7, 1), ("a()", 0, 8, 2), ("a()", 1, 7, 4)}
    assert totals("shape", "grid_x") == {("a()", 0, 1, 1), ("a()", 0, 2, 2), ("a()", 1, 1, 4)}
    assert pick(report("events", launches), "kernel", "device")[-1] == ("<unknown kernel>", None)


def test_correlation_ids_stay_within_their_file(tmp_path):
    for rank in range(2):
        recording = Recording(tmp_path / f"{rank}.klt")
        recording.kernel(f"k{rank}", 0, 5, 1)
        add_metric(recording, "inst_issued", rank, correlationId=1)
        recording.measure_kernel(f"k{rank}", 1, {f"m{rank}": rank})
        recording.save()
    assert pick(report("metrics", tmp_path), "origin", "kernel", "metric", "avg") == [
        ("0.klt", "k0", "inst_issued", 0),
        ("0.klt", "k0", "m0", 0),
        ("1.klt", "k1", "inst_issued", 1),
        ("1.klt", "k1", "m1", 1),
    ]


def test_a_recording_by_kernel(tmp_path):
    recording = Recording(tmp_path / "run.klt")
    recording.declare("count", INTEGER, "sectors")
    recording.declare("rate", THROUGHPUT)
    recording.declare("active_warps", INTEGER, is_event=True)
    # One graph launch, whose kernels share a correlation id.
    for name, start, end, rate in ("_Z1av", 0, 10, 100), ("b", 10, 15, None), ("_Z1av", 20, 50, 20):
        recording.kernel(name, start, end, 1)
        recording.measure_kernel(name, 1, {"count": start, "rate": rate, "active_warps": end})
    recording.call(LAUNCH, 60, 65, 2)
    recording.measure_kernel("_Z7untimedv", 2, {"count": 3}, device=1)
    columns = ("device", "kernel", "metric", "unit", *FIGURES, "missing")
    assert pick(report("metrics", recording.save()), *columns) == [
        (0, "a()", "count", "sectors", 2, 0, 20, 10, 0),
        (0, "a()", "rate", "bytes/s", 2, 20, 100, 40, 0),
        (0, "b", "count", "sectors", 1, 10, 10, 10, 0),
        (0, "b", "rate", "bytes/s", 0, None, None, None, 1),
        (1, "untimed()", "count", "sectors", 1, 3, 3, 3, 0),
    ]
    assert pick(report("events", recording.path), "kernel", "total") == [("a()", 60), ("b", 15)]
    late = report("metrics", recording.path, "--from", "16ns", "--mangled", "--name", "count")
    assert pick(late, "kernel", "avg") == [("_Z1av", 20), ("_Z7untimedv", 3)]
    assert "`kernlane report metrics` and `events`" in run("summary", recording.path).stdout


def test_a_recording_by_range(tmp_path):
    recording = Recording(tmp_path / "run.klt")
    ranges = ("all", 0, 900), ("step", 100, 200), ("in", 110, 150), ("next", 200, 300)
    for name, start, end in (*ranges, ("step", 400, 500)):
        recording.measure_range(name, start, end, {"m": start})
    assert pick(report("metrics", recording.save()), "kind", "kernel", *FIGURES) == [
        ("range", "all", 1, 0, 0, 0),
        ("range", "step", 2, 100, 400, 250),
        ("range", "next", 1, 200, 200, 200),
        ("range", "in", 1, 110, 110, 110),
    ]
    chosen = report("metrics", recording.path, "--range", "step", "--to", "350ns")
    assert pick(chosen, "kernel", "avg") == [("step", 100), ("in", 110)]
    assert report("kernels", recording.path) == []


def test_kinetos_counters_equal_its_file(corpus):
    path = kineto.path_of("cupti_counters")
    values = defaultdict(list)
    for span in kineto.spans_of(path):
        for name, value in span["args"].items() if span["cat"] == "cuda_profiler_range" else ():
            values[span["name"], name].append(value)
    assert {
        (row["kernel"], row["metric"]): pick([row], *FIGURES)[0] for row in report("metrics", path)
    } == {
        key: (len(each), min(each), max(each), pytest.approx(sum(each) / len(each)))
        for key, each in values.items()
    }
    assert "`kernlane report metrics`." in run("summary", path).stdout


def test_kinetos_kernels_that_start_together_stay_apart(tmp_path):
    events = [
        kineto.span("cuda_profiler_range", name, kineto.LATE, 0, 0, 0, **{"dram__bytes.sum": size})
        for name, size in (("a", 1), ("b", 2))
    ]
    rows = report("metrics", kineto.save(tmp_path, events))
    assert pick(rows, "kernel", "avg", "unit") == [("a", 1, "bytes"), ("b", 2, "bytes")]


def test_nsights_gpu_metrics(tmp_path):
    export = Export(tmp_path / "run.sqlite")
    export.add("TARGET_INFO_GPU", id=0, name="Model", cuDevice=0)
    export.kernel("k", 0, 9)
    name = "SMs Active [Throughput %]"
    for gpu, values in (0, (20, 60, 10)), (3, (5,)):
        export.add("TARGET_INFO_GPU_METRICS", metricId=0, metricName=name, typeId=1 << 32 | gpu)
        for time, value in enumerate(values):
            export.add("GPU_METRICS", timestamp=time, metricId=0, value=value, typeId=1 << 32 | gpu)
    rows = report("metrics", export.save())
    assert set(pick(rows, "kind", "device", "kernel", "metric", "unit", *FIGURES)) == {
        ("device", 0, None, name, "%", 3, 10, 60, 30),
        ("device", None, "Metrics of GPU 3", name, "%", 1, 5, 5, 5),
    }
    run("convert", export.path, "-o", tmp_path / "a.klt")
    assert report("metrics", tmp_path / "a.klt") == rows


def test_people_see_each_kernels_name_once(launches):
    lines = run("report", "events", launches, "--device", "0").stdout.splitlines()
    last_words = [line.split()[-1] if line else "" for line in lines]
    events = ["active_cycles", "active_warps"]
    assert last_words == ["Event", "a()", *events, "", "other", *events]


def test_people_see_a_throughput_scaled(profile):
    profile.kernel("k", 0, 5, 1)
    add_metric(profile, "dram_read_throughput", 19_790_000_000, correlationId=1)
    add_metric(profile, "inst_issued", 19_790_000_000, correlationId=1)
    for name in "metrics", "metric-trace":
        *_, rate, count = run("report", name, profile.save()).stdout.splitlines()
        assert ("19.79 GB/s" in rate, "bytes/s" in rate) == (True, False)
        assert "19,790,000,000" in count


def test_the_summary_points_only_to_what_there_is(launches, profile):
    assert "see `kernlane report events`." in run("summary", launches).stdout
    del profile.tables["EVENT"]
    assert "counters" not in run("summary", profile.save()).stdout
