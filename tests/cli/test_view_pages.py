"""The viewer's shell and its reports, counters, SQL and diff pages, in Chromium."""

import json
import urllib.parse

import pytest
from browser import Viewer, wait_until
from recording import recording
from support import KERNLANE, Profile

pytestmark = pytest.mark.plain_host

HOSTILE = "</script><img src=x onerror=window.wasHit=1>"
# Kernel i starts at i ms and takes i + 1 µs. The last one has the hostile name.
NAMES = [f"kernel{i}" for i in range(149)] + [HOSTILE]
ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT count(*) FROM n"


def save_run(path, scale):
    profile = Profile(path)
    for i, name in enumerate(NAMES):
        profile.kernel(name, i * 10**6, i * 10**6 + (i + 1) * 1000 * scale, streamId=i % 2)
    return profile.save()


@pytest.fixture(scope="module")
def viewer(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    viewed, before = save_run(folder / "new.nvvp", 1), save_run(folder / "old.nvvp", 2)
    with Viewer(KERNLANE, viewed, "--before", before, "--query-time", "1h") as running:
        yield running


@pytest.fixture(autouse=True)
def no_console_errors(browser):
    yield
    assert browser.evaluate("window.wasHit ?? document.querySelector('main img')") is None
    assert browser.take_errors() == []


def wait_for_column(browser, heading, start):
    def column():
        return [row.get(heading) for row in browser.rows("main table")][: len(start)]

    wait_until(lambda: column() == start, f"{heading} to start with {start}")


def test_a_report_is_sorted_filtered_and_paged_and_the_url_keeps_it(browser, viewer):
    browser.open(viewer.url + "#/reports")
    wait_for_column(browser, "Name", [HOSTILE, "kernel148"])
    wait_for_column(browser, "Total", ["150.0 µs", "149.0 µs"])
    browser.click("button", "Next")
    wait_for_column(browser, "Name", ["kernel49"])
    assert browser.text(".table-count") == "101\N{EN DASH}150 of 150 rows"
    browser.click("th button", "Name")
    wait_for_column(browser, "Name", [HOSTILE, "kernel0", "kernel1", "kernel2"])
    browser.type("input[type=search]", "KERNEL14")
    wait_for_column(browser, "Name", ["kernel14", "kernel140"])
    browser.open(browser.evaluate("location.href"))
    wait_for_column(browser, "Name", ["kernel14", "kernel140"])
    assert browser.text(".table-count") == "10 rows"


def test_filters_stay_from_report_to_report_and_a_start_leads_to_the_timeline(browser, viewer):
    browser.open(viewer.url + "#/reports?name=gpu")
    for name, value in (("from", "9.5ms"), ("to", "0.0145s"), ("stream", "1")):
        browser.type(f"input[name={name}]", value)
        browser.press("Enter")
    wait_for_column(browser, "Name", ["kernel13", "kernel11"])
    browser.click("[data-report=gpu-trace]")
    wait_for_column(browser, "Start", ["0.011000000 s", "0.013000000 s"])
    link = browser.evaluate("document.querySelector('main td a').hash")
    assert link == "#/timeline?from=10994000&to=11018000"
    browser.click("main td a")
    browser.box("[data-page=timeline] canvas")


def test_a_sliver_is_not_rounded_away(browser, viewer):
    # The shortest kernel has 1 µs of 11,325.
    browser.open(viewer.url + "#/reports?name=gpu&sort=total_ns")
    wait_for_column(browser, "Share", ["<0.1%"])


def test_the_page_says_so_when_kernlane_has_stopped(browser, tmp_path):
    with Viewer(KERNLANE, save_run(tmp_path / "run.nvvp", 1)) as brief:
        browser.open(brief.url + "#/reports")
        browser.rows("main table")
    browser.click("[data-report=api]")
    browser.text("[role=alert]", "kernlane has stopped")
    assert len(browser.take_errors(after_stop=True)) == 1


def test_a_query_is_run_by_keyboard(browser, viewer):
    browser.open(viewer.url + "#/sql")
    browser.box("textarea")
    browser.press("Enter", held=["ctrl"])
    browser.text("#outcome", "20 rows")
    # It is too long for a URL.
    comment = f"/* {'&+% ' * 3000} */"
    browser.type("textarea", f"SELECT name, duration_ns FROM kernels ORDER BY 2 DESC {comment}")
    browser.press("Enter", held=["ctrl"])
    browser.text("#outcome", "150 rows")
    assert browser.rows("main table")[0] == {"name": HOSTILE, "duration_ns": "150.0 µs"}
    browser.click("th button", "duration_ns")
    browser.press("Enter")
    wait_for_column(browser, "duration_ns", ["1.000 µs", "2.000 µs"])
    browser.type(".results input", "kernel9")
    assert browser.text(".table-count", "11") == "11 rows"


def test_a_query_is_cancelled_and_a_wrong_one_explained(browser, viewer):
    browser.open(viewer.url + "#/sql?" + urllib.parse.urlencode({"text": ENDLESS}))
    browser.click("button:enabled", "Cancel")
    browser.text(".results", "cancelled")
    asked = "performance.getEntriesByType('resource').find(one => one.name.includes('sql/cancel'))"
    cancelled = browser.wait(f"{asked}?.name").rpartition("=")[2]
    with pytest.raises(OSError, match="409"):
        viewer.fetch("sql", text="SELECT 1", id=cancelled)
    browser.type("textarea", f"SELECT [{HOSTILE}] FROM kernels")
    browser.click("button", "Run")
    assert f"no such column: {HOSTILE}" in browser.text("[role=alert]")
    assert ["422" in error["text"] for error in browser.take_errors()] == [True]


def test_two_runs_are_compared_either_way(browser, viewer):
    def first_change():
        row = browser.rows("[data-table=gpu]")[0]
        return [row[heading] for heading in ("Name", "Before", "After", "Change %")]

    browser.open(viewer.url + "#/diff")
    assert first_change() == [HOSTILE, "300.0 µs", "150.0 µs", "-50.0%"]
    browser.open(viewer.url + "#/diff?before=1&after=0")
    assert first_change() == [HOSTILE, "150.0 µs", "300.0 µs", "+100.0%"]
    browser.evaluate("document.querySelector('select').focus()")
    browser.press("ArrowDown")
    browser.text(".empty", "at least one run on each side")


def test_the_counter_directory(browser, corpus):
    capture = corpus / "armnn/20.08-backend-counters.bin"
    directory = json.loads(capture.with_suffix(".expected.json").read_text())["directory"]
    with Viewer(KERNLANE, capture) as viewer:
        browser.open(viewer.url + "#/reports")
        assert browser.text("h1") == "layers"
        browser.click("[data-tab=counters]")
        shown = browser.rows("[data-section=counters] table")
        assert sorted(
            (row["Category"], row["Name"], row["Description"]) for row in shown
        ) == sorted(
            (category["name"], counter["name"], counter["description"])
            for category in directory["categories"]
            for counter in category["counters"]
        )


def test_keys_change_the_page_and_the_theme(browser, viewer):
    def is_dark():
        colour = browser.evaluate("getComputedStyle(document.body).backgroundColor")
        return int(colour.removeprefix("rgb(").split(",")[0]) < 128

    browser.prefer("dark")
    browser.open(viewer.url + "#/reports?name=gpu-trace")
    browser.rows("main table")
    assert is_dark()
    browser.press("t")
    assert not is_dark()
    tabs = browser.texts("header nav a:not([hidden])")
    browser.press(str(tabs.index("Diff") + 1))
    browser.text("h1", "Diff")
    browser.press(str(tabs.index("Reports") + 1))
    browser.text("h1", "gpu-trace")
    browser.press("?")
    browser.text("dialog[open]", "Run the query")
    browser.press("Escape")
    browser.wait("!document.querySelector('dialog')")
    browser.open(viewer.url + "#/sql")
    assert not is_dark()


def test_the_page_follows_a_recording(browser, tmp_path, nvtx_program):
    with recording(tmp_path, nvtx_program, "when-told", 500) as process:
        assert process.stdout.readline() == "ready\n"
        with Viewer(KERNLANE, tmp_path / "trace.klt") as viewer:
            browser.open(viewer.url + "#/reports?name=ranges")
            browser.text(".trace-size", " 1 event")
            browser.box("#liveness")
            print(file=process.stdin, flush=True)
            browser.text(".trace-size", " 501 events")
            browser.wait("document.querySelector('#liveness').hidden")
            browser.click("#newer")
            shown = {row["Name"]: row["Calls"] for row in browser.rows("main table")}
            assert shown == {"first": "1", "work": "500"}
