"""What a user sees of work that is slow, is interrupted, or runs out of memory."""

import contextlib
import os
import pty
import re
import resource
import signal
import subprocess
import time

import kineto
import pytest
from support import ENVIRONMENT, KERNLANE, run

WIPE = "\r\x1b[K"


@pytest.fixture(scope="module")
def text():
    return kineto.text_of([kineto.kernel("work", kineto.LATE + 10 * n, 5) for n in range(50_000)])


def read_to_end(terminal):
    shown = b""
    with contextlib.suppress(OSError):
        while chunk := os.read(terminal, 4096):
            shown += chunk
    os.close(terminal)
    return shown.decode()


def report_late_input(folder, text, errors, **env):
    """The input arrives after the time in which kernlane shows no progress."""
    pipe = folder / "slow.json"
    os.mkfifo(pipe)
    command = [KERNLANE, "report", "gpu", pipe, "--format", "csv"]
    process = subprocess.Popen(command, stdout=errors, stderr=errors, env={**ENVIRONMENT, **env})
    with open(pipe, "wb") as writer:
        time.sleep(0.7)
        writer.write(text)
    return process


def shown_on_terminal(folder, text, **env):
    ours, theirs = pty.openpty()
    with report_late_input(folder, text, theirs, **env):
        os.close(theirs)
        return read_to_end(ours)


def test_progress_is_shown_on_a_terminal_and_wiped_before_the_result(tmp_path, text):
    progress, result = shown_on_terminal(tmp_path, text).rsplit(WIPE, 1)
    assert re.search(r"kernlane: copied [\d.]+ \w*B of .*slow.json", progress)
    assert "\n" not in progress
    assert result.startswith("kind,name")
    assert "work,50000," in result


def test_no_progress_on_a_dumb_terminal(tmp_path, text):
    assert shown_on_terminal(tmp_path, text, TERM="dumb").startswith("kind,name")


def test_no_progress_in_a_log(tmp_path, text):
    with open(tmp_path / "log", "w") as log:
        assert report_late_input(tmp_path, text, log).wait() == 0
    assert (tmp_path / "log").read_text().startswith("kind,name")


def test_ctrl_c_leaves_no_file(tmp_path, text):
    command = [KERNLANE, "convert", "/dev/stdin", "-o", tmp_path / "x.klt"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, env={"TMPDIR": str(tmp_path)}) as process:
        # More than a pipe holds, so kernlane is at work when this returns.
        process.stdin.write(text)
        process.send_signal(signal.SIGINT)
        assert process.wait() == -signal.SIGINT
    assert not list(tmp_path.iterdir())


@pytest.mark.plain_host
@pytest.mark.parametrize("command", [["summary"], ["diagnose"], ["convert", "-o", "out.klt"]])
def test_too_little_memory_ends_in_a_message(tmp_path, text, command):
    (tmp_path / "run.json").write_bytes(text)
    refusals = 0
    for mebibytes in range(4, 200, 4):
        limit = (mebibytes << 20,) * 2
        result = run(
            *command,
            "run.json",
            cwd=tmp_path,
            status=None,
            preexec_fn=lambda limit=limit: resource.setrlimit(resource.RLIMIT_DATA, limit),
        )
        if result.returncode == 0:
            break
        assert (result.returncode, result.stdout) == (1, ""), (mebibytes, result.stderr)
        assert re.fullmatch(r"kernlane: out of memory[^\n]*\n", result.stderr), mebibytes
        assert [file.name for file in tmp_path.iterdir()] == ["run.json"]
        refusals += 1
    assert refusals > 0
    assert result.returncode == 0
