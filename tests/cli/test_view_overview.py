"""The overview, kernel and network pages and the HTML report, used in Chromium."""

import itertools
import json
from collections import Counter

import kineto
import pytest
import workloads
from armnn_stream import RETENTION, Stream
from browser import Viewer
from metric_support import add_metric, capability, shape
from simulator_traces import write_trace
from support import KERNLANE, LAUNCH, open_read_only, run
from test_html import HOSTILE

pytestmark = pytest.mark.plain_host


@pytest.fixture(autouse=True)
def no_console_errors(browser):
    yield
    assert browser.take_errors() == []


def assert_timeline_frames(browser, start, end):
    """All of this time is shown, and little more."""
    browser.wait("location.hash.startsWith('#/timeline')")
    state = browser.state()[1]
    margin = (end - start) / 4
    assert start - margin <= float(state["from"]) <= start
    assert end <= float(state["to"]) <= end + margin


def figures(browser, selector):
    browser.box(f"{selector} dd")
    return dict(zip(browser.texts(f"{selector} dt"), browser.texts(f"{selector} dd"), strict=True))


def test_a_finding_and_a_step_lead_to_their_places(browser, tmp_path):
    # Each step launches one kernel. Before the fourth, the host is silent for 30 ms.
    starts = [0, 1000, 2000, 33_000, 34_000, 35_000]
    events = []
    for step, start in enumerate(starts, 1):
        events += [
            kineto.span("user_annotation", f"ProfilerStep#{step}", start, 1000),
            kineto.launch(start + 10, 10, step),
            kineto.kernel("gemm", start + 30, 900, step),
            kineto.launch(start + 25, 910, 100 + step, "cudaDeviceSynchronize"),
        ]
    with Viewer(KERNLANE, kineto.save(tmp_path, events)) as viewer:
        browser.open(viewer.url + "#/overview")
        assert figures(browser, ".run")["Span"] == "36.00 ms"
        assert figures(browser, ".run")["GPU busy"] == "15.0%"
        assert browser.texts("#breakdown title")[0].startswith("Compute: 5.400 ms")
        browser.click(".finding:first-of-type[data-kind=host-stalls] a")
        assert_timeline_frames(browser, 3e6, 33e6)

        browser.open(viewer.url + "#/overview")
        browser.box("#findings")
        browser.click("#steps a", "Step 5 ")
        assert_timeline_frames(browser, 34e6, 35e6)


def test_the_overview_names_a_planted_flaw_of_a_job(browser, tmp_path):
    machine = workloads.exposed_communication(1)
    machine.run()
    with Viewer(KERNLANE, write_trace(machine, "kineto", tmp_path)) as viewer:
        browser.open(viewer.url + "#/overview")
        browser.box(".finding:first-of-type[data-kind=exposed-communication]")
        exposed = [tip for tip in browser.texts("#breakdown title") if "communication" in tip]
        assert len(exposed) == len(machine.ranks)


