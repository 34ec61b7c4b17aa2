"""Times the viewer beside plain decoding, a small trace and Perfetto. Exits with 1 on a miss."""

import http.client
import os
import statistics
import sys
import tempfile
import time
import urllib.parse
from argparse import Namespace
from pathlib import Path

import perfetto_ui
from against_nvprof import convert, grow
from browser import Browser, Viewer
from kineto_reading import MEGABYTES, make_inputs, show
from timing import measure, start

PROFILE = "v18_streams_16k_kernels"
SMALL_EVENTS = 200_000
# What the page asks for on a screen 1,600 pixels wide.
BUCKETS = 2680
PLACES = 9
# The browser is still closing the last page, or starting, when it says that it is done.
SETTLING_SECONDS = 1
# It resolves in the frame that draws all tracks on screen, so polling adds nothing to the time.
DRAWN = """new Promise(resolve => {
  const check = () => document.querySelector(".tl[aria-busy=false]") && resolve(true);
  new MutationObserver(check).observe(document, {subtree: true, attributeFilter: ["aria-busy"]});
  check();
})"""


def first_picture(browser: Browser, kernlane: Path, trace: Path) -> float:
    """From the start of the process, with the browser already running."""
    browser.open("data:text/html,")
    time.sleep(SETTLING_SECONDS)
    started = time.perf_counter()
    with Viewer(kernlane, trace) as viewer:
        browser.send("Page.navigate", url=viewer.url)
        browser.evaluate(DRAWN)
        return time.perf_counter() - started


def costs_at(viewer: Viewer, zoom: int) -> tuple[float, int]:
    """The slowest and the largest reply for all tracks, at places all over the trace."""
    outline = viewer.get("timeline/outline")
    groups = outline["groups"]
    counts = {
        "groups": len(groups),
        "lanes": sum(track["lanes"] for group in groups for track in group["tracks"]),
        "counters": sum(len(group["counters"]) for group in groups),
    }
    rows = {name: ",".join(map(str, range(count))) for name, count in counts.items()}
    width = outline["to"] >> zoom
    slowest, largest = 0.0, 0
    # One connection, as a browser has, so that connecting does not hide the query's cost.
    connection = http.client.HTTPConnection("127.0.0.1", viewer.port)
    route = urllib.parse.urlsplit(viewer.url).path + "api/timeline/viewport"
    for middle in busy_times(viewer, outline):
        first = max(0, min(middle - width // 2, outline["to"] - width))
        query = urllib.parse.urlencode(
            {"from": first, "to": first + width, "buckets": BUCKETS, **rows}
        )
        seconds = []
        for _ in range(5):
            started = time.perf_counter()
            connection.request("GET", f"{route}?{query}")
            reply = connection.getresponse()
            largest = max(largest, len(reply.read()))
            seconds.append(time.perf_counter() - started)
            if reply.status != http.client.OK:
                sys.exit(f"the viewer refused a viewport with status {reply.status}")
        # The quickest, or one stall of the machine in a thousand requests would be the result.
        slowest = max(slowest, min(seconds))
    connection.close()
    return slowest, largest


def busy_times(viewer: Viewer, outline: dict[str, int]) -> list[int]:
    """Where kernels run, since an empty view is cheap."""
    times = [outline["to"] * place // PLACES for place in range(PLACES)]
    ask = {"search": "kernel:", "pick": "next"}
    return [viewer.get("timeline/search", time=one, **ask)["hit"]["from"] for one in times]


def compare_viewports(small: Viewer, large: Viewer) -> list[bool]:
    """Each zoom is half the last, down to a few nanoseconds. The two traces take turns."""
    costs = [(costs_at(small, zoom), costs_at(large, zoom)) for zoom in range(36)]
    met = []
    for index, title, scale, unit in (
        (0, "Slowest viewport at any zoom", 1e3, "ms"),
        (1, "Largest reply at any zoom", 1e-3, "kB"),
    ):
        few, many = (scale * max(pair[side][index] for pair in costs) for side in (0, 1))
        peer, ours = f"{SMALL_EVENTS:,} events: {few:.1f} {unit}", f"{many:.1f} {unit}"
        met.append(show(title, peer, ours, f"{many / few:.2f}x", "2x", many <= 2 * few))
    return met


def check_heap(browser: Browser, viewer: Viewer) -> bool:
    """Zooms all the way in and out, with the slowest kernel selected and garbage not collected."""
    browser.open(viewer.url)
    browser.evaluate(DRAWN)
    browser.press("k")
    peak = 0
    for turn in [-400] * 20 + [400] * 20:
        browser.wheel(900, 200, turn)
        browser.evaluate(DRAWN)
        peak = max(peak, browser.send("Runtime.getHeapUsage")["totalSize"])
    return show("The page's heap", "", f"{peak / 1e6:.0f} MB", "", "300 MB", peak < 300e6)


def compare_with_decoding(options: Namespace, browser: Browser, trace: Path) -> bool:
    decoding, pictures = [], []
    for _ in range(3 * options.rounds):
        decoded = measure([options.kernlane.with_name("decode-all"), trace])
        decoding.append(decoded.seconds)
        pictures.append(first_picture(browser, options.kernlane, trace))
    peer, ours = statistics.median(decoding), statistics.median(pictures)
    return show(
        f"First picture, {int(decoded.output) / 1e6:.1f} M events",
        f"Decoding all columns: {peer:.2f} s",
        f"{ours:.2f} s",
        f"{ours / peer:.1f}x as long",
        "3x",
        ours <= 3 * peer,
    )


def time_perfetto(trace: Path) -> float:
    """Until it has its list of tracks, which is before it draws them."""
    site = os.environ["PERFETTO_UI"]
    perfetto_ui.PATIENCE = 900
    with (
        tempfile.TemporaryDirectory() as folder,
        perfetto_ui.PerfettoUi("chromium", site, folder) as ui,
    ):
        ui.attach()
        time.sleep(SETTLING_SECONDS)
        started = time.perf_counter()
        ui.load(trace)
        return time.perf_counter() - started


def compare_with_perfetto(options: Namespace, browser: Browser) -> bool:
    trace, _ = make_inputs(options.shared, options.inputs, options.megabytes)
    theirs, pictures = [], []
    for _ in range(options.rounds):
        pictures += [first_picture(browser, options.kernlane, trace) for _ in range(3)]
        theirs.append(time_perfetto(trace))
    peer, ours = statistics.median(theirs), statistics.median(pictures)
    return show(
        f"First picture, {trace.stat().st_size / 1e6:.0f} MB from PyTorch",
        f"Perfetto UI: {peer:.1f} s",
        f"{ours:.2f} s",
        f"{peer / ours:.1f}x sooner",
        "10x",
        peer >= 10 * ours,
    )


def main() -> int:
    options = start(__doc__, rounds=3, events=20_000_000, megabytes=MEGABYTES)
    small, large = (
        convert(
            options.kernlane, grow(options.shared, PROFILE, events, options.inputs), options.inputs
        )
        for events in (SMALL_EVENTS, options.events)
    )
    print("| Case | Peer | kernlane | Ratio | Target |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder, Browser("chromium", folder) as browser:
        met = [compare_with_decoding(options, browser, large)]
        with Viewer(options.kernlane, small) as few, Viewer(options.kernlane, large) as many:
            met += [*compare_viewports(few, many), check_heap(browser, many)]
        met.append(compare_with_perfetto(options, browser))
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
