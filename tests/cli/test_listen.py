"""`kernlane listen`, and the server's side of Arm NN's protocol, against mock clients."""

import json
import os
import random
import signal
import subprocess
import time

import pytest
from armnn_client import (
    ACKNOWLEDGE,
    ACTIVATE,
    DEACTIVATE,
    MESSAGES,
    REQUEST_DIRECTORY,
    SELECT,
    Client,
    raw_time,
)
from armnn_support import inference_count, listening, mock, wait_until
from klt_spec import read_tables
from support import losses, pick, report, room_for, run

pytestmark = pytest.mark.usefixtures("armnn_socket")


@pytest.mark.parametrize("order", ["<", ">"])
def test_a_client_of_either_byte_order_is_recorded(tmp_path, order):
    with listening(tmp_path, "--clients", 1) as listener:
        with Client(order) as client:
            assert client.shake_hands() == (50_000, [0, 4])
            client.load_network()
            client.infer(3, duration=2_000_000)
            client.sample(4, 3)
        said = listener.finish()
    assert f"Process {os.getpid()} (mock) has connected" in said
    assert "only layer" in said
    (layer,) = report("layers", listener.trace)
    assert pick([layer], "layer", "backend", "calls") == [("only layer", "Mock", 3)]
    # The clocks' rates differ by at most a twentieth of a percent.
    assert layer["total_ns"] == pytest.approx(6_000_000, rel=0.001)
    assert losses(listener.trace) == {}
    info = json.loads(run("info", listener.trace, "--format", "json").stdout)
    assert pick(info["processes"], "process") == [(os.getpid(),)]


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_a_signal_ends_it_and_the_client_runs_on(tmp_path, name):
    with listening(tmp_path) as listener, Client() as client:
        client.start(inferences=2)
        listener.finish(getattr(signal, name))
        client.expect_to_be_quietened()
        client.flood()
    assert inference_count(listener.trace) == 2
    assert losses(listener.trace) == {"unfinished_processes": 1}


def test_a_client_that_has_not_spoken_by_the_end_is_still_answered(tmp_path):
    with listening(tmp_path) as listener, Client() as client:
        listener.finish(signal.SIGTERM)
        client.introduce()
        assert client.commands(3) == [ACKNOWLEDGE, DEACTIVATE, SELECT]
        client.flood()


def test_when_nothing_connects_it_says_how_to_turn_profiling_on(tmp_path):
    result = run("listen", "--duration", "10ms", cwd=tmp_path)
    assert "m_EnableProfiling" in result.stderr
    assert losses(tmp_path / "kernlane-1.klt") == {}


def test_several_clients_at_once(tmp_path):
    code = "client = Client().start({0}); print(); input(); client.infer({0})"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with listening(tmp_path, "--clients", 5) as listener:
        others = {count: subprocess.Popen(mock(code.format(count)), **pipes) for count in (1, 2, 3)}
        for other in others.values():
            other.stdout.readline()
        # Two runtimes of one process, whose GUIDs are the same.
        with Client() as first, Client(">") as second:
            first.start(4)
            second.start(5)
        for other in others.values():
            other.communicate(b"\n")
        listener.finish()
    rows = report("inferences", listener.trace, "--by", "process")
    expected = [(other.pid, 2 * count) for count, other in others.items()]
    assert sorted(pick(rows, "process", "calls")) == sorted(
        [*expected, (os.getpid(), 4), (os.getpid(), 5)]
    )
    assert losses(listener.trace) == {}


@pytest.mark.parametrize(
    ("software", "expected"),
    [
        ("Armnn 19.11", [ACKNOWLEDGE, REQUEST_DIRECTORY, SELECT]),
        ("Armnn 20.02", [ACKNOWLEDGE, REQUEST_DIRECTORY, SELECT]),
        ("Armnn .0..0", [ACKNOWLEDGE, DEACTIVATE, ACTIVATE, REQUEST_DIRECTORY, SELECT]),
    ],
)
def test_old_releases_get_the_commands_that_they_know_once(tmp_path, software, expected):
    with listening(tmp_path) as listener, Client(software=software) as client:
        for _ in range(3):
            client.introduce(has_attributes=False)
            client.send_directory()
        assert client.commands(len(expected)) == expected
        listener.finish(signal.SIGTERM)
        assert client.receive() == (DEACTIVATE if ACTIVATE in expected else SELECT, b"")