def test_a_kernels_page_has_its_times_occupancy_and_roofline(browser, profile):
    # 10 SMs of 64 lanes at 1 GHz do 1,280 Gflop/s, and the memory 100 GB/s.
    profile.device(0, **capability(7, 0, 10), coreClockRate=10**6, globalMemoryBandwidth=10**8)
    for number, length in enumerate([1000, 1000, 5000, 1000], 1):
        profile.kernel("plain", 10_000 * number, 10_000 * number + length, number, **shape())
    profile.kernel("measured", 0, 1000, 9, **shape())
    counts = {"flop_count_sp": 64_000, "dram_read_bytes": 80_000, "dram_write_bytes": 0}
    for metric, value in counts.items():
        add_metric(profile, metric, value, correlationId=9)

    with Viewer(KERNLANE, profile.save()) as viewer:
        browser.open(viewer.url + "#/overview")
        browser.box("#findings")
        browser.click("#gpu a", "plain")
        browser.text(".kernel-main h1", "plain")
        times = figures(browser, ".run")
        assert [times[name] for name in ("Calls", "Total", "Median", "Slowest")] == [
            "4",
            "8.000 µs",
            "1.000 µs",
            "5.000 µs",
        ]
        # An SM holds 32 blocks, here of one warp each, and 64 warps.
        assert browser.rows("#occupancy table")[0]["Occupancy"] == "50.0%"
        assert browser.texts("#metrics") == []

        browser.click(".kernel-page nav a", "plain")
        browser.press("ArrowDown")
        assert browser.text("#roofline title") == (
            "measured: 64 Gflop/s at 0.8 flops a byte, 80.0% of the memory roof"
        )
        assert figures(browser, "#roofline")["Bound by"] == "memory"
        assert "64,000" in [row["Avg"] for row in browser.rows("#metrics table")]

        browser.type(".kernel-page input", "PLA")
        assert browser.texts(".kernel-page nav a span:first-child") == ["plain"]
        browser.click(".kernel-page nav a")
        browser.text(".kernel-main h1", "plain")
        browser.click("#histogram a", "1 call from")
        assert_timeline_frames(browser, 30_000, 35_000)
        assert "5.000 µs" in browser.text(".tl", "plain")
        assert "select" in browser.state()[1]

        browser.open(viewer.url + "#/kernel?name=absent")
        browser.text(".kernel-main", "no kernel, copy or layer of this name")


def test_a_cards_rows_are_sorted_by_value_and_filtered(browser, profile):
    def column(card, heading):
        return [row[heading] for row in browser.rows(f"{card} table")]

    # As texts, their times would come in another order.
    for number, (name, length) in enumerate([("k10", 900), ("k9", 2_000_000), ("k1", 30_000)], 1):
        profile.kernel(name, number * 10**7, number * 10**7 + length, number, **shape())
    counts = itertools.product(("sp", "dp", "hp"), ("", "_add", "_mul", "_fma"))
    metrics = [f"flop_count_{size}{kind}" for size, kind in counts]
    for metric in [*metrics, "ipc", "inst_executed", "dram_read_bytes", "dram_write_bytes"]:
        add_metric(profile, metric, 5, correlationId=2)
    with Viewer(KERNLANE, profile.save()) as viewer:
        browser.open(viewer.url + "#/overview")
        browser.box("#findings")
        browser.click("#gpu th button", "Name")
        assert column("#gpu", "Name") == ["k1", "k9", "k10"]
        browser.click("#gpu th button", "Total")
        assert column("#gpu", "Name") == ["k9", "k1", "k10"]
        browser.press("Enter")
        assert column("#gpu", "Name") == ["k10", "k1", "k9"]

        browser.open(viewer.url + "#/kernel")
        browser.type("#metrics input", "FLOP_COUNT_DP_")
        assert len(browser.texts("#metrics tbody tr:not([hidden])")) == 3


def test_the_hottest_source_line_comes_first(browser, corpus):
    path = corpus / "nvprof/v11_metrics_source_titanv.nvvp"
    line, samples = (
        open_read_only(path)
        .execute("""
        SELECT lineNumber, sum(samples) FROM CUPTI_ACTIVITY_KIND_PC_SAMPLING
        JOIN CUPTI_ACTIVITY_KIND_SOURCE_LOCATOR ON id = sourceLocatorId
        GROUP BY functionId, fileName, lineNumber ORDER BY 2 DESC""")
        .fetchone()
    )
    with Viewer(KERNLANE, path) as viewer:
        browser.open(viewer.url + "#/kernel")
        hottest = browser.rows("#source table")[0]
        assert hottest["Line"].endswith(f":{line}")
        assert hottest["Samples"] == f"{samples:,}"


