"""Writes a simulated run as nvprof and as PyTorch's profiler would have recorded it."""

import re
from dataclasses import replace

import kineto
from nvprof_output import run_nvprof, whole
from simulator import ALL_REDUCE
from simulator_gpu import DEFAULT_STREAM, SMS, TO_DEVICE, TO_HOST
from support import CORPUS, EPOCH, Profile, parse_csv

NVPROF_LAYOUT = CORPUS / "nvprof/v12_pytorch_pyprof_v100.nvvp"
GPU_NAME = "Simulated V100"
GPU_MEMORY = 16 << 30
THREADS, REGISTERS = 256, 32
CONTEXT = 1
# Keeps the times of a rank whose clock is behind above zero.
ORIGIN = 1_000_000_000
CALLBACK_IDS = {
    "cudaMalloc": 20,
    "cudaFree": 22,
    "cudaMemcpy": 31,
    "cudaMemcpyAsync": 41,
    "cudaStreamSynchronize": 131,
    "cudaEventRecord": 135,
    "cudaEventSynchronize": 137,
    "cudaStreamWaitEvent": 147,
    "cudaDeviceSynchronize": 165,
    "cudaLaunchKernel": 211,
    "cudaGraphLaunch": 311,
}
# CUPTI's type, and Kineto's name.
SYNCS = {
    "cudaEventSynchronize": (1, "Event Sync"),
    "cudaStreamWaitEvent": (2, "Stream Wait Event"),
    "cudaStreamSynchronize": (3, "Stream Sync"),
    "cudaDeviceSynchronize": (4, "Context Sync"),
}
PAGEABLE, PINNED, DEVICE = 1, 2, 3
BLOCKING_STREAM, NON_BLOCKING_STREAM, NULL_STREAM = 1, 2, 3
PAGING_KINDS = {TO_DEVICE: 1, TO_HOST: 2, "CPU fault": 3, "GPU fault": 4}


