"""How `record` treats the program, whatever that records."""

import json
import os
import pty
import re
import signal
import socket
import subprocess
import sys

import pytest
from klt_spec import read_tables
from recording import record, recording
from support import BIN, ENVIRONMENT, KERNLANE, losses, pick, run, summary


def test_input_output_and_status_are_the_programs(tmp_path):
    script = 'cat; echo "$1|$2" >&2; exit 7'
    trace, result = record(
        tmp_path, "sh", "-c", script, "sh", "--force", "--", input=b"in\0put", status=7
    )
    assert result.stdout == "in\0put"
    assert "--force|--\n" in result.stderr
    assert "no activity" in result.stderr
    assert summary(trace)["run"][0]["command"] == f"sh -c '{script}' sh --force --"
    assert losses(trace) == {}
    (first, *_, last) = read_tables(trace)["ClockSnapshot"]
    assert 0 < first["monotonic"] < last["monotonic"]


def test_the_program_inherits_nothing_of_the_launcher(tmp_path):
    def with_odd_signals():
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR2])

    for command in (
        ["grep", "-E", "^Sig(Blk|Ign)", "/proc/self/status"],
        ["ls", "/proc/self/fd"],
        ["grep", "files", "/proc/self/limits"],
    ):
        alone = subprocess.check_output(command, preexec_fn=with_odd_signals, text=True)
        assert record(tmp_path, *command, preexec_fn=with_odd_signals)[1].stdout == alone
    record(tmp_path, "sh", "-c", "exit 3", preexec_fn=with_odd_signals, status=3)


def test_a_missing_driver_is_one_line(tmp_path):
    if "Driver,ok" in run("doctor", "--format", "csv").stdout:
        pytest.skip("this machine has a driver")
    _, result = record(tmp_path, "true", options=["--summary", "never"])
    assert re.fullmatch(r"kernlane: No NVIDIA driver.*\n", result.stderr)


def test_a_program_that_cannot_run_leaves_the_output_alone(tmp_path):
    (tmp_path / "trace.klt").write_text("precious")
    (tmp_path / "text").write_text("not executable")
    for program, status in (
        ("no-such-program", 127),
        (tmp_path / "missing", 127),
        (tmp_path / "text", 126),
        (tmp_path, 126),
    ):
        trace, result = record(tmp_path, program, status=status)
        assert (result.stderr.count("\n"), trace.read_text()) == (1, "precious")
    (tmp_path / "text").write_text("#!/no/such/shell\n")
    (tmp_path / "text").chmod(0o755)
    trace, result = record(tmp_path, tmp_path / "text", status=127)
    assert (trace.exists(), "interpreter" in result.stderr) == (False, True)


def test_a_failed_start_leaves_no_raw_file(tmp_path):
    for output in ("no/folder.klt", "raw"):
        run("record", "-f", "--save-raw", "raw", "-o", output, "true", status=1, cwd=tmp_path)
        assert not list(tmp_path.iterdir())


def test_waiting_for_a_named_pipe_can_be_ended(tmp_path):
    os.mkfifo(tmp_path / "trace.klt")
    with recording(tmp_path, "true") as process:
        with pytest.raises(subprocess.TimeoutExpired):
            process.wait(1)
        process.terminate()
        assert process.wait(20) == -signal.SIGTERM


def test_output_ends_when_the_program_closes_it(tmp_path):
    with recording(tmp_path, "sh", "-c", "exec >&-; sleep 60") as process:
        assert (process.stdout.read(), process.poll()) == ("", None)


def test_an_interrupted_program_interrupts_the_shell_too(tmp_path):
    trace, _ = record(tmp_path, "sh", "-c", "kill -INT $$", status=-signal.SIGINT)
    assert set(losses(trace)) == {"killed_programs"}


def test_an_unwritable_output_is_refused_before_the_program_starts(tmp_path):
    (tmp_path / "taken.klt").touch()
    for output in (tmp_path / "no/folder.klt", tmp_path / "taken.klt", tmp_path, "/dev/full"):
        result = run("record", "-o", output, "--", "echo", "ran", status=1)
        assert (result.stdout, result.stderr.count("\n")) == ("", 1)


def test_output_names(tmp_path):
    for _ in range(2):
        run("record", "true", cwd=tmp_path)
    pid = run(
        "record",
        "-o",
        "%h.%q{RANK}.%p.%%.klt",
        "sh",
        "-c",
        "echo $$",
        cwd=tmp_path,
        env={"RANK": "3"},
    ).stdout.strip()
    assert {path.name for path in tmp_path.iterdir()} == {
        "kernlane-1.klt",
        "kernlane-2.klt",
        f"{socket.gethostname()}.3.{pid}.%.klt",
    }
    info = json.loads(run("info", tmp_path, "--format", "json").stdout)
    assert pick(info["processes"], "host") == [(socket.gethostname(),)] * 3


@pytest.mark.parametrize(
    "arguments",
    [
        [],
        ["--"],
        ["--bogus", "true"],
        ["-o", "%q{UNSET_NAME}", "true"],
        ["-o", "%z", "true"],
        ["--trace", "kernals", "true"],
        ["--delay", "3", "true"],
    ],
)
def test_wrong_usage(arguments, tmp_path):
    assert run("record", *arguments, status=2, cwd=tmp_path).stderr.count("\n") == 1
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["INT", "TERM", "HUP", "USR1"])
def test_signals_reach_the_program_whose_status_is_passed_on(tmp_path, name):
    script = f"trap 'exit 42' {name}; echo ready; while :; do sleep 0.05; done"
    with recording(tmp_path, "sh", "-c", script) as process:
        process.stdout.readline()
        process.send_signal(getattr(signal, f"SIG{name}"))
        assert process.wait(60) == 42
    assert losses(tmp_path / "trace.klt") == {}


def test_ctrl_c_on_a_terminal_arrives_once(tmp_path):
    script = (
        "import signal, sys\n"
        "signal.pthread_sigmask(signal.SIG_BLOCK, [2]); print('ready', flush=True)\n"
        "signal.sigwait([2]); sys.exit(41 if signal.sigtimedwait([2], 0.5) is None else 1)"
    )
    pid, terminal = pty.fork()
    if pid == 0:
        command = [
            KERNLANE,
            "record",
            "-o",
            tmp_path / "t.klt",
            "--summary",
            "never",
            "--",
            sys.executable,
            "-c",
            script,
        ]
        os.execve(KERNLANE, command, ENVIRONMENT)
    shown = b""
    while b"ready" not in shown:
        shown += os.read(terminal, 1000)
    os.write(terminal, b"\x03")
    assert os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) == 41
    os.close(terminal)


@pytest.mark.plain_host
def test_the_library_needs_only_libc_and_exports_only_entry_points():
    library = BIN.parent / "lib/kernlane/libkernlane-inject.so"
    assert re.findall(
        r"NEEDED +(\S+)", subprocess.check_output(["objdump", "-p", library], text=True)
    ) == ["libc.so.6"]
    exported = subprocess.check_output(
        ["nm", "-D", "--defined-only", "-j", library], text=True
    ).split()
    entries = [
        "InitializeInjection",
        "InitializeInjectionNvtx2",
        "InitializeInjectionNvtxExtension",
    ]
    assert sorted(exported) == [*entries, "acc_register_library", "ompt_start_tool"]
