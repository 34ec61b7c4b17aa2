"""What the tests of Arm NN's server share."""

import contextlib
import fcntl
import os
import socket
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

from armnn_client import ADDRESS
from support import ENVIRONMENT, KERNLANE, report


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def is_socket_free():
    with socket.socket(socket.AF_UNIX) as probe:
        try:
            probe.bind(ADDRESS)
        except OSError:
            return False
    return True


@contextlib.contextmanager
def turn_at_socket():
    """The socket is the whole host's, so test runs in other checkouts must take turns."""
    folder = os.open(tempfile.gettempdir(), os.O_RDONLY)
    try:
        fcntl.flock(folder, fcntl.LOCK_EX)
        yield
    finally:
        os.close(folder)


def mock(code):
    """The command of a process that runs `code` with all of armnn_client."""
    source = Path(__file__).with_name("armnn_client.py").read_text()
    return [sys.executable, "-u", "-c", f"{source}\n{code}"]


def inference_count(trace, *options):
    return sum(row["calls"] for row in report("inferences", trace, *options))


class Listener:
    def __init__(self, process, trace):
        self.process, self.trace = process, trace
        self.said = ""

    def wait_for(self, text):
        while line := self.process.stderr.readline():
            self.said += line
            if text in line:
                return
        raise AssertionError(f"never said {text!r}: {self.said}")

    def finish(self, signal=None, status=0):
        """Returns all that it said. Its pipes must end with it."""
        if signal:
            self.process.send_signal(signal)
        self.said += self.process.stderr.read()
        assert (self.process.stdout.read(), self.process.wait()) == ("", status), self.said
        assert is_socket_free()
        return self.said


@contextlib.contextmanager
def listening(folder, *options, **more):
    trace = folder / "trace.klt"
    with subprocess.Popen(
        [KERNLANE, "listen", "-f", "-o", trace, *map(str, options)],
        env=ENVIRONMENT,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        **more,
    ) as process:
        watchdog = threading.Timer(100, process.kill)
        watchdog.start()
        try:
            listener = Listener(process, trace)
            listener.wait_for("Listening")
            yield listener
        finally:
            watchdog.cancel()
            process.kill()
