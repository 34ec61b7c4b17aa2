"""The simulator against cases worked out by hand, and its files against their readers."""

from collections import Counter
from dataclasses import replace

import pytest
import workloads
from simulator import Machine
from simulator_clock import Moment
from simulator_gpu import SMS, TO_DEVICE, TO_HOST, Costs, Kernel, Managed
from simulator_traces import FORMATS, nvprof_critical_path, write_trace
from support import losses, pick, report, summary

ROUND = Costs(
    between_calls=0,
    launch_call=10,
    copy_call=10,
    event_call=2,
    wait_call=2,
    sync_call=4,
    malloc_call=50,
    free_call=70,
    graph_call=5,
    graph_call_per_node=2,
    launch_latency=3,
    queued_gap=1,
    graph_gap=0,
    wake_up=5,
    copy_setup=2,
    staged_tail=20,
    pinned_bytes_per_ns=1000,
    pageable_bytes_per_ns=500,
    fault_service=30,
    fault_bytes=1000,
    migration_bytes_per_ns=100,
    collective_setup=7,
    collective_bytes_per_ns=10,
    collective_blocks=SMS // 10,
    call_jitter=0,
    kernel_jitter=0,
)
FULL, HALF = Kernel("full", 100), Kernel("half", 100, SMS // 2)


def host_of(costs=ROUND):
    return Machine(costs=costs).ranks[0].create_thread()


@pytest.fixture
def host():
    return host_of()


def times(records):
    return [(record.start, record.end) for record in records]


def play(host):
    """The times of the GPU's work, and the end of each call."""
    host.rank.machine.run()
    return times(host.gpu.works), [call.end for call in host.rank.calls]


def test_a_stream_runs_in_order_and_a_synchronisation_waits_for_it(host):
    host.launch(HALF)
    host.launch(HALF)
    host.synchronize()
    host.synchronize()
    assert host.rank.machine.run() == 223
    assert times(host.gpu.works) == [(13, 113), (114, 214)]
    assert times(host.rank.calls) == [(0, 10), (10, 20), (20, 219), (219, 223)]


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        (HALF, HALF, (23, 123)),
        (FULL, HALF, (113, 213)),
        # Half speed for 90 ns, then the other 55 ns of work alone.
        (HALF, FULL, (23, 168)),
    ],
)
def test_kernels_share_the_multiprocessors(host, first, second, expected):
    host.launch(first, host.gpu.create_stream())
    host.launch(second, host.gpu.create_stream())
    assert play(host)[0] == [(13, 113), expected]


@pytest.mark.parametrize(
    ("blocking", "expected"),
    [(True, [(13, 113), (114, 214), (215, 315)]), (False, [(13, 113), (23, 123), (114, 214)])],
)
def test_the_default_stream_orders_only_blocking_streams(host, blocking, expected):
    stream = host.gpu.create_stream(blocking)
    for place in (stream, None, stream):
        host.launch(HALF, place)
    assert play(host)[0] == expected


def test_an_event_stands_for_the_work_before_its_record(host):
    first, second, event = host.gpu.create_stream(), None, host.rank.create_event()
    host.launch(HALF, first)
    host.record(event, first)
    host.launch(replace(HALF, duration=500), first)
    host.wait_event(event, second)
    host.launch(HALF, second)
    host.synchronize_event(event)
    host.synchronize_stream(second)
    assert play(host) == ([(13, 113), (114, 614), (114, 214)], [10, 12, 22, 24, 34, 118, 219])


def test_each_direction_has_one_copy_engine(host):
    for direction in (TO_DEVICE, TO_DEVICE, TO_HOST):
        host.copy(direction, 100_000, host.gpu.create_stream())
    assert play(host) == ([(13, 115), (115, 217), (33, 135)], [10, 20, 30])


@pytest.mark.parametrize(
    ("direction", "size", "pinned", "blocking", "copy_end", "call_end"),
    [
        (TO_DEVICE, 100_000, True, False, 216, 20),
        (TO_DEVICE, 100_000, True, True, 216, 221),
        (TO_DEVICE, 100_000, False, False, 316, 296),
        (TO_DEVICE, 1_000, False, False, 118, 20),
        (TO_DEVICE, 1_000, False, True, 118, 114),
        (TO_HOST, 1_000, False, False, 118, 123),
    ],
)
def test_when_a_copy_returns(host, direction, size, pinned, blocking, copy_end, call_end):
    host.launch(FULL)
    host.copy(direction, size, pinned=pinned, blocking=blocking)
    assert play(host) == ([(13, 113), (114, copy_end)], [10, call_end])


