"""Each report on small profiles whose answers are worked out here."""

import random
import statistics
import struct

import pytest
from support import (
    EPOCH,
    GRAPH_LAUNCH,
    LAUNCH,
    MALLOC,
    MEMCPY,
    PID,
    Profile,
    losses,
    object_id,
    pick,
    report,
    run,
    summary,
)


def test_statistics(profile):
    durations = [10, 20, 40, 1001]
    for index, duration in enumerate(durations):
        profile.kernel("_Z1kPf", index * 2000, index * 2000 + duration)
    profile.timed("MEMSET", 0, 929, bytes=4)
    kernel, memset = report("gpu", profile.save())
    assert kernel == {
        "kind": "kernel",
        "name": "k(float*)",
        "calls": 4,
        "total_ns": 1071,
        "percent": 53.55,
        "avg_ns": 267.8,
        "median_ns": 30.0,
        "min_ns": 10,
        "max_ns": 1001,
        "stddev_ns": round(statistics.stdev(durations), 1),
        "device_launched": 0,
    }
    assert pick([memset], "kind", "name", "stddev_ns") == [("memset", "[CUDA memset]", 0)]
    assert report("gpu", profile.path, "--mangled")[0]["name"] == "_Z1kPf"


def test_overlapping_kernels_are_busy_once(profile):
    profile.kernel("a", 0, 10, streamId=7)
    profile.kernel("b", 8, 15, streamId=7)
    profile.call(MALLOC, 20, 30)
    assert pick(summary(profile.save())["run"], "span_ns", "gpu_busy_ns", "gpu_busy_percent") == [
        (30, 15, 50)
    ]
    assert pick(report("gpu-trace", profile.path), "start_ns", "duration_ns") == [(0, 10), (8, 7)]


@pytest.mark.parametrize("seed", range(12))
def test_busy_time_equals_a_count_of_nanoseconds(profile, seed):
    dice = random.Random(seed)
    kernels = [(dice.randrange(3000), dice.randrange(1, 40), dice.randrange(2)) for _ in range(150)]
    for first in range(0, len(kernels), 30):  # Runs in time order, as streams give.
        kernels[first : first + seed * 2] = sorted(kernels[first : first + seed * 2])
    window = range(500, 2500) if seed % 2 else range(4000)
    busy = [set(), set()]
    profile.call(MALLOC, 0, 4000)
    for start, duration, device in kernels:
        profile.kernel("k", start, start + duration, deviceId=device)
        busy[device] |= set(range(start, start + duration)) & set(window)
    devices = summary(profile.save(), "--from", f"{window.start}ns", "--to", f"{window.stop}ns")[
        "devices"
    ]
    assert pick(devices, "busy_ns", "active_ns", "span_ns") == [
        (len(b), max(b) + 1 - min(b), len(window)) for b in busy
    ]


def test_untimed_records_change_no_number(profile):
    profile.kernel("k", 100, 200)
    profile.add("CONCURRENT_KERNEL", name=profile.string("k"), start=0, end=0)
    profile.kernel("k", 5000, 5000)
    profile.kernel("k", 9000, -EPOCH)
    profile.add("RUNTIME", cbid=MALLOC, start=0, end=EPOCH + 900)
    profile.call(MALLOC, 120, 120)
    result = summary(profile.save())
    assert result["run"][0]["span_ns"] == 100
    assert pick(result["gpu"] + result["api"], "calls", "avg_ns") == [(1, 100), (1, 0)]
    assert losses(profile.path) == {"untimed_gpu_operations": 3, "untimed_api_calls": 1}
    assert "untimed_gpu_operations = 3" in run("report", "api", profile.path).stderr
    assert "untimed_gpu_operations" in run("summary", profile.path).stdout