@pytest.mark.parametrize(
    ("words", "uids", "note"),
    [
        ("Cycles", [4, 5, 6, 7, 8], None),
        ("6,Heat,Heat", [4, 6, 10], None),
        ("Network loads", [0, 4], None),
        ("Npu", [4, 5, 6, 7, 8, 9, 10], "2 counters of the set Events"),
        ("all", [0, 4, 5, 6, 7, 8, 9, 10], "only 1 can count at once"),
        ("Heat,Cycels", [4, 10], "UID 'Cycels'"),
        ("77", [4], "UID '77'"),
    ],
)
def test_counters_by_name_category_or_uid(tmp_path, words, uids, note):
    options = ["--counters", words, "--period", "20ms", "--clients", 1, "--summary", "never"]
    with listening(tmp_path, *options) as listener:
        with Client() as client:
            assert client.shake_hands() == (20_000, uids)
        notes = listener.finish().splitlines()[2:]
    assert [note in line for line in notes] == ([True] if note else [])


def test_no_counters(tmp_path):
    with listening(tmp_path, "--counters", "none") as listener, Client() as client:
        client.introduce()
        client.send_directory()
        assert client.commands(3) == [ACKNOWLEDGE, ACTIVATE, REQUEST_DIRECTORY]
        listener.finish(signal.SIGTERM)
        client.expect_to_be_quietened()


def test_the_timeline_can_be_left_off(tmp_path):
    with listening(tmp_path, "--clients", 1, "--no-timeline") as listener:
        with Client() as client:
            client.shake_hands(expected=(ACKNOWLEDGE, REQUEST_DIRECTORY))
            client.sample(4, 3)
        listener.finish()
    assert losses(listener.trace) == {}
    assert pick(report("counter-values", listener.trace), "total") == [(3,)]