def test_free_waits_for_every_stream_and_malloc_for_none(host):
    host.launch(FULL, host.gpu.create_stream())
    host.malloc()
    host.free()
    assert play(host)[1] == [10, 60, 188]


def test_a_full_queue_holds_the_launch():
    host = host_of(replace(ROUND, queue_depth=2))
    for _ in range(4):
        host.launch(FULL)
    assert play(host)[1] == [10, 20, 113, 214]


def test_a_graph_is_one_call(host):
    host.launch_graph([FULL] * 3)
    assert play(host) == ([(14, 114), (114, 214), (214, 314)], [11])
    assert {work.correlation for work in host.gpu.works} == {1}


def test_pages_move_to_the_side_that_touches_them(host):
    managed = Managed(1_500)
    host.launch(replace(FULL, touches=managed))
    host.launch(replace(FULL, touches=managed))
    host.synchronize()
    host.touch(managed)
    host.synchronize()
    assert play(host) == ([(13, 188), (189, 289)], [10, 20, 294, 373])
    moves = [page for page in host.gpu.paging if page.kind in (TO_DEVICE, TO_HOST)]
    assert times(moves) == [(43, 53), (83, 88), (324, 334), (364, 369)]


def test_a_collective_waits_for_the_last_rank_and_holds_its_multiprocessors():
    machine = Machine(ranks=2, costs=ROUND)
    early, late = (rank.create_thread() for rank in machine.ranks)
    early.all_reduce(1_000, early.gpu.create_stream())
    early.launch(replace(FULL, duration=90))
    late.work(200)
    late.all_reduce(1_000)
    assert machine.run() == 320
    assert times(early.gpu.works) == [(13, 320), (23, 123)]
    assert times(late.gpu.works) == [(213, 320)]


def test_threads_wait_for_each_other(host):
    loader, loaded = host.rank.create_thread(), Moment()
    loader.work(500)
    loader.post(loaded)
    host.pend(loaded)
    host.launch(FULL)
    assert play(host) == ([(513, 613)], [510])


def test_a_collective_that_a_rank_misses_is_a_deadlock():
    machine = Machine(ranks=2, costs=ROUND)
    machine.ranks[0].create_thread().all_reduce(4)
    with pytest.raises(RuntimeError, match="deadlocks"):
        machine.run()


def test_the_seed_decides_the_run():
    first, again, other = (workloads.healthy(seed).run() for seed in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize("workload", workloads.FLAWS, ids=lambda workload: workload.__name__)
def test_each_mend_gives_back_over_a_tenth(workload):
    assert workload(2, mended=True).run() < 0.9 * workload(2).run()


def totals(works):
    found = Counter()
    for work in works:
        found[work.name if work.blocks else f"[CUDA memcpy {work.name}]"] += work.end - work.start
    return found


@pytest.mark.parametrize("form", FORMATS)
def test_each_format_holds_the_whole_run(form, tmp_path):
    machine = workloads.pipeline(1)
    span, rank = machine.run(), machine.ranks[0]
    trace = write_trace(machine, form, tmp_path)
    assert summary(trace)["run"][0]["span_ns"] == span
    assert dict(pick(report("gpu", trace), "name", "total_ns")) == totals(rank.gpu.works)
    calls = Counter(call.name for call in rank.calls)
    assert dict(pick(report("api", trace), "name", "calls")) == calls
    assert losses(trace) == {}


@pytest.mark.usefixtures("corpus")
@pytest.mark.parametrize("workload", [workloads.branches, workloads.default_stream_barriers])
def test_nvprof_finds_the_longer_branch(workload, nvprof, tmp_path):
    machine = workload(1)
    span, rank = machine.run(), machine.ranks[0]
    _, critical = nvprof_critical_path(nvprof, rank, tmp_path)
    expected = {**totals(rank.gpu.works), "right": 0}
    assert {name: critical[name] for name in expected} == expected
    assert sum(critical.values()) == pytest.approx(span, rel=0.001)