def test_a_network_is_drawn_from_top_to_bottom(browser, corpus):
    truth = json.loads((corpus / "armnn/20.08-two-networks.truth.json").read_text())
    expected = json.loads((corpus / "armnn/20.08-two-networks.expected.json").read_text())
    with Viewer(KERNLANE, corpus / "armnn/20.08-two-networks.bin") as viewer:
        browser.open(viewer.url + "#/network")
        browser.box(".layer")
        graphs = browser.evaluate("""[...document.querySelectorAll(".graph")].map(graph => ({
          edges: graph.querySelectorAll(".edge").length,
          layers: Object.fromEntries([...graph.querySelectorAll(".layer")].map(layer => [
            layer.querySelector("text").textContent,
            {top: layer.getBBox().y,
             heat: +layer.querySelector(".heat").getAttribute("fill-opacity")},
          ])),
        }))""")
        for network, graph in zip(truth["networks"], graphs, strict=True):
            layers = graph["layers"]
            assert len(layers) == len(network["layers"])
            assert graph["edges"] == len(network["connections"])
            for producer, consumer in filter(all, network["connections"]):
                assert layers[producer]["top"] < layers[consumer]["top"]
        totals = Counter()
        for inference in expected["inferences"]:
            if inference["network"] == truth["networks"][0]["guid"]:
                totals.update({one["layer"]: one["duration_ns"] for one in inference["executions"]})
        for name, layer in graphs[0]["layers"].items():
            assert layer["heat"] == pytest.approx(totals[name] / max(totals.values()), abs=0.006)

        browser.click(".graph a", "conv1")
        browser.text(".kernel-main h1", "conv1")
        runs = sum(one["net"] == "cnn" for one in truth["runs"])
        assert figures(browser, ".run")["Calls"] == str(runs)


def test_no_layers_overlap_in_a_network_with_branches_and_a_cycle(browser, tmp_path):
    stream = Stream()
    network = stream.entity("network")
    layers = [stream.entity("layer", name=f"{number}{HOSTILE}") for number in range(16)]
    for layer in layers:
        stream.link(RETENTION, network, layer, "child")
    branches = [
        [0, 1, 8],
        [0, 2, 3, 8],
        [0, 4, 5, 6, 8],
        [0, 7, 8],
        [0, 8, 9, 10, 11],
        [8, 11],
        [12, 10],
    ]
    for path in [*branches, [11, 13, 14, 15, 13]]:
        for producer, consumer in itertools.pairwise(path):
            stream.link(RETENTION, layers[producer], layers[consumer], "connection")
    with Viewer(KERNLANE, stream.save(tmp_path)) as viewer:
        browser.open(viewer.url + "#/network")
        browser.text(".layer title", HOSTILE)
        boxes = browser.evaluate("""[...document.querySelectorAll(".layer .ground")].map(
          layer => layer.getBoundingClientRect().toJSON())""")
    assert len(boxes) == len(layers)
    for one, other in itertools.combinations(boxes, 2):
        assert any(
            abs(one[at] - other[at]) > one[size] for at, size in (("x", "width"), ("y", "height"))
        )


def test_a_hostile_name_stays_text_in_the_pages_and_the_report(browser, profile, tmp_path):
    profile.device(name=HOSTILE)
    profile.command(HOSTILE)
    for number in (1, 2):
        profile.call(LAUNCH, number * 100, number * 100 + 50, number)
        profile.kernel(HOSTILE, number * 3000, number * 3000 + 2000, number)
    is_harmless = "!window.wasHit && !document.querySelector('.board :is(img, script), [onerror]')"

    with Viewer(KERNLANE, profile.save()) as viewer:
        browser.open(viewer.url + "#/overview")
        browser.box("#findings")
        assert browser.rows("#gpu table")[0]["Name"] == HOSTILE
        assert browser.evaluate(is_harmless)
        browser.click("#gpu td a")
        browser.box("#histogram")
        assert browser.state() == ("kernel", {"name": HOSTILE})
        assert HOSTILE in browser.text(".kernel-main .run")
        assert browser.evaluate(is_harmless)
        assert browser.take_errors() == []

    run("html", profile.path, "-o", tmp_path / "report.html")
    browser.open((tmp_path / "report.html").as_uri())
    assert browser.rows("#gpu table")[0]["Name"] == HOSTILE
    assert browser.evaluate(is_harmless)
    grounds = []
    for scheme in ("dark", "light"):
        browser.prefer(scheme)
        grounds.append(browser.evaluate("getComputedStyle(document.body).backgroundColor"))
    assert grounds[0] != grounds[1]