def test_ranges(profile):
    profile.range("step", 0, 100)
    profile.range("step", 10, 50)
    profile.range("handed over", 200, 300, "io", end_thread=2)
    profile.range("never ended", 400, None)
    profile.range("never begun", None, 500)
    for correlation, (start, thread) in enumerate(
        [(20, 1), (100, 1), (101, 1), (30, 2), (250, 1)], 1
    ):
        profile.call(LAUNCH, start, start + 1, correlation, thread)
        profile.kernel("k", 1000, 1000 + 2**correlation, correlation)
    rows = report("ranges", profile.save())
    assert pick(rows, "domain", "name", "calls", "total_ns", "gpu_ops", "gpu_ns") == [
        ("", "step", 2, 140, 2, 2 + 4),
        ("io", "handed over", 1, 100, 1, 32),
    ]
    assert losses(profile.path) == {"unpaired_range_starts": 1, "unpaired_range_ends": 1}


def test_marks_and_their_arguments(profile):
    profile.range("step", 0, 100)
    profile.add(
        "MARKER_DATA",
        id=1,
        flags=2,
        color=-0xFF0100,
        category=3,
        payloadKind=4,
        payload=struct.pack("<q", -9),
    )
    profile.markers += 1
    profile.marker(1, 40, "tick")
    assert pick(report("range-trace", profile.save()), "start_ns", "kind", "name", "arguments") == [
        (0, "range", "step", "color=#00ff00 category=3 payload=-9"),
        (40, "mark", "tick", None),
    ]
    assert pick(report("ranges", profile.path), "name") == [("step",)]


def test_ranges_on_a_clock_that_starts_at_zero(profile):
    profile.range("first", -EPOCH, 50 - EPOCH)
    assert pick(report("range-trace", profile.save()), "start_ns", "duration_ns") == [(0, 50)]


def test_launches(profile):
    profile.call(LAUNCH, 100, 110, 1)
    profile.call(307, 102, 108, 1, table="DRIVER")
    profile.kernel("queued", 150, 1150, 1)
    profile.call(LAUNCH, 200, 210, 2)
    profile.kernel("skewed", 199, 205, 2)
    profile.call(GRAPH_LAUNCH, 300, 330, 4_000_000_000 - 2**32)
    for start in (340, 350, 360):
        profile.kernel("node", start, start + 9, 4_000_000_000 - 2**32)
    profile.kernel("orphan", 400, 401, 9)
    rows = report("launches", profile.save())
    assert pick(
        rows, "name", "api", "calls", "call_total_ns", "queue_total_ns", "run_total_ns", "skewed"
    ) == [
        ("queued", "cudaLaunchKernel", 1, 10, 40, 1000, 0),
        ("node", "cudaGraphLaunch", 3, 30, 10 + 20 + 30, 27, 0),
        ("skewed", "cudaLaunchKernel", 1, 10, 0, 6, 1),
        ("orphan", None, 1, None, None, 1, 0),
    ]
    assert losses(profile.path) == {"clock_skew": 1}


def test_processes_keep_their_own_correlation_ids(tmp_path):
    for rank, queue in ((2, 5), (10, 70)):
        profile = Profile(tmp_path / f"rank{rank}.nvvp")
        profile.range(f"on {rank}", 0, 20)
        profile.call(LAUNCH, 0, 10, 7)
        profile.kernel("k", 10 + queue, 100, 7)
        profile.save()
    (tmp_path / "job.log").write_text("not a trace")
    assert pick(report("launches", tmp_path, "--by", "process"), "origin", "queue_total_ns") == [
        ("rank2.nvvp", 5),
        ("rank10.nvvp", 70),
    ]
    assert pick(report("ranges", tmp_path), "name", "gpu_ns") == [("on 10", 20), ("on 2", 85)]
    assert pick(report("gpu", tmp_path), "calls", "total_ns") == [(2, 105)]
    assert pick(report("gpu", tmp_path, "--process", "rank10.nvvp"), "total_ns") == [(20,)]


