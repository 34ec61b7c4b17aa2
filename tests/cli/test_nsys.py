"""Constructed exports: what the corpus lacks, and what broke other tools."""

import json
import sqlite3

import pytest
from klt_spec import read_tables
from nsys_support import NONE, Export, global_id
from support import EPOCH, PID, PREFIX, losses, pick, report, report_names, run, summary


@pytest.fixture
def export(tmp_path):
    return Export(tmp_path / "run.sqlite")


def info(path):
    return json.loads(run("info", path, "--format", "json").stdout)


def converted(path):
    run("convert", path, "-o", path.with_suffix(".klt"), "--force")
    return path.with_suffix(".klt")


def test_only_kernels_and_strings(tmp_path):
    export = Export(tmp_path / "bare.sqlite", epoch=None)
    export.add(f"{PREFIX}KERNEL", start=0, end=10, shortName=export.string("k"))
    path = export.save()
    assert pick(report("gpu", path), "name", "total_ns") == [("k", 10)]
    assert losses(path) == {}
    for name in ("api", "ranges", "os-runtime", "transfers"):
        assert "The trace has no" in run("report", name, path).stdout
    for name in report_names():
        run("report", name, path)


@pytest.mark.parametrize("epoch", [EPOCH, None])
def test_untimed_instant_and_negative_kernels(tmp_path, epoch):
    export = Export(tmp_path / "run.sqlite", epoch)
    for start, end in [(0, 0), (None, 5), (-90, None), (50, 40), (-20, -10), (30, 30), (-5, 0)]:
        export.kernel("k", start, end)
    for path in (export.save(), converted(export.path)):
        assert pick(report("gpu-trace", path), "start_ns", "duration_ns") == [
            (0, 10),
            (15, 5),
            (50, 0),
        ]
        assert losses(path) == {"untimed_gpu_operations": 4}
        assert pick(report("gpu", path, "--from", "12ns", "--to", "30ns"), "total_ns") == [(5,)]


def test_times_that_count_from_1970_already(export):
    export.setting("EXPORT_PARAM_TIME_NORMALIZE", "true")
    export.kernel("k", EPOCH + 5, EPOCH + 9)
    assert info(export.save())["files"][0]["start_ns"] == EPOCH + 5


def test_overlapping_kernels_on_one_stream(export):
    export.kernel("a", 0, 10)
    export.kernel("b", 8, 15)
    assert pick(report("gpu-trace", export.save()), "name") == [("a",), ("b",)]
    assert summary(export.path)["devices"][0]["busy_ns"] == 15


def test_kernel_that_starts_before_its_launch(export):
    export.call("cudaLaunchKernel", 100, 110, 1)
    export.kernel("k", 99, 105, 1)
    rows = report("launches", export.save())
    assert pick(rows, "api", "queue_total_ns", "skewed") == [("cudaLaunchKernel", 0, 1)]
    assert losses(export.path) == {"clock_skew": 1}


@pytest.mark.parametrize(("schema", "warnings"), [("3.99.0", 0), ("4.0.1", 1), ("what", 1)])
def test_rows_out_of_order_and_an_unknown_schema(export, schema, warnings):
    export.setting("EXPORT_SCHEMA_VERSION", schema)
    for start in (30, 10, 20):
        export.kernel(f"k{start}", start, start + 1, fromTheFuture="text")
    result = run("report", "gpu-trace", export.save(), "--format", "json")
    assert [row["name"] for row in json.loads(result.stdout)] == ["k10", "k20", "k30"]
    assert result.stderr.count("is unknown") == warnings
    cut = run("convert", export.path, "-o", export.path.with_suffix(".klt"), "--from", "1ns")
    assert cut.stderr.count("is unknown") == warnings


