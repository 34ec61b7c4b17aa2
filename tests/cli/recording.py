"""What the tests of `kernlane record` share."""

import contextlib
import os
import signal
import subprocess
import threading

from support import ENVIRONMENT, KERNLANE, report, run


def record(folder, *command, options=(), status=0, **more):
    """Returns the trace's path, and what was printed."""
    trace = folder / "trace.klt"
    result = run("record", "-f", "-o", trace, *options, "--", *command, status=status, **more)
    assert "Sanitizer" not in result.stderr
    return trace, result


@contextlib.contextmanager
def recording(folder, *command, options=()):
    """A recording under way, in a process group of its own that is ended afterwards."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    arguments = [KERNLANE, "record", "-o", folder / "trace.klt", *options, "--", *map(str, command)]
    with subprocess.Popen(
        arguments, env=ENVIRONMENT, start_new_session=True, text=True, **pipes
    ) as process:

        def end():
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)

        # A test that waits for a line from a program that has died must fail, and not hang.
        watchdog = threading.Timer(50, end)
        watchdog.start()
        try:
            yield process
        finally:
            watchdog.cancel()
            end()


def counts(name, trace, *options):
    return {row["name"]: row["calls"] for row in report(name, trace, *options)}