def test_no_more_counters_than_a_sample_holds(tmp_path):
    with listening(tmp_path, "--counters", "all", "--clients", 1) as listener:
        with Client(counters={"Npu": [("Cycles", 0, 999, 0)]}) as client:
            assert client.shake_hands()[1] == list(range((4096 - 16) // 6))
        assert "of 1000 counter UIDs" in listener.finish()


def test_inferences_that_the_timeline_lacks_are_counted(tmp_path):
    with listening(tmp_path, "--clients", 1) as listener:
        with Client() as client:
            client.start(inferences=3).sample(4, 10)
        assert "missing_inferences" in listener.finish()
    assert losses(listener.trace) == {"missing_inferences": 7}


@pytest.mark.parametrize(
    ("software", "clock"),
    [
        ("Armnn 22.0", raw_time),
        ("Armnn 33.0", time.monotonic_ns),
        ("Armnn 33.0", time.time_ns),
    ],
)
def test_times_are_on_the_traces_clock(tmp_path, software, clock):
    with listening(tmp_path, "--clients", 1) as listener:
        with Client(software=software) as client:
            client.start()
            before, stamp, after = time.time_ns(), clock(), time.time_ns()
            time.sleep(0.05)  # So that the time of arrival would not do.
            client.infer(clock=lambda: stamp)
            client.sample(4, 1, at=stamp)
            client.sample(10, 1, at=stamp)
        listener.finish()
    tables = read_tables(listener.trace)
    rows = tables["TimelineEvent"] + tables["CounterSample"]
    assert [before - 10_000 < row["timestamp"] < after + 10_000 for row in rows] == [True] * 6


def test_unknown_clocks_are_placed_by_arrival(tmp_path):
    with listening(tmp_path, "--clients", 1) as listener:
        before = time.time_ns()
        with Client() as client:
            client.start().infer(duration=777, clock=lambda: 1 << 62)
            client.sample(10, 1, at=(1 << 63) + 5)
        said = listener.finish()
    assert ("not this host's" in said, "a clock of its own" in said) == (True, True)
    tables = read_tables(listener.trace)
    for row in tables["TimelineEvent"] + tables["CounterSample"]:
        assert before < row["timestamp"] < time.time_ns()
    assert pick(report("layers", listener.trace), "total_ns") == [(777,)]


def test_bad_streams_are_counted_and_read_to_their_end(tmp_path):
    with listening(tmp_path, "--clients", 2) as listener:
        with Client() as stranger:
            stranger.socket.sendall(b"this is not Arm NN")
            stranger.flood()
        with Client() as oversized:
            oversized.start(1).socket.sendall(oversized.pack("II", MESSAGES << 16, 1 << 23))
            oversized.expect_to_be_quietened()
            oversized.flood()
        with Client() as cut:
            cut.start(2).socket.sendall(cut.packet(MESSAGES, bytes(40))[:-1])
        listener.finish()
    assert inference_count(listener.trace) == 3
    assert losses(listener.trace) == {
        "foreign_streams": 1,
        "oversized_packets": 1,
        "cut_packets": 1,
    }


@pytest.mark.parametrize(("packets", "overflows"), [(2_000, False), (20_000, True)])
def test_a_stalled_output_never_stalls_the_client(tmp_path, packets, overflows):
    os.mkfifo(tmp_path / "trace.klt")
    with open(os.open(tmp_path / "trace.klt", os.O_RDONLY | os.O_NONBLOCK), "rb") as pipe:
        os.set_blocking(pipe.fileno(), True)
        with listening(tmp_path, "--clients", 1) as listener:
            with Client() as client:
                client.start()
                # More than the pipe takes, even compressed.
                noise = random.Random(1)
                events = [client.event(noise.getrandbits(62), raw_time()) for _ in range(20_000)]
                client.send(MESSAGES, b"".join(events))
                padding = client.label(1, "x" * 4000)
                for _ in range(packets):
                    client.send(MESSAGES, client.event(next(client.guids), raw_time()) + padding)
                with Client() as late:
                    late.shake_hands()
                    listener.process.send_signal(signal.SIGTERM)
            (tmp_path / "copy.klt").write_bytes(pipe.read())
            listener.finish()
    stored = len(read_tables(tmp_path / "copy.klt")["TimelineEvent"]) - len(events)
    dropped = losses(tmp_path / "copy.klt").get("dropped_packets", 0)
    assert dropped > 0 if overflows else dropped == 0
    # The late client's echo may be among the dropped.
    assert packets <= stored + dropped <= packets + overflows


def test_a_full_disk_ends_it_and_the_client_runs_on(tmp_path):
    with listening(tmp_path, preexec_fn=room_for(20_000)) as listener:
        with Client() as client:
            client.start()
            noise = random.Random(1)
            events = [client.event(noise.getrandbits(62), raw_time()) for _ in range(10_000)]
            client.send(MESSAGES, b"".join(events))
            listener.wait_for("trace.klt: cannot write")
            client.infer(1)
        listener.finish(status=1)
    assert losses(listener.trace)["cut_files"] == 1


def test_a_killed_listener_leaves_a_trace_and_a_living_client(tmp_path):
    with listening(tmp_path) as listener, Client() as client:
        client.start(inferences=2)
        wait_until(lambda: inference_count(listener.trace) == 2)
        listener.process.kill()
        client.expect_to_be_quietened()
        listener.finish(status=-signal.SIGKILL)
        client.flood()
    assert inference_count(listener.trace) == 2
    assert "unfinished_processes" in losses(listener.trace)


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can run a client as another user")
@pytest.mark.parametrize("options", [[], ["--any-user"]])
def test_another_users_client_is_recorded_only_when_asked(tmp_path, options):
    refused = "c = Client(); c.introduce(); assert c.commands(3) == [1, 7, 4]; c.flood()"
    code = "os.setuid(65534); " + ("Client().start(2)" if options else refused)
    with listening(tmp_path, *options) as listener:
        subprocess.run(mock(code), check=True)
        said = listener.finish(signal.SIGTERM)
    assert (inference_count(listener.trace), "another user's" in said) == (
        (2, False) if options else (0, True)
    )


def test_a_taken_socket_is_an_error_that_doctor_also_finds(tmp_path):
    assert "Arm NN,ok" in run("doctor", "--format", "csv").stdout
    with listening(tmp_path):
        result = run("listen", "-o", tmp_path / "second.klt", status=1)
        assert "Arm NN,taken" in run("doctor", "--format", "csv").stdout
    assert (result.stderr.count("\n"), "taken" in result.stderr) == (1, True)
    assert not (tmp_path / "second.klt").exists()


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        (["--period", "0"], 2),
        (["--period", "2h"], 2),
        (["--counters", "none,Heat"], 2),
        (["--clients", "0"], 2),
        (["./app"], 2),
        (["-o", "no/folder.klt"], 1),
    ],
)
def test_a_failed_start_is_one_line(tmp_path, arguments, status):
    assert run("listen", *arguments, status=status, cwd=tmp_path).stderr.count("\n") == 1
    assert not list(tmp_path.iterdir())