def inside(call):
    """A synchronisation's record lies within its call, and nvprof ignores one that does not."""
    margin = min(500, (call.end - call.start) // 4)
    return replace(call, start=call.start + margin, end=call.end - margin)


def add_device(profile, gpu):
    profile.device(
        name=GPU_NAME,
        computeCapabilityMajor=7,
        globalMemoryBandwidth=898_048_000,
        globalMemorySize=GPU_MEMORY,
        numThreadsPerWarp=32,
        numMemcpyEngines=2,
        numMultiprocessors=SMS,
        maxWarpsPerMultiprocessor=64,
        maxBlocksPerMultiprocessor=32,
        maxSharedMemoryPerMultiprocessor=98_304,
        maxRegistersPerMultiprocessor=65_536,
        maxRegistersPerBlock=65_536,
        maxSharedMemoryPerBlock=49_152,
        maxThreadsPerBlock=1024,
    )
    profile.add(
        "CONTEXT", contextId=CONTEXT, deviceId=0, computeApiKind=1, nullStreamId=DEFAULT_STREAM
    )
    for stream in gpu.streams:
        flag = BLOCKING_STREAM if stream.blocking else NON_BLOCKING_STREAM
        flag = NULL_STREAM if stream is gpu.default_stream else flag
        profile.add("STREAM", contextId=CONTEXT, streamId=stream.id, priority=0, flag=flag)


def add_call(profile, call, shift):
    times = call.start + shift, call.end + shift
    profile.call(CALLBACK_IDS[call.name], *times, call.correlation, call.thread, returnValue=0)
    place = {
        "correlationId": call.correlation,
        "contextId": CONTEXT,
        "streamId": call.stream.id if call.stream else -1,
    }
    if call.name == "cudaEventRecord":
        profile.add("CUDA_EVENT", **place, eventId=call.event.id)
    elif call.name in SYNCS:
        event = call.event.id if call.event else -1
        kind, sync = SYNCS[call.name][0], inside(call)
        times = sync.start + shift, sync.end + shift
        profile.timed("SYNCHRONIZATION", *times, type=kind, **place, cudaEventId=event)


def add_work(profile, work, call, shift):
    times = work.start + shift, work.end + shift
    place = {"deviceId": 0, "contextId": CONTEXT, "streamId": work.stream.id}
    if work.blocks:
        grid = {"gridX": work.blocks, "gridY": 1, "gridZ": 1}
        block = {"blockX": THREADS, "blockY": 1, "blockZ": 1, "registersPerThread": REGISTERS}
        memory = {"staticSharedMemory": 0, "dynamicSharedMemory": 0}
        profile.kernel(work.name, *times, work.correlation, **place, **grid, **block, **memory)
        return
    host = PINNED if work.pinned else PAGEABLE
    kind, source, target = (1, host, DEVICE) if work.name == TO_DEVICE else (2, DEVICE, host)
    ends = {"srcKind": source, "dstKind": target, "flags": int(call.name == "cudaMemcpyAsync")}
    profile.copy(kind, *times, work.size, work.correlation, **place, **ends)


def add_paging(profile, paging, shift):
    """A CPU fault has no end, and its value is the faulting instruction's address."""
    on_cpu = paging.kind == "CPU fault"
    profile.add(
        "UNIFIED_MEMORY_COUNTER",
        counterKind=PAGING_KINDS[paging.kind],
        value={"CPU fault": 0x40_1000, "GPU fault": 6}.get(paging.kind, paging.size),
        start=EPOCH + paging.start + shift,
        end=0 if on_cpu else EPOCH + paging.end + shift,
        address=paging.address,
        srcId=0,
        dstId=0,
        streamId=0,
        processId=profile.pid,
        flags=2,  # a write for a fault, coherence for a migration
    )


def write_nvprof(rank, path, layout=None):
    """The program has no NVTX ranges. nvprof itself needs the `layout` of a real profile."""
    profile, shift = Profile(path, pid=rank.pid), ORIGIN + rank.clock_offset
    calls = {call.correlation: call for call in rank.calls}
    add_device(profile, rank.gpu)
    for call in rank.calls:
        add_call(profile, call, shift)
    for work in rank.gpu.works:
        add_work(profile, work, calls[work.correlation], shift)
    for paging in rank.gpu.paging:
        add_paging(profile, paging, shift)
    return profile.save_in_layout_of(layout) if layout else profile.save()


def kineto_span(rank, category, name, record, pid, tid, arguments):
    start = (ORIGIN + rank.clock_offset + record.start) / 1000
    length = (record.end - record.start) / 1000
    return kineto.span(category, name, start, length, pid, tid, **arguments)


def kineto_work(rank, work):
    arguments = {"device": 0, "context": CONTEXT, "stream": work.stream.id}
    arguments["correlation"] = work.correlation
    if not work.blocks:
        host = "Pinned" if work.pinned else "Pageable"
        way = f"{host} -> Device" if work.name == TO_DEVICE else f"Device -> {host}"
        name, arguments["bytes"] = f"Memcpy {work.name} ({way})", work.size
        return kineto_span(rank, "gpu_memcpy", name, work, 0, work.stream.id, arguments)
    arguments |= {
        "registers per thread": REGISTERS,
        "shared memory": 0,
        "blocks per SM": work.blocks / SMS,
        "warps per SM": work.blocks * THREADS / 32 / SMS,
        "grid": [work.blocks, 1, 1],
        "block": [THREADS, 1, 1],
        "est. achieved occupancy %": min(100, round(100 * work.blocks * THREADS / 2048 / SMS)),
    }
    if work.name == ALL_REDUCE:
        ranks = list(range(len(rank.machine.ranks)))
        arguments |= {
            "Collective name": "allreduce",
            "In msg nelems": work.size // 4,
            "Out msg nelems": work.size // 4,
            "Group size": len(ranks),
            "dtype": "Float",
            "Process Group Name": "0",
            "Process Group Ranks": str(ranks),
        }
    return kineto_span(rank, "kernel", work.name, work, 0, work.stream.id, arguments)


def kineto_sync(rank, call):
    name, stream = SYNCS[call.name][1], call.stream.id if call.stream else -1
    arguments = {"cuda_sync_kind": name, "stream": stream, "correlation": call.correlation}
    arguments |= {"device": 0, "context": CONTEXT}
    if call.event:
        arguments |= {
            "wait_on_stream": call.event.stream.id,
            "wait_on_cuda_event_record_corr_id": call.event.correlation,
            "wait_on_cuda_event_id": call.event.id,
        }
    return kineto_span(rank, "cuda_sync", name, inside(call), 0, stream, arguments)


def write_kineto(rank, path, syncs=True):
    """The format has no page faults, and does not say which streams are blocking."""
    events = [
        kineto_span(rank, "user_annotation", named.name, named, rank.pid, named.thread, {})
        for named in rank.ranges
    ]
    for call in rank.calls:
        arguments = {"cbid": CALLBACK_IDS[call.name], "correlation": call.correlation}
        events.append(
            kineto_span(rank, "cuda_runtime", call.name, call, rank.pid, call.thread, arguments)
        )
        if syncs and call.name in SYNCS:
            events.append(kineto_sync(rank, call))
    events += [kineto_work(rank, work) for work in rank.gpu.works]
    device = {
        "id": 0,
        "name": GPU_NAME,
        "totalGlobalMem": GPU_MEMORY,
        "computeMajor": 7,
        "computeMinor": 0,
        "maxThreadsPerBlock": 1024,
        "maxThreadsPerMultiprocessor": 2048,
        "regsPerBlock": 65_536,
        "regsPerMultiprocessor": 65_536,
        "warpSize": 32,
        "sharedMemPerBlock": 49_152,
        "sharedMemPerMultiprocessor": 98_304,
        "numSms": SMS,
    }
    members = {"deviceProperties": [device], "baseTimeNanoseconds": EPOCH}
    if (size := len(rank.machine.ranks)) > 1:
        members["distributedInfo"] = {"backend": "nccl", "rank": rank.number, "world_size": size}
    return kineto.save(path.parent, events, path.name, **members)


FORMATS = {
    "nvprof": lambda rank, stem: write_nvprof(rank, stem.with_suffix(".nvvp")),
    "kineto": lambda rank, stem: write_kineto(rank, stem.with_suffix(".json")),
    "kineto-no-syncs": lambda rank, stem: write_kineto(rank, stem.with_suffix(".json"), False),
}


def write_trace(machine, form, folder):
    """Returns the file, or the folder of them if there are several ranks."""
    folder = folder / form
    folder.mkdir()
    paths = [FORMATS[form](rank, folder / f"rank{rank.number}") for rank in machine.ranks]
    return paths[0] if len(paths) == 1 else folder


def nvprof_critical_path(nvprof, rank, folder):
    """Returns a profile that real nvprof opens, and each name's time on its critical path."""
    path = write_nvprof(rank, folder / "whole.nvvp", NVPROF_LAYOUT)
    text = run_nvprof(nvprof, path, "--dependency-analysis")
    assert not re.search("Warning|Error", text), text
    rows = parse_csv(text.partition("Dependency Analysis:\n")[2])[2:]
    return path, {re.sub(r"_v\d+$", "", row[3]): whole(row[1]) for row in rows if row}
