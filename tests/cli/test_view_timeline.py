"""A user's work on the timeline, in Chromium. Expected values are read from the files here."""

import json
import urllib.error
from dataclasses import dataclass

import kineto
import pytest
from browser import Viewer
from rank_jobs import ALL_REDUCE, END_SPREAD, Job
from support import EPOCH, KERNLANE, LAUNCH, PREFIX, Profile, open_read_only, run
from timeline_user import TimelineUser, nanos

pytestmark = pytest.mark.plain_host
US = 1000
MARKUP = "</script><img src=x onerror=console.error(1)>"


@dataclass(frozen=True)
class Work:
    start: int
    end: int
    launch_start: int | None = None
    launch_end: int | None = None


def joined(path, kernels, calls):
    sql = f"""SELECT k.start, k.end, c.start, c.end FROM {kernels} k
              LEFT JOIN {calls} c USING (correlationId)"""
    return [Work(*row) for row in open_read_only(path).execute(sql)]


def from_nvprof(corpus, _folder):
    path = corpus / "nvprof/v12_pytorch_pyprof_v100.nvvp"
    return path, joined(path, f"{PREFIX}CONCURRENT_KERNEL", f"{PREFIX}RUNTIME")


def from_klt(corpus, folder):
    path, kernels = from_nvprof(corpus, folder)
    run("convert", path, "-o", folder / "run.klt")
    return folder / "run.klt", kernels


def from_nsight(corpus, _folder):
    path = corpus / "nsys/v2024_5_cloverleaf.sqlite"
    return path, joined(path, f"{PREFIX}KERNEL", f"{PREFIX}RUNTIME")


def from_kineto(_corpus, _folder):
    path = kineto.path_of("alexnet_cuda_sync")

    def times(categories):
        return {
            one["args"]["correlation"]: (one["start"], one["start"] + one["length"])
            for one in kineto.spans_of(path)
            if one.get("cat") in categories
        }

    calls = times(kineto.CALLS)
    return path, [Work(*own, *calls[key]) for key, own in times(kineto.KERNELS).items()]


def select_span(user, track, first, last):
    view = user.view()
    ends = [user.point(time, track, view=view) for time in (first, last)]
    user.browser.drag(*ends, held=["shift"])
    start, end = map(int, user.saved()["span"].split(","))
    assert (start, end) == pytest.approx((first, last), abs=(view[1] - view[0]) / 500)
    return start, end


def open_finding_and_query(user, trace, sql):
    """Returns the query's rows."""
    browser = user.browser
    findings = json.loads(run("diagnose", trace, "--format", "json").stdout)
    worst = next(row for row in findings if row["kind"] != "doubt")
    browser.click("nav a", "Overview")
    browser.click(".finding a")
    start, end = user.view()
    assert start <= worst["start_ns"] <= worst["end_ns"] <= end + 1
    assert end - start <= 2 * (worst["end_ns"] - worst["start_ns"]) + 10

    browser.click("nav a", "SQL")
    browser.type("textarea", sql)
    browser.press("Enter", held=["ctrl"])
    return browser.rows(".results table")