def test_zeroed_header_and_cut_file(export):
    export.kernel("k", 1, 2)
    whole = export.save().read_bytes()
    export.path.write_bytes(bytes(100) + whole[100:])
    assert "interrupted export" in run("summary", export.path, status=1).stderr
    export.path.write_bytes(whole[:-100])
    assert "cut short" in run("summary", export.path, status=1).stderr


def test_names_that_are_odd_missing_or_null(export):
    export.kernel(b"bad\xff\x01", 0, 30)
    export.work("KERNEL", 0, 20, demangledName=999)
    export.work("KERNEL", 0, 10, demangledName=None)
    export.add(f"{PREFIX}RUNTIME", start=1, end=2)
    names = [row["name"] for row in report("gpu", export.save())]
    assert names[0].startswith("bad")
    assert names[1:] == ["<missing name 999>", "<unnamed>"]
    assert losses(export.path) == {"missing_names": 1, "missing_columns": 1}


def test_mangled_names(export):
    export.kernel("f(int)", 0, 9, mangledName=export.string("_Z1fi"))
    export.kernel("plain", 0, 5)
    assert pick(report("gpu", export.save()), "name") == [("f(int)",), ("plain",)]
    assert pick(report("gpu", export.path, "--mangled"), "name") == [("_Z1fi",), ("plain",)]


@pytest.mark.parametrize(
    ("other", "shown"), [({"pid": 77}, 77), ({"machine": 2}, 100_000_000 + PID)]
)
def test_two_processes_with_one_correlation_id(export, other, shown):
    export.nvtx("first", 0, 50)
    export.nvtx("second", 0, 50, **other)
    export.launch("a", 10, 100, 7)
    export.launch("b", 11, 30, 7, **other)
    ranges = report("ranges", export.save())
    assert set(pick(ranges, "name", "gpu_ns")) == {("first", 100), ("second", 30)}
    assert pick(report("gpu-trace", export.path), "name", "process") == [("a", PID), ("b", shown)]


def test_range_that_ends_on_another_thread(export):
    export.nvtx("handed over", 0, 50, kind=60, thread=1, endGlobalTid=global_id(thread=2))
    export.launch("k", 10, 100, 1, thread=1)
    assert pick(report("ranges", export.save()), "gpu_ops", "gpu_ns") == [(1, 100)]


def test_one_graph_launch_with_three_kernels(export):
    export.call("cudaGraphLaunch_v10000", 100, 120, 9)
    for node in (1, 2, 3):
        export.kernel("k", 100 + 30 * node, 110 + 30 * node, 9, graphNodeId=node)
    rows = report("launches", export.save())
    assert pick(rows, "api", "calls", "call_total_ns") == [("cudaGraphLaunch", 3, 20)]


def test_replayed_nodes_count_for_the_range_that_captured_them(export):
    for pid, duration in ((1, 10), (2, 300)):
        export.nvtx(f"capture {pid}", 0, 50, pid=pid)
        export.on_host("CUDA_GRAPH_NODE_EVENTS", 20, 20, pid, graphNodeId=5)
        export.on_host("CUDA_GRAPH_NODE_EVENTS", 60, 60, pid, graphNodeId=6, originalGraphNodeId=5)
        export.call("cudaGraphLaunch", 100, 105, 9, pid=pid)
        export.kernel("k", 110, 110 + duration, 9, pid=pid, graphNodeId=6)
    ranges = report("ranges", export.save())
    assert set(pick(ranges, "name", "gpu_ns")) == {("capture 1", 10), ("capture 2", 300)}


def test_nvtx_domains_strings_marks_and_open_ranges(export):
    export.nvtx(None, 10, 20, domainId=1, textId=export.string("registered"))
    export.nvtx("other", 10, 30, domainId=1, pid=77)
    export.nvtx("mark", 15, kind=34)
    export.nvtx("never ended", 16)
    export.nvtx("from the future", 16, 17, kind=500)
    export.nvtx("mine", 1, kind=75, domainId=1)
    export.nvtx("theirs", 1, kind=75, domainId=1, pid=77)
    rows = report("range-trace", export.save())
    assert set(pick(rows, "kind", "domain", "name", "duration_ns")) == {
        ("range", "mine", "registered", 10),
        ("range", "theirs", "other", 20),
        ("mark", "", "mark", 0),
    }
    assert losses(export.path) == {"unpaired_range_starts": 1, "unread_events": 1}