def test_transfers(profile):
    profile.copy(1, 0, 1000, 4000, srcKind=1, dstKind=3)
    profile.copy(1, 0, 3000, 8000, srcKind=1, dstKind=3)
    profile.copy(1, 0, 500, 6000, srcKind=2, dstKind=3)
    profile.copy(10, 0, 100, 5, table="MEMCPY2", srcKind=3, dstKind=3, srcDeviceId=0, dstDeviceId=1)
    assert pick(
        report("transfers", profile.save()),
        "name",
        "host_memory",
        "total_bytes",
        "max_bytes",
        "bytes_per_second",
    ) == [
        ("[CUDA memcpy HtoD]", "pageable", 12000, 8000, 3e9),
        ("[CUDA memcpy HtoD]", "pinned", 6000, 6000, 12e9),
        ("[CUDA memcpy PtoP]", None, 5, 5, 5e7),
    ]
    assert pick(
        report("gpu-trace", profile.path, "--name", "PtoP"), "source_device", "destination_device"
    ) == [(0, 1)]


@pytest.mark.parametrize("tables", [["MEMORY"], ["MEMORY2"], ["MEMORY", "MEMORY2"]])
def test_memory_peak(profile, tables):
    # The second buffer takes the first one's address at the instant that is freed.
    for start, end, address, size in [
        (0, 10, 1, 100),
        (10, 30, 1, 150),
        (20, None, 2, 40),
        (40, 50, 3, 140),
    ]:
        common = {"memoryKind": 3, "address": address, "bytes": size}
        if "MEMORY" in tables:
            profile.add(
                "MEMORY", start=EPOCH + start, end=EPOCH + end if end else 0, name=0, **common
            )
        for operation, time in [(1, start), (2, end)] if "MEMORY2" in tables else []:
            if time is not None:
                profile.add(
                    "MEMORY2",
                    memoryOperationType=operation,
                    timestamp=EPOCH + time,
                    name=0,
                    **common,
                )
    columns = (
        "kind",
        "allocations",
        "frees",
        "total_bytes",
        "peak_bytes",
        "peak_at_ns",
        "unfreed_bytes",
    )
    assert pick(report("memory", profile.save()), *columns) == [("device", 4, 3, 430, 190, 20, 40)]
    assert pick(report("allocations", profile.path), "bytes", "duration_ns") == [
        (100, 10),
        (150, 20),
        (40, None),
        (140, 10),
    ]
    assert pick(report("memory", profile.path, "--from", "35ns"), "peak_bytes") == [(180,)]


def test_device_launched_kernels_graphs_and_preemptions(profile):
    profile.call(LAUNCH, 0, 5, 1)
    profile.kernel("parent", 10, 100, 1, gridId=3, deviceId=1)
    profile.kernel("child", 20, 50, 1, table="CDP_KERNEL", gridId=-2, parentGridId=3, deviceId=1)
    profile.add("PREEMPTION", preemptionKind=1, timestamp=EPOCH + 30, gridId=3, blockX=4)
    profile.timed("GRAPH_TRACE", 200, 260, graphId=8)
    assert pick(report("gpu", profile.save()), "kind", "name", "device_launched") == [
        ("kernel", "parent", 0),
        ("graph", "[CUDA graph 8]", 0),
        ("kernel", "child", 1),
    ]
    assert pick(
        report("gpu-trace", profile.path), "name", "device", "grid_id", "parent_grid_id"
    ) == [
        ("parent", 1, 3, None),
        ("child", 1, -2, 3),
        ("[Preemption save]", 1, 3, None),
        ("[CUDA graph 8]", 0, None, None),
    ]
    assert pick(report("launches", profile.path, "--name", "child"), "api") == [(None,)]


def test_openacc_time_is_exclusive(profile):
    source = {"srcFile": profile.string("/src/a.c"), "lineNo": 5}
    profile.timed("OPENACC_OTHER", 0, 100, eventKind=9, **source)
    profile.timed("OPENACC_LAUNCH", 10, 40, eventKind=4, kernelName=profile.string("a_5"), **source)
    assert pick(report("openacc", profile.save()), "name", "total_ns", "inclusive_ns") == [
        ("acc_compute_construct@a.c:5", 70, 100),
        ("acc_enqueue_launch@a.c:5 (a_5)", 30, 30),
    ]