@pytest.mark.parametrize("source", [from_nvprof, from_klt, from_nsight, from_kineto])
def test_from_the_slowest_kernel_to_its_launch_and_on(browser, corpus, tmp_path, source):
    trace, kernels = source(corpus, tmp_path)
    slowest = max(kernels, key=lambda one: one.end - one.start)
    with Viewer(KERNLANE, trace) as viewer:
        user = TimelineUser(browser, viewer.url)
        user.click("button", "Slowest kernel")
        start, duration = user.selected_time()
        assert duration == slowest.end - slowest.start
        origin = slowest.start - start

        user.click("button", "Zoom to it")
        assert user.view() == pytest.approx((start - duration / 2, start + 1.5 * duration), abs=1)
        stream = user.facts()["Where"].rpartition(", ")[2]
        [(_, _, *tip)] = user.arrows()
        assert tip == pytest.approx(user.point(start, stream), abs=2)

        first, last = select_span(user, stream, start - duration // 4, start + duration // 2)
        inside = [one for one in kernels if one.start - origin < last and one.end - origin > first]
        rows = [row for row in user.summary("gpu") if row["Kind"] == "kernel"]
        assert sum(int(row["Count"]) for row in rows) == len(inside)
        assert nanos(rows[0]["Longest"]) == pytest.approx(last - start, rel=1e-3)

        browser.click_at(*user.point(start + duration // 2, stream))
        user.settle()
        user.click("[data-section=launch] button")
        assert "Launch" in user.heading()
        launch = (slowest.launch_start - origin, slowest.launch_end - slowest.launch_start)
        assert user.selected_time() == launch
        assert user.view()[0] <= launch[0] <= user.view()[1]

        rows = open_finding_and_query(user, trace, "SELECT count(*) || '' AS runs FROM kernels")
        assert rows == [{"runs": str(len(kernels))}]
        assert browser.take_errors() == []


def test_from_the_slowest_layer_to_its_inference_and_on(browser, corpus):
    trace = corpus / "armnn/20.08-short.bin"
    inferences = json.loads(trace.with_suffix(".expected.json").read_text())["inferences"]
    runs = [(one, inference) for inference in inferences for one in inference["executions"]]
    slowest, inference = max(runs, key=lambda pair: pair[0]["duration_ns"])
    with Viewer(KERNLANE, trace) as viewer:
        user = TimelineUser(browser, viewer.url)
        assert "Inferences run" in browser.texts(".tl-counter span")
        browser.type(".tl-search input", "layer:")
        assert browser.text(".tl-count", "matches") == f"{len(runs)} matches"
        user.click("button", "Longest")
        assert user.heading() == slowest["layer"]
        assert user.selected_time()[1] == slowest["duration_ns"]

        user.click("[data-section=ranges] button")
        user.click("button", "Zoom to it")
        start, duration = user.selected_time()
        assert duration == inference["duration_ns"]
        select_span(user, "thread", start - duration // 100, start + duration)
        layers = {row["Name"] for row in user.summary("host") if row["Kind"] == "layer"}
        assert layers >= {one["layer"] for one in inference["executions"][:-1]}

        sql = "SELECT count(*) || '' AS runs FROM ranges WHERE kind = 'layer'"
        assert open_finding_and_query(user, trace, sql) == [{"runs": str(len(runs))}]
        assert browser.take_errors() == []


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    """One millisecond. Two kernels overlap on stream 8, and the path leads through neither."""
    events = [
        kineto.span("user_annotation", "step", 0, 1000),
        kineto.span("cpu_op", "aten::mm", 50, 100),
        kineto.launch(60, 20, 1),
        kineto.kernel("gemm", 100, 400, 1, grid=[4, 2, 1], block=[128, 1, 1]),
        kineto.launch(160, 20, 2),
        kineto.kernel("side", 200, 100, 2, stream=8),
        kineto.kernel(MARKUP, 250, 100, stream=8),
        kineto.launch(190, 20, 3),
        kineto.kernel("gemm", 502, 300, 3),
        kineto.launch(220, 585, 4, "cudaDeviceSynchronize"),
    ]
    with Viewer(KERNLANE, kineto.save(tmp_path_factory.mktemp("small"), events)) as viewer:
        yield viewer


WHOLE = (0, 1000 * US)


@pytest.fixture
def user(browser, small):
    yield TimelineUser(browser, small.url)
    assert browser.take_errors() == []


def test_a_kernel_shows_its_launch_and_ranges_and_the_url_keeps_it(browser, user):
    spot = user.point(300 * US, "stream 7", view=WHOLE)
    assert user.tooltip(*spot) == ["gemm", "kernel · 400.0 µs · at 100.000 µs"]
    browser.click_at(*spot)
    user.settle()
    assert user.facts()["Grid"] == "4 × 2 × 1"
    assert user.links("ranges") == ["step", "aten::mm"]
    ends = (*user.point(60 * US, ": API"), *user.point(100 * US, "stream 7"))
    assert user.arrows() == [pytest.approx(ends, abs=2)]

    user.press("f", "c")
    user.click(".tl-group", "GPU 0")
    state = user.saved()
    again = TimelineUser(browser, browser.evaluate("location.href"))
    assert again.saved() == state
    assert again.view() == (0, 800 * US)
    assert again.heading() == "gemm"
    assert browser.texts("button[aria-pressed=true]") == ["Critical path"]
    assert "stream 7" not in browser.texts(".tl-label span")


def test_overlapping_kernels_have_rows_and_count_once_as_busy(browser, user):
    assert user.tooltip(*user.point(275 * US, "stream 8", 0, WHOLE))[0] == "side"
    assert user.tooltip(*user.point(275 * US, "stream 8", 1, WHOLE))[0] == MARKUP
    assert user.tooltip(*user.point(275 * US, "GPU 0", 0, WHOLE))[0] == "100% busy"
    browser.click_at(*user.point(275 * US, "stream 8", 1, WHOLE))
    user.settle()
    assert user.heading() == MARKUP
    user.press("Escape", "m")
    assert [(row["Busy"], row["Idle"]) for row in user.summary("devices")] == [
        ("700.0 µs", "300.0 µs")
    ]
    assert MARKUP in [row["Name"] for row in user.summary("gpu")]
    assert browser.texts(".tl img") == []


def test_wheel_drag_keys_and_strip_move_the_view(browser, user):
    x, y = user.point(250 * US, "stream 7", view=WHOLE)
    browser.wheel(x, y, -440)
    assert user.view() == pytest.approx((187.5 * US, 437.5 * US), abs=US)
    browser.drag((x, y), user.point(200 * US, "stream 7"))
    assert user.view() == pytest.approx((237.5 * US, 487.5 * US), abs=US)

    _, top, _, _ = browser.box(".tl-head")
    for key, moved in {
        "d": lambda old, new: new[0] > old[0],
        "a": lambda old, new: new[0] < old[0],
        "w": lambda old, new: new[1] - new[0] < old[1] - old[0],
        "s": lambda old, new: new[1] - new[0] > old[1] - old[0],
    }.items():
        before = user.view()
        user.press(key)
        assert moved(before, user.view()), key

    user.press("Home")
    assert "from" not in user.saved()
    strip = [(user.point(time * US, "GPU", view=WHOLE)[0], top + 30) for time in (600, 700)]
    browser.drag(*strip)
    assert user.view() == pytest.approx((600 * US, 700 * US), abs=US)


def test_a_double_click_zooms_and_a_drag_selects_nothing(browser, user):
    browser.click_at(*user.point(600 * US, "stream 7", view=WHOLE), count=2)
    assert user.view() == (352 * US, 952 * US)
    browser.drag(user.point(400 * US, "stream 7"), user.point(450 * US, "stream 7"))
    user.settle()
    assert user.selected_time() == (502 * US, 300 * US)


def test_the_keyboard_searches_and_walks(browser, user):
    user.press("/")
    browser.send("Input.insertText", text="GEMM")
    visited = []
    for held in ((), (), (), ["shift"]):
        user.press("Enter", held=held)
        visited.append((browser.text(".tl-count"), user.selected_time()[0] // US))
    assert visited == [("1 of 2", 100), ("2 of 2", 502), ("1 of 2", 100), ("2 of 2", 502)]
    assert user.opacity(*user.point(120 * US, "stream 7")) == 255
    assert 0 < user.opacity(*user.point(210 * US, "stream 8")) < 128

    user.press("Escape", "ArrowLeft")
    assert user.selected_time() == (100 * US, 400 * US)
    user.press("l")
    assert (user.heading(), user.links("work")) == ("cudaLaunchKernel", ["gemm"])
    user.press("ArrowUp")
    assert (user.heading(), user.facts()["Their time"]) == ("aten::mm", "400.0 µs")


def test_the_critical_path_leaves_side_work_dim(user):
    user.click("button", "Critical path")
    assert user.opacity(*user.point(120 * US, "stream 7", view=WHOLE)) == 255
    assert user.opacity(*user.point(520 * US, "stream 7", view=WHOLE)) == 255
    assert 0 < user.opacity(*user.point(210 * US, "stream 8", view=WHOLE)) < 128


def test_a_lone_short_kernel_shows_in_an_hour(browser, profile):
    hour = 3600 * 10**9
    lone = hour * 3 // 7
    profile.device()
    profile.call(LAUNCH, 0, 10)
    profile.kernel("lone", lone, lone + 1, streamId=7)
    for start in range(hour - 3000, hour, 10):
        profile.kernel("crowd", start, start + 10, streamId=7)
    with Viewer(KERNLANE, profile.save()) as viewer:
        user = TimelineUser(browser, viewer.url)
        x, y = user.point(lone, "stream 7", view=(0, hour))
        assert (user.opacity(x, y), user.opacity(x + 8, y)) == (255, 0)
        assert user.tooltip(x, y)[0] == "lone"
        x, y = user.point(hour, "stream 7", view=(0, hour))
        assert user.tooltip(x - 2, y)[0] == "300 events in 3.000 µs"
        assert browser.take_errors() == []


def test_a_brief_peak_of_memory_shows_in_a_second(browser, profile):
    second = 10**9
    profile.device()
    profile.call(LAUNCH, 0, second)
    for start, end, size in ((0, second, 1024), (second // 3, second // 3 + 1, 3072)):
        times = {"start": EPOCH + start, "end": EPOCH + end}
        profile.add("MEMORY", **times, bytes=size, memoryKind=3, address=size)
    with Viewer(KERNLANE, profile.save()) as viewer:
        user = TimelineUser(browser, viewer.url)
        x, y = user.point(second // 3, "device memory in use", view=(0, second))
        assert user.opacity(x, y) > 128
        assert user.opacity(x + 8, y) == 0
        assert user.tooltip(x + 1, y)[0] == "1.000 KiB to 4.000 KiB"
        assert user.tooltip(x + 100, y)[0] == "1.000 KiB"
        assert browser.take_errors() == []


def test_ranks_end_a_collective_together(browser, tmp_path):
    job = Job(2, steps=6).run(straggler=1)
    assert abs(job.offset_of(1)) > 1000 * END_SPREAD
    with Viewer(KERNLANE, job.save(tmp_path)) as viewer:
        user = TimelineUser(browser, f"{viewer.url}#/timeline?search={ALL_REDUCE}")
        titles = [title[:11] for title in browser.texts(".tl-group span") if "GPU" in title]
        assert titles == ["rank 0: GPU", "rank 1: GPU"]
        # The straggler starts last, so the first two matches are one collective on each rank.
        user.press("n")
        start, duration = user.selected_time()
        user.press("n")
        assert user.selected_time()[0] > start + 900 * US
        assert sum(user.selected_time()) == pytest.approx(start + duration, abs=2 * END_SPREAD)
        assert browser.take_errors() == []


def test_thousands_of_streams_and_a_deep_stack(browser, profile):
    streams, depth = 5000, 1000
    profile.device()
    for level in range(depth):
        profile.range(f"kernel: level {level}", level, 10**6 - level)
    profile.call(LAUNCH, 2000, 2100, correlation=1)
    for stream in range(1, streams):
        profile.kernel("quick", 3000 + stream, 4000 + stream, streamId=stream)
    profile.kernel("slow", 3000, 50_000, correlation=1, streamId=streams)
    with Viewer(KERNLANE, profile.save()) as viewer:
        user = TimelineUser(browser, viewer.url)
        user.press("k")
        assert user.heading() == "slow"
        assert user.links("ranges") == [f"kernel: level {level}" for level in range(800, depth)]
        assert user.facts()["Outer ranges not listed"] == "800"
        assert len(browser.texts(".tl-label")) < 200
        spot = user.point(20_000, f"stream {streams}")
        assert user.tooltip(*spot)[0] == "slow"
        browser.type(".tl-search input", "kernel: level 99")
        assert browser.text(".tl-count", "matches") == "11 matches"
        assert browser.take_errors() == []


def test_a_launch_at_the_end_of_a_range_is_inside_it_but_not_an_operator(tmp_path):
    events = [
        kineto.span("user_annotation", "outer", 10, 10),
        kineto.span("user_annotation", "twin", 10, 10),
        kineto.span("cpu_op", "aten::mm", 15, 5),
        kineto.launch(20, 5, 1),
        kineto.kernel("gemm", 30, 5, 1),
    ]
    with Viewer(KERNLANE, kineto.save(tmp_path, events)) as viewer:

        def around(name):
            hit = viewer.get("timeline/search", search=name, pick="longest")["hit"]
            ranges = viewer.get("timeline/details", ref=hit["ref"])["ranges"]
            return [one["label"] for one in ranges]

        assert [around(name) for name in ("gemm", "twin", "outer")] == [
            ["outer", "twin"],
            ["outer"],
            [],
        ]


def test_clocks_that_are_decades_apart(browser, profile):
    late = 1_700_000_000 * 10**9
    profile.device()
    for start in (1, late + 1, late + 10**6 + 1):
        profile.kernel("far", start - EPOCH, start - EPOCH + 500 * US, streamId=7)
    with Viewer(KERNLANE, profile.save()) as viewer:
        user = TimelineUser(browser, f"{viewer.url}#/timeline?search=far")
        for place in (1, 2, 3, 1):
            user.press("n")
            assert browser.text(".tl-count") == f"{place} of 3"
        assert browser.take_errors() == []


def test_a_growing_trace_keeps_its_folds_and_selection(browser, tmp_path):
    """A range is stored when it ends, and a GPU's work later still, so all numbers change."""

    def publish(is_whole):
        profile = Profile(tmp_path / "run.nvvp")
        if is_whole:
            profile.range("outer", 0, 1000 * US)
            profile.range("inner", 800 * US, 900 * US)
            profile.kernel("gemm", 0, 1000 * US, streamId=7)
        profile.range("inner", 0, 400 * US)
        profile.range("aside", 0, 350 * US, thread=2)
        profile.range("within", 0, 300 * US, thread=2)
        run("convert", profile.save(), "--force", "-o", tmp_path / "next.klt")
        data = (tmp_path / "next.klt").read_bytes()
        (tmp_path / "next.klt").write_bytes(data if is_whole else data[:-1])
        return (tmp_path / "next.klt").rename(tmp_path / "run.klt")

    with Viewer(KERNLANE, publish(is_whole=False)) as viewer:
        user = TimelineUser(browser, f"{viewer.url}#/timeline?search=inner")
        user.click(".tl-label", "thread 2")
        user.press("n")
        assert browser.text(".tl-count") == "1 of 1"
        publish(is_whole=True)
        browser.text(".tl-count", "2 matches")
        browser.box(".tl-label", "stream 7")
        assert user.view() == (0, 1000 * US)
        assert (user.heading(), user.links("ranges")) == ("inner", ["outer"])
        assert user.selected_time() == (0, 400 * US)
        assert browser.texts("[aria-expanded=false] span") == ["thread 2"]
        assert browser.take_errors() == []


@pytest.mark.parametrize(
    ("route", "parameters", "status"),
    [
        ("viewport", {"from": 0, "to": 9, "buckets": 100, "lanes": "0,99"}, 400),
        ("viewport", {"from": 0, "to": 9, "buckets": 100, "counters": "0"}, 400),
        ("viewport", {"from": 9, "to": 0, "buckets": 100}, 400),
        ("viewport", {"from": 0, "to": 2**63 - 1, "buckets": 100}, 400),
        ("viewport", {"from": 0, "to": 9, "buckets": 0}, 400),
        ("details", {"ref": "op"}, 400),
        ("details", {"ref": "op:4"}, 404),
        ("search", {"search": "a", "pick": "any", "time": 0}, 400),
    ],
)
def test_a_wrong_request_is_refused(small, route, parameters, status):
    with pytest.raises(urllib.error.HTTPError) as refusal:
        small.fetch(f"timeline/{route}", **parameters)
    assert refusal.value.code == status
