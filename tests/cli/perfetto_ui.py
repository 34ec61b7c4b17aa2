"""The real Perfetto UI in headless Chromium, driven through the DevTools pipe."""

import functools
import http.server
import json
import threading
import time

from browser import PATIENCE, DevTools

LOADED = """(() => {
  if (!window.globals || window.isOld) return false;
  const engine = globals.state.engine;
  if (engine?.failed) throw new Error(engine.failed);
  return Boolean(engine?.ready && globals.engines.size && Object.keys(globals.state.tracks).length);
})()"""
# Numbers come as BigInt, which the protocol cannot return.
QUERY = """(async sql => {
  const result = await [...globals.engines.values()][0].query(sql);
  const rows = [];
  for (const row = result.iter({}); row.valid(); row.next()) {
    rows.push(result.columns().map(name => row.get(name))
                    .map(value => typeof value === "bigint" ? Number(value) : value));
  }
  return rows;
})"""


class Handler(http.server.SimpleHTTPRequestHandler):
    """Serves the UI and one trace. As the browser's proxy, it refuses every other address."""

    def do_GET(self):
        if not self.path.startswith(self.server.origin + "/"):
            return self.send_error(403)
        self.path = self.path.removeprefix(self.server.origin)
        if self.path not in ("/localtrace", "/vizviewer_info", "/file_info"):
            return super().do_GET()
        body = self.server.trace.read_bytes() if self.path == "/localtrace" else b"{}"
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Cache-Control", "no-store")
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


class PerfettoUi(DevTools):
    def __init__(self, chromium, site, folder):
        handler = functools.partial(Handler, directory=site)
        self.server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler)
        self.server.origin = f"http://127.0.0.1:{self.server.server_port}"
        threading.Thread(target=self.server.serve_forever, daemon=True).start()
        proxy = f"--proxy-server={self.server.origin}"
        super().__init__(chromium, folder, proxy, "--proxy-bypass-list=<-loopback>")

    def __exit__(self, *failure):
        super().__exit__(*failure)
        self.server.shutdown()
        self.server.server_close()

    def load(self, trace):
        self.server.trace = trace
        if not self.session:
            self.attach()
        self.evaluate("window.isOld = true")
        self.send("Page.navigate", url=self.server.origin + "/")
        deadline = time.monotonic() + PATIENCE
        while not self.evaluate(LOADED):
            assert time.monotonic() < deadline, "Perfetto did not load the trace"
            time.sleep(0.1)

    def query(self, sql):
        return [tuple(row) for row in self.evaluate(f"{QUERY}({json.dumps(sql)})")]

    def import_errors(self):
        """Also those that Perfetto rates as mere information, as it does a dropped track event."""
        return self.query(
            "SELECT name, value FROM stats WHERE value > 0 AND (severity IN ('error', 'data_loss')"
            " OR name GLOB 'track_event_*' OR name GLOB 'flow_*' OR name GLOB '*_error*')"
        )