def test_nvtx_arguments(export):
    export.nvtx("a", 1, 9, color=0xFF00FF00, category=3, uint64Value=-1)
    export.nvtx("a", 2, 9, color=0xFF00FF00, category=3, uint64Value=-1)
    export.nvtx("b", 3, 9, category=4, doubleValue=2.5)
    export.nvtx("c", 4, 9, int32Value=0)
    export.nvtx("d", 5, 9, jsonText='{"x": 1}')
    export.nvtx("io", 0, kind=33, category=3)
    shown = [row["arguments"] for row in report("range-trace", export.save())]
    first = f"color=#00ff00 category=io payload={2**64 - 1}"
    assert shown == [first, first, "category=4 payload=2.5", "payload=0", 'json={"x": 1}']
    assert len(read_tables(converted(export.path))["Argument"]) == 7


def test_copies_and_sets(export):
    export.work("MEMCPY", 0, 10, copyKind=1, bytes=8, srcKind=0, dstKind=2)
    export.work("MEMCPY", 20, 30, copyKind=10, bytes=9, srcKind=4, srcDeviceId=0, dstDeviceId=1)
    export.work("MEMSET", 40, 50, bytes=7, memKind=2)
    columns = ("name", "bytes", "source_memory", "destination_memory", "destination_device")
    assert pick(report("gpu-trace", export.save()), *columns) == [
        ("[CUDA memcpy HtoD]", 8, "pageable", "device", None),
        ("[CUDA memcpy PtoP]", 9, "managed", "unknown", 1),
        ("[CUDA memset]", 7, None, "device", None),
    ]


def test_unified_memory_belongs_to_its_process(export):
    export.launch("k", 0, 5, 1)
    owner = {"globalPid": global_id(77), "address": 4096}
    export.work("MEMCPY", 10, 20, pid=77, deviceId=1, copyKind=11, bytes=4096, migrationCause=2)
    export.work("MEMCPY", 30, 35, pid=77, deviceId=1, copyKind=12, bytes=512)
    faults = {"deviceId": 1, "numberOfPageFaults": 6, "faultAccessType": 2}
    export.add("CUDA_UM_GPU_PAGE_FAULT_EVENTS", start=40, end=47, **faults, **owner)
    export.add("CUDA_UM_CPU_PAGE_FAULT_EVENTS", start=50, originalFaultPc=255, **owner)
    assert pick(report("gpu", export.save()), "name") == [("k",)]
    columns = ("process", "device", "duration_ns", "bytes", "faults", "detail")
    assert pick(report("gpu-trace", export.path)[1:], *columns) == [
        (77, 1, 10, 4096, None, "coherence"),
        (77, 1, 5, 512, None, None),
        (77, 1, 7, None, 6, "write"),
        (77, None, 0, None, None, "PC 0xff"),
    ]
    assert report("unified-memory", converted(export.path)) == report("unified-memory", export.path)


def test_allocations(export):
    for time, address, size, operation in [(0, 16, 100, 0), (5, 32, 50, 0), (9, 16, 100, 1)]:
        block = {"address": address, "bytes": size, "memKind": 2, "deviceId": 0}
        owner = {"globalPid": global_id(), "memoryOperationType": operation}
        export.add("CUDA_GPU_MEMORY_USAGE_EVENTS", start=time, **block, **owner)
    rows = report("memory", export.save())
    assert pick(rows, "kind", "peak_bytes", "unfreed_bytes") == [("device", 150, 50)]


