"""The viewer's server as a process, and headless Chromium to use it as a person would."""

import base64
import json
import os
import select
import signal
import subprocess
import time
import urllib.parse
import urllib.request

PATIENCE = 120
WIDTH, HEIGHT = 1600, 900
MODIFIERS = {"alt": 1, "ctrl": 2, "meta": 4, "shift": 8}
NEXT_FRAME = "new Promise(done => requestAnimationFrame(() => setTimeout(done)))"
STOPPED_URLS = set()
KEY_CODES = {
    **{"Backspace": 8, "Tab": 9, "Enter": 13, "Escape": 27, "End": 35, "Home": 36},
    **{"ArrowLeft": 37, "ArrowUp": 38, "ArrowRight": 39, "ArrowDown": 40},
}


def wait_until(condition, what="the condition"):
    """Returns the first true value of condition()."""
    deadline = time.monotonic() + PATIENCE / 2
    while not (value := condition()):
        assert time.monotonic() < deadline, f"waited in vain for {what}"
        time.sleep(0.03)
    return value


class Viewer:
    """`with Viewer(program, trace) as viewer`: a running `kernlane view`."""

    def __init__(self, program, *arguments, env=None, flags=("--port", "0", "--no-open")):
        self.process = subprocess.Popen(
            [program, "view", *map(str, arguments), *flags],
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            env=env,
        )
        self.errors = None
        self.url = self.process.stdout.readline().strip()
        assert self.url.startswith("http://"), self.stop()
        self.port = urllib.parse.urlsplit(self.url).port

    def __enter__(self):
        return self

    def __exit__(self, *failure):
        self.stop()
        assert self.process.returncode == -signal.SIGTERM, self.errors

    def stop(self):
        """Returns its standard error."""
        if self.errors is None:
            STOPPED_URLS.add(self.url)
            self.process.terminate()
            self.errors = self.process.communicate(timeout=PATIENCE)[1]
        return self.errors

    def fetch(self, route, **parameters):
        """A route's bytes. Raises urllib.error.HTTPError."""
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        url = f"{self.url}api/{route}?{urllib.parse.urlencode(parameters)}"
        with opener.open(url, timeout=PATIENCE) as reply:
            return reply.read()

    def get(self, route, **parameters):
        return json.loads(self.fetch(route, **parameters))


def records(table):
    """The rows of a table that a route gave, as dictionaries."""
    keys = [field["key"] for field in table["fields"]]
    return [dict(zip(keys, row, strict=True)) for row in table["rows"]]


def is_of_stopped_viewer(error):
    """A page may still be loading when its test ends and takes the server away."""
    return (
        isinstance(error, dict)
        and "net::ERR_" in error.get("text", "")
        and any(url and error.get("url", "").startswith(url) for url in STOPPED_URLS)
    )


class DevTools:
    """Headless Chromium, driven through its pipe."""

    def __init__(self, chromium, folder, *more_flags):
        flags = [
            "--headless",
            "--no-sandbox",
            "--disable-gpu",
            "--disable-background-networking",
            "--remote-debugging-pipe",
            f"--window-size={WIDTH},{HEIGHT}",
            f"--user-data-dir={folder}",
            *more_flags,
        ]
        # Chromium reads commands from descriptor 3 and answers on 4.
        self.browser = subprocess.Popen(
            ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh", chromium, *flags],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
            start_new_session=True,
        )
        self.received = b""
        self.commands = 0
        self.session = {}

    def __enter__(self):
        return self

    def __exit__(self, *failure):
        os.killpg(self.browser.pid, signal.SIGKILL)
        self.browser.communicate()

    def attach(self):
        page = self.send("Target.createTarget", url="about:blank")
        self.session = self.send("Target.attachToTarget", **page, flatten=True)

    def receive(self):
        while b"\0" not in self.received:
            assert select.select([self.browser.stdout], [], [], PATIENCE)[0], "Chromium is silent"
            more = self.browser.stdout.read(1 << 20)
            assert more, "Chromium has ended"
            self.received += more
        message, self.received = self.received.split(b"\0", 1)
        return json.loads(message)

    def notice(self, method, event):
        """Called for each event that comes before a command's answer."""

    def send(self, method, **parameters):
        self.commands += 1
        command = {"id": self.commands, "method": method, "params": parameters, **self.session}
        self.browser.stdin.write(json.dumps(command).encode() + b"\0")
        while (answer := self.receive()).get("id") != self.commands:
            self.notice(answer.get("method"), answer.get("params"))
        assert "error" not in answer, answer
        return answer["result"]

    def evaluate(self, script):
        result = self.send(
            "Runtime.evaluate", expression=script, awaitPromise=True, returnByValue=True
        )
        assert "exceptionDetails" not in result, result["exceptionDetails"]
        return result["result"].get("value")


