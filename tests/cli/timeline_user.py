"""The timeline page as a person sees and uses it."""

import re

SETTLED = "document.querySelector('.tl[aria-busy=false]') !== null"
UNITS = {"ns": 1, "µs": 10**3, "ms": 10**6, "s": 10**9}


def nanos(text):
    """Reads "1.250 03 ms", or the exact figure of "1.250 µs (1,250 ns)"."""
    number, unit = re.findall(r"([\d.,\u202f]+) (ns|µs|ms|s)\b", text)[-1]
    return round(float(re.sub("[,\u202f]", "", number)) * UNITS[unit])


class TimelineUser:
    def __init__(self, browser, url):
        self.browser = browser
        browser.open(url)
        self.settle()

    def settle(self):
        """Waits until all that was asked for is drawn."""
        self.browser.evaluate("new Promise(requestAnimationFrame)")
        self.browser.wait(SETTLED)

    def press(self, *keys, held=()):
        for key in keys:
            self.browser.press(key, held)
            self.settle()

    def click(self, selector, containing=""):
        self.browser.click(selector, containing)
        self.settle()

    def saved(self):
        """The URL's parameters, once they have caught up with the view."""
        self.settle()
        self.browser.wait("!document.querySelector('.tl').hasAttribute('data-unsaved')")
        return self.browser.state()[1]

    def view(self):
        state = self.saved()
        return int(state["from"]), int(state["to"])

    def point(self, time, track, lane=0, view=None):
        """Where a time lies on screen, in a lane of the track that has this in its name."""
        start, end = view or self.view()
        left, _, width, _ = self.browser.box(".tl-tracks canvas")
        _, top, _, _ = self.browser.box(".tl-label", track)
        return left + width * (time - start) / (end - start), top + 11 + 18 * lane

    def opacity(self, x, y):
        """The most, from 0 to 255, of what is drawn within a pixel of the point."""
        return self.browser.evaluate(f"""(() => {{
          const canvas = document.querySelector(".tl-tracks canvas");
          const box = canvas.getBoundingClientRect();
          const pixels = canvas.getContext("2d").getImageData({x} - box.x - 1, {y} - box.y, 3, 1);
          return Math.max(...pixels.data.filter((_, index) => index % 4 === 3));
        }})()""")

    def tooltip(self, x, y):
        self.browser.mouse("mouseMoved", x, y)
        self.settle()
        return self.browser.texts(".tl-tooltip > *")

    def heading(self):
        return self.browser.text(".tl-panel h2")

    def facts(self):
        names, values = (self.browser.texts(f".tl-panel {tag}") for tag in ("dt", "dd"))
        return dict(zip(names, values, strict=True))

    def selected_time(self):
        facts = self.facts()
        return nanos(facts["Start"]), nanos(facts["Duration"])

    def links(self, section):
        return self.browser.texts(f".tl-panel [data-section={section}] button span")

    def summary(self, table):
        return self.browser.rows(f".tl-panel [data-table={table}]")

    def arrows(self):
        """The start and the tip of each, on screen."""
        left, top, _, _ = self.browser.box(".tl-tracks canvas")
        paths = self.browser.evaluate(
            "[...document.querySelectorAll('.tl-tracks path')].map(path => path.getAttribute('d'))"
        )
        numbers = [[float(one) for one in re.findall(r"-?[\d.]+", path)] for path in paths]
        return [(left + one[0], top + one[1], left + one[6], top + one[7]) for one in numbers]