def test_syncs_with_and_without_their_calls(export):
    export.kernel("k", 0, 1, deviceId=3)
    export.call("cudaStreamSynchronize_ptsz_v7000", 0, 9, 1)
    export.work("SYNCHRONIZATION", 0, 9, 1, syncType=1, eventId=0)
    export.work("SYNCHRONIZATION", 10, 18, 2, syncType=0, eventId=NONE, streamId=NONE)
    export.work("SYNCHRONIZATION", 20, 27, 6, syncType=3, eventId=5)
    for correlation, stream in ((3, 20), (4, 21), (8, 22)):
        export.work("CUDA_EVENT", 0, 0, correlation, eventId=5, streamId=stream)
    names = [row["name"] for row in report("syncs", export.save())]
    assert names == ["Stream sync", "Context sync", "Stream wait event"]
    wait = read_tables(converted(export.path))["GpuSync"][2]
    assert pick([wait], "deviceId", "eventCorrelationId", "eventStreamId") == [(3, 4, 21)]


def test_libraries(export):
    name = export.string
    export.on_host("CUBLAS_EVENTS", 0, 30, eventClass=29, nameId=name("cublasSgemm"))
    export.on_host("CUBLAS_EVENTS", 0, 0, eventClass=35, nameId=name("cuBLAS profiling started"))
    export.launch("gemm", 10, 100, 1)
    export.on_host("CUDNN_EVENTS", 40, 45, eventClass=28, nameId=name("cudnnCreate"))
    export.on_host("MPI_P2P_EVENTS", 50, 54, textId=name("MPI_Isend"), size=64, remoteRank=0)
    for request in (1, 2):
        wait = {"textId": name("MPI_Waitall"), "requestHandle": request}
        export.on_host("MPI_START_WAIT_EVENTS", 60, 63, **wait)
    place = {"srcFile": name("/src/main.c"), "lineNo": 69}
    export.on_host(f"{PREFIX}OPENACC_OTHER", 70, 90, eventKind=9, **place)
    export.on_host(f"{PREFIX}OPENACC_LAUNCH", 72, 77, eventKind=4, kernelName=name("k"), **place)
    export.on_host("OPENMP_EVENT_KIND_PARALLEL", 100, 108, eventClass=60)
    path = export.save()
    assert pick(report("ranges", path), "domain", "name", "calls", "gpu_ns") == [
        ("cuBLAS", "cublasSgemm", 1, 100),
        ("cuDNN", "cudnnCreate", 1, 0),
        ("MPI", "MPI_Isend", 1, 0),
        ("MPI", "MPI_Waitall", 1, 0),
    ]
    assert report("range-trace", path, "--name", "Isend")[0]["arguments"] == "size=64 remoteRank=0"
    assert pick(report("openacc", path), "name", "total_ns") == [
        ("acc_compute_construct@main.c:69", 15),
        ("acc_enqueue_launch@main.c:69 (k)", 5),
    ]
    assert pick(report("openmp", path), "name", "total_ns") == [("omp_parallel", 8)]


def test_each_process_has_its_own_device_numbers_and_gpu_metrics(export):
    for gpu, pid in ((0, 11), (1, 22)):
        export.add("TARGET_INFO_GPU", id=gpu, name=f"Model {gpu}", cuDevice=gpu)
        export.add("TARGET_INFO_CUDA_DEVICE", gpuId=gpu, cudaId=0, pid=pid)
        export.kernel("k", 0, 9, pid=pid)
    kind = {"typeId": 1 << 48 | 7 << 32 | 1}
    for metric, name, values in [
        (0, "SMs Active [Throughput %]", (20, 60)),
        (1, "GPC Clock Frequency [MHz]", (1_500_000_000, 2_500_000_000 - 2**32)),
    ]:
        export.add("TARGET_INFO_GPU_METRICS", metricId=metric, metricName=name, **kind)
        for time, value in enumerate(values):
            export.add("GPU_METRICS", timestamp=time, metricId=metric, value=value, **kind)
    devices = pick(report("devices", export.save()), "process", "device", "name")
    assert devices == [(11, 0, "Model 0"), (22, 0, "Model 1")]
    values = pick(report("counter-values", export.path), "process", "min", "max", "units")
    assert set(values) == {(22, 20, 60, "%"), (22, 1500, 2500, "MHz")}