class Browser(DevTools):
    """One tab, with real input events. It can resolve no name, so it is offline."""

    def __init__(self, chromium, folder):
        offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        super().__init__(chromium, folder, "--no-proxy-server", offline)
        self.errors = []
        self.attach()
        for domain in ("Runtime", "Log", "Page"):
            self.send(f"{domain}.enable")
        self.send("Emulation.setFocusEmulationEnabled", enabled=True)
        self.resize(WIDTH, HEIGHT)

    def notice(self, method, event):
        if method == "Runtime.exceptionThrown":
            self.errors.append(event["exceptionDetails"])
        elif method == "Runtime.consoleAPICalled" and event["type"] in ("error", "assert"):
            self.errors.append(event["args"])
        elif method == "Log.entryAdded" and event["entry"]["level"] == "error":
            self.errors.append(event["entry"])

    def take_errors(self, after_stop=False):
        """The console's errors since open() or the last call. Requests that failed because their
        viewer had been stopped count only with `after_stop`."""
        self.evaluate("0")
        errors, self.errors = self.errors, []
        return [error for error in errors if after_stop or not is_of_stopped_viewer(error)]

    def resize(self, width, height, scale=1):
        size = {"width": width, "height": height, "deviceScaleFactor": scale, "mobile": False}
        self.send("Emulation.setDeviceMetricsOverride", **size)

    def prefer(self, scheme):
        """Sets the system's theme: "light" or "dark"."""
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        self.send("Emulation.setEmulatedMedia", features=features)

    def open(self, url):
        """Loads the URL anew, also if only its hash differs."""
        self.send("Page.navigate", url="about:blank")
        self.take_errors()
        self.send("Page.navigate", url=str(url))
        self.wait("location.href !== 'about:blank' && document.readyState === 'complete'")

    def wait(self, script):
        """Returns the script's first true value."""
        return wait_until(lambda: self.evaluate(script), f"{script}; errors: {self.errors}")

    def texts(self, selector):
        found = f"[...document.querySelectorAll({json.dumps(selector)})]"
        return self.evaluate(f"{found}.map(element => element.textContent)")

    def text(self, selector, containing=""):
        """Waits for an element with this in its text, and returns all its text."""
        return wait_until(
            lambda: [text for text in self.texts(selector) if containing in text],
            f"{containing!r} in {selector}",
        )[0]

    def rows(self, selector):
        """Waits for a table, and returns the texts of its rows by their headings."""
        return self.wait(f"""(() => {{
          const table = document.querySelector({json.dumps(selector)});
          const texts = row => [...row.cells].map(cell => cell.textContent);
          return table && [...table.tBodies[0].rows].map(row => Object.fromEntries(
            texts(row).map((text, column) => [texts(table.rows[0])[column], text])));
        }})()""")

    def box(self, selector, containing=""):
        """Waits for an element to be shown and at rest, and returns its x, y, width and height."""
        return self.wait(f"""(async () => {{
          const element = [...document.querySelectorAll({json.dumps(selector)})].find(
            one => one.textContent.includes({json.dumps(containing)}) && one.getClientRects()[0]);
          element?.scrollIntoView({{block: "nearest", inline: "nearest"}});
          const place = () => {{
            const box = element?.getClientRects()[0];
            return box && [box.x, box.y, box.width, box.height];
          }};
          const before = place();
          await {NEXT_FRAME};
          return String(before) === String(place()) && before;
        }})()""")

    def settle(self):
        """Lets the page act on an input. A link's effect comes a task later than its click, and
        until then the old content is still there to be found."""
        self.evaluate(NEXT_FRAME)

    def mouse(self, kind, x, y, held=(), **more):
        """`kind` is mouseMoved, mousePressed, mouseReleased or mouseWheel."""
        modifiers = sum(MODIFIERS[name] for name in held)
        self.send("Input.dispatchMouseEvent", type=kind, x=x, y=y, modifiers=modifiers, **more)

    def click_at(self, x, y, held=(), count=1):
        self.mouse("mouseMoved", x, y, held)
        for click in range(1, count + 1):
            self.mouse("mousePressed", x, y, held, button="left", buttons=1, clickCount=click)
            self.mouse("mouseReleased", x, y, held, button="left", clickCount=click)
        self.settle()

    def click(self, selector, containing=""):
        x, y, width, height = self.box(selector, containing)
        self.click_at(x + min(width / 2, 20), y + height / 2)

    def drag(self, start, end, held=()):
        self.mouse("mouseMoved", *start, held)
        self.mouse("mousePressed", *start, held, button="left", buttons=1, clickCount=1)
        for point in ([(a + b) / 2 for a, b in zip(start, end, strict=True)], end):
            self.mouse("mouseMoved", *point, held, button="left", buttons=1)
        self.mouse("mouseReleased", *end, held, button="left", clickCount=1)

    def wheel(self, x, y, delta_y, delta_x=0, held=()):
        self.mouse("mouseWheel", x, y, held, deltaX=delta_x, deltaY=delta_y)

    def key(self, kind, key, held=()):
        """`kind` is keyDown or keyUp, and `key` such as "w" or "Enter"."""
        is_letter = len(key) == 1 and key.isalpha()
        text = "\r" if key == "Enter" else key if len(key) == 1 else ""
        self.send(
            "Input.dispatchKeyEvent",
            type=kind,
            key=key,
            code=f"Key{key.upper()}" if is_letter else key,
            text=text if kind == "keyDown" and "ctrl" not in held else "",
            windowsVirtualKeyCode=ord(key.upper()) if is_letter else KEY_CODES.get(key, 0),
            modifiers=sum(MODIFIERS[name] for name in held),
        )

    def press(self, key, held=()):
        self.key("keyDown", key, held)
        self.key("keyUp", key, held)
        self.settle()

    def type(self, selector, text):
        """Replaces a field's text."""
        self.click(selector)
        self.evaluate("document.activeElement.select()")
        self.send("Input.insertText", text=text)
        self.settle()

    def state(self):
        """The page and the parameters in the URL."""
        page, _, query = self.evaluate("location.hash").removeprefix("#/").partition("?")
        return page, dict(urllib.parse.parse_qsl(query))

    def screenshot(self, path):
        path.write_bytes(base64.b64decode(self.send("Page.captureScreenshot")["data"]))