def test_environment_overhead_and_synchronisation(profile):
    for time, degrees in enumerate([50, 61]):
        profile.add(
            "ENVIRONMENT",
            timestamp=EPOCH + time,
            environmentKind=2,
            data=struct.pack("<5I", degrees, 0, 0, 0, 0),
        )
    profile.timed("OVERHEAD", 0, 7, overheadKind=1 << 16, objectKind=1, objectId=object_id(PID))
    profile.timed("SYNCHRONIZATION", 0, 9, type=4, streamId=-1)
    assert pick(report("environment", profile.save()), "name", "min", "avg", "max") == [
        ("Temperature", 50, 55.5, 61)
    ]
    assert pick(report("overhead", profile.path), "name", "total_ns") == [("CUPTI buffer flush", 7)]
    assert pick(report("syncs", profile.path), "name", "total_ns") == [("Context sync", 9)]


def test_devices_and_their_links(profile):
    uuids = [bytes(range(16)), bytes(range(1, 17))]
    for ordinal, uuid in enumerate(uuids):
        profile.device(
            ordinal,
            uuid=uuid,
            computeCapabilityMajor=7,
            computeCapabilityMinor=5,
            globalMemoryBandwidth=900,
        )
    profile.add(
        "DEVICE_ATTRIBUTE",
        flags=1,
        deviceId=1,
        attribute=struct.pack("<I", 39),
        value=struct.pack("<II", 2048, 77),
    )
    ends = {
        "typeDev0": 1,
        "typeDev1": 1,
        "idDev0": uuids[0],
        "idDev1": uuids[1],
        "portDev0": b"\2\3\xff",
        "portDev1": b"\0\1\xff",
    }
    profile.add(
        "NVLINK", nvlinkVersion=2, physicalNvLinkCount=2, bandwidth=100_000_000, flag=2, **ends
    )
    profile.add(
        "PCIE",
        type=0,
        id=struct.pack("<I", 1),
        pcieGeneration=3,
        linkRate=8000,
        linkWidth=16,
        upstreamBus=0x82,
    )
    second = report("devices", profile.save(), "--device", "1")
    assert pick(
        second,
        "compute_capability",
        "memory_bytes_per_second",
        "uuid",
        "nvlink",
        "pcie",
        "attributes",
    ) == [
        (
            "7.5",
            900_000,
            "GPU-01020304-0506-0708-090a-0b0c0d0e0f10",
            "GPU 0 (NVLink 2 x2, 100.0 GB/s)",
            "bus 0000:82 (PCIe 3 x16, 15.75 GB/s)",
            "max_threads_per_multiprocessor=2048",
        )
    ]
    assert pick(
        report("interconnects", profile.path, "--device", "0"),
        "from",
        "to",
        "from_ports",
        "features",
    ) == [("GPU 0", "GPU 1", "2 3", "peer access")]
    assert pick(
        report("device-attributes", profile.path, "--name", "Major"), "device", "value"
    ) == [(0, 7), (1, 7)]


def test_names_given_by_the_program(profile):
    profile.kernel("k", 0, 1, contextId=1, streamId=7)
    profile.call(MEMCPY, 0, 1, thread=-2, returnValue=11)
    profile.add("NAME", objectKind=5, objectId=object_id(0, 1, 7), name=profile.string("uploads"))
    profile.add(
        "NAME", objectKind=2, objectId=object_id(PID, 2**32 - 2), name=profile.string("loader")
    )
    assert pick(report("gpu-trace", profile.save()), "stream_name") == [("uploads",)]
    assert pick(report("api-trace", profile.path), "thread", "thread_name", "status") == [
        (2**32 - 2, "loader", 11)
    ]
