import random
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from corruption import damage_database
from export_cases import awkward
from nsys_support import Export, global_id
from simulator_traces import write_nvprof
from small_runs import every_table, groups, simulated_ranks
from support import PID, PREFIX, Profile

ON_HOST = "start end globalTid "
ON_GPU = "start end globalPid deviceId contextId streamId correlationId "
NSIGHT_TABLES = {
    PREFIX + "MEMCPY": ON_GPU + "copyKind bytes srcKind dstKind srcDeviceId virtualAddress",
    PREFIX + "MEMSET": ON_GPU + "bytes memKind graphNodeId",
    PREFIX + "GRAPH_TRACE": ON_GPU + "graphId",
    "CUDA_GRAPH_NODE_EVENTS": ON_HOST + "graphNodeId originalGraphNodeId",
    PREFIX + "SYNCHRONIZATION": ON_GPU + "eventId",
    PREFIX + "CUDA_EVENT": ON_GPU + "eventId",
    "NVTX_EVENTS": ON_HOST + "eventType text textId domainId category color doubleValue",
    "OSRT_API": ON_HOST + "nameId eventClass",
    "MPI_P2P_EVENTS": ON_HOST + "textId size remoteRank tag",
    "MPI_RANKS": "globalTid rank",
    PREFIX + "OPENACC_DATA": ON_HOST + "eventKind lineNo srcFile varName",
    "OPENMP_EVENT_KIND_PARALLEL": ON_HOST + "eventClass",
    "CUDA_GPU_MEMORY_USAGE_EVENTS": ON_GPU + "address bytes memKind memoryOperationType name",
    "CUDA_UM_CPU_PAGE_FAULT_EVENTS": "start globalPid address originalFaultPc",
    "CUDA_UM_GPU_PAGE_FAULT_EVENTS": ON_GPU + "address numberOfPageFaults faultAccessType",
    "PROFILER_OVERHEAD": ON_HOST + "nameId",
    "TARGET_INFO_GPU": "id cuDevice name uuid totalMemory memoryBandwidth clockRate smCount",
    "TARGET_INFO_CUDA_DEVICE": "pid gpuId cudaId numMultiprocessors uuid",
    "TARGET_INFO_CUDA_GPU": "pid deviceId name globalMemorySize",
    "TARGET_INFO_NVTX_CUDA_STREAM": "name processId streamId",
    "TARGET_INFO_GPU_METRICS": "typeId metricId metricName",
    "GPU_METRICS": "timestamp typeId metricId value",
    "ThreadNames": "nameId globalTid",
    "PROCESSES": "globalPid name",
    "DIAGNOSTIC_EVENT": "severity text",
}
# Every other column holds its row's number.
NSIGHT_VALUES = {
    "globalTid": (global_id(thread=1),) * 3,
    "globalPid": (global_id(),) * 3,
    "pid": (PID,) * 3,
    "start": (10, 30, 50),
    "end": (20, 60, 55),
    "copyKind": (1, 8, 11),
    "eventType": (59, 34, 39),
    "doubleValue": (None, 0.5, None),
    "text": ("range", None, "MPI Rank 1"),
    "name": ("first", "second", None),
    "metricName": ("SMs Active [Throughput %]", "Clock [MHz]", "Warps"),
    "uuid": ("110bc05b-778a-0000-0000-000000000001", "", None),
}
# Most of nvprof's tables refer to these.
SHARED = ("DEVICE", "CONTEXT", "RUNTIME")


def nsight_export(scratch: Path, tables: list[str]) -> Path:
    export = Export(scratch / "export.sqlite")
    export.setting("EXPORT_SCHEMA_VERSION", "3.1.0")
    export.setting("PROCESS_0:ARGUMENT_0", "--fast", "META_DATA_CAPTURE")
    export.launch("scale", 0, 30, 1)
    export.call("cudaEventSynchronize_v3020", 8, 40, 2)
    for table in tables:
        for row in range(3):
            columns = NSIGHT_TABLES[table].split()
            export.add(table, **{key: NSIGHT_VALUES.get(key, range(3))[row] for key in columns})
    path: Path = export.save()
    return path


def databases(scratch: Path) -> Iterator[Path]:
    yield awkward(scratch)
    yield write_nvprof(simulated_ranks()[0], scratch / "rank.nvvp")
    numbered = every_table()
    for group in groups([name for name in numbered if name.isupper() and name not in SHARED], 6):
        profile = Profile(scratch / "numbered.nvvp")
        profile.string("first")
        profile.string("_Z6secondPf" * 60)  # It needs an overflow page.
        for name in (*SHARED, *group):
            for row in numbered[name]:
                profile.add(name, **{key: cell for key, cell in row.items() if key != "_id_"})
        yield profile.save()
    yield from (nsight_export(scratch, group) for group in groups(list(NSIGHT_TABLES), 4))


def make(scratch: Path) -> Iterator[bytes]:
    for path in databases(scratch):
        # With the smallest pages, few bytes are padding and a few rows make a tree.
        with closing(sqlite3.connect(path)) as database:
            database.executescript("PRAGMA synchronous = OFF; PRAGMA page_size = 512; VACUUM")
        yield path.read_bytes()
        for seed in range(4):
            damage_database(random.Random(seed), path, scratch / "damaged")
            yield (scratch / "damaged").read_bytes()