def test_names_ranks_and_command_but_nothing_else_of_the_host(export):
    for pid, rank in ((PID, 3), (77, 4)):
        export.launch("k", 0, 5, 1, pid=pid)
        export.add("MPI_RANKS", globalTid=global_id(pid, 1), rank=rank)
    for pid, name in ((PID, "train"), (PID, "nsys-launcher"), (77, "worker"), (5, "private-app")):
        export.add("PROCESSES", globalPid=global_id(pid), pid=pid, name=name)
    for pid, name in ((PID, "os name"), (77, "loader"), (5, "private-thread")):
        export.add("ThreadNames", globalTid=global_id(pid, 1), nameId=export.string(name))
    export.nvtx("nvtx name", 0, kind=39)
    export.add("TARGET_INFO_NVTX_CUDA_STREAM", name="copies", processId=77, streamId=7)
    export.add("TARGET_INFO_NVTX_CUDA_DEVICE", name="left", deviceId=0)
    export.setting("Hostname", "node7", "TARGET_INFO_SYSTEM_ENV")
    export.setting("DeviceEnvironment", "A=private-value", "TARGET_INFO_SYSTEM_ENV")
    capture = {"COMMAND": "./train", "ARGUMENT_10": "b", "ARGUMENT_2": "a"}
    for key, value in (capture | {"ENVIRONMENT_VARIABLE": "A=private-value"}).items():
        export.setting(f"PROCESS_0:{key}", value, "META_DATA_CAPTURE")
    export.string("private-output")
    path = converted(export.save())
    assert pick(info(path)["processes"], "process", "command", "rank", "host") == [
        (PID, "./train a b", 3, "node7"),
        (77, "worker", 4, "node7"),
    ]
    assert pick(report("api-trace", path), "thread_name") == [("nvtx name",), ("loader",)]
    assert pick(report("gpu-trace", path), "stream_name") == [(None,), ("copies",)]
    assert pick(report("devices", path), "label") == [("left",), ("left",)]
    stored = repr(read_tables(path))
    assert "loader" in stored
    assert "private" not in stored


def test_unread_tables_and_warnings_are_told_but_are_no_loss(export):
    export.kernel("k", 0, 5)
    export.add("SCHED_EVENTS", start=1, cpu=0)
    export.add("SAMPLING_CALLCHAINS", id=1, symbol=0)
    for severity, text in ((1, "Profiling has started."), (2, "Lost some."), (2, "Lost some.")):
        export.add("DIAGNOSTIC_EVENT", timestamp=1, severity=severity, text=text)
    with sqlite3.connect(export.save()) as database:
        database.execute("CREATE TABLE VULKAN_API(start, end)")
    for path in (export.path, converted(export.path)):
        text = run("summary", path).stdout
        assert text.count("tables of the export: SCHED_EVENTS.") == 1
        assert text.count("Nsight warned") == text.count("Nsight warned: Lost some.") == 1
        assert losses(path) == {}


def test_many_batches_on_any_number_of_threads(export):
    count = 40_000
    for number in range(1, count + 1):
        export.launch(f"k{number % 3}", number * 100, 10, number, pid=1 + number % 2)
        export.call("backtrace", number * 100, number * 100 + 3, number, eventClass=67)
    rows = report("launches", export.save(), "--threads", "1")
    assert rows == report("launches", export.path, "--threads", "4")
    assert sum(row["call_total_ns"] for row in rows) == 2 * count
    assert pick(report("api", export.path), "name", "calls") == [("cudaLaunchKernel", count)]
