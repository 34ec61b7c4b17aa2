"""Traces that are hard to draw, for the tests of both exports."""

import struct

from support import EPOCH, GRAPH_LAUNCH, LAUNCH, MEMCPY, Profile, run

ODD_NAME = b'a "b" \\ \n \x01 \xff \xe2\x82\xac'
MENDED_NAME = 'a "b" \\ \n \x01 \ufffd \u20ac'
# With the launch, and the kernel, at each end of an arrow.
ARROWS = [
    ("cudaGraphLaunch", "node0"),
    ("cudaGraphLaunch", "node1"),
    ("cudaGraphLaunch", "node2"),
    ("cudaLaunchKernel", "at once"),
    ("cudaLaunchKernel", "early"),
    ("cudaLaunchKernel", "scale(float*)"),
    ("cudaMemcpy", "Memcpy HtoD (Pageable -> Device)"),
    ("over before", "cudaLaunchKernel"),
]
KERNELS = [
    ("scale(float*)", 0, 10),
    ("crossing", 8, 15),
    ("early", 99, 105),
    ("over before", 190, 195),
    ("at once", 300, 310),
    ("node0", 420, 430),
    ("node1", 430, 440),
    ("node2", 435, 438),
    (MENDED_NAME, 500, 1501),
]
RANGES = [("first", -100, 50), ("inner", -90, -80), ("second", -50, 120)]
MEMORY_IN_USE = [(0, 100), (10, 150), (20, 50)]
# The first record.
BASE = -100


def export(source, folder, extension, *options):
    path = folder / f"out{extension}"
    run("convert", *(source if isinstance(source, list) else [source]), "-o", path, *options)
    return path


def awkward(folder, name="awkward.nvvp"):
    profile = Profile(folder / name)
    profile.device(0, "Test GPU", numMultiprocessors=80)
    profile.command("./app")
    stream = {"deviceId": 0, "contextId": 1, "streamId": 7}
    shape = {"gridX": 2, "gridY": 3, "gridZ": 4, "blockX": 32, "blockY": 1, "blockZ": 1}
    shape |= {"registersPerThread": 20, "staticSharedMemory": 16, "dynamicSharedMemory": 32}
    for (kernel, start, end), correlation in zip(KERNELS, [1, 0, 2, 3, 4, 5, 5, 5, 0], strict=True):
        stored = {"scale(float*)": "_Z5scalePf", MENDED_NAME: ODD_NAME}.get(kernel, kernel)
        profile.kernel(stored, start, end, correlation, **stream, **shape)
    for correlation, start in enumerate([-20, 100, 200, 300], 1):
        profile.call(LAUNCH, start, start + 10, correlation)
    profile.call(GRAPH_LAUNCH, 400, 410, 5)
    profile.call(MEMCPY, 2000, 2100, 6)
    profile.copy(1, 2010, 2050, 4096, 6, srcKind=1, dstKind=3, **stream)
    profile.timed("SYNCHRONIZATION", 2020, 2090, type=3, contextId=1, streamId=7, cudaEventId=-1)
    for text, start, end in RANGES:
        profile.range(text, start, end, domain="app")
    profile.markers += 1
    profile.marker(1, 600, "mark")
    not_a_number = struct.pack("<d", float("nan"))
    profile.add("MARKER_DATA", id=1, category=3, payloadKind=0, payload=not_a_number)
    for start, end, size in [(EPOCH, EPOCH + 20, 100), (EPOCH + 10, 0, 50)]:
        profile.add("MEMORY", start=start, end=end, bytes=size, memoryKind=3, address=size)
    profile.kernel("untimed", -EPOCH, -EPOCH, **stream)
    return profile.save()


def crowded(folder, count):
    """Kernels that all cross, ranges that all nest, and every fraction of a microsecond."""
    profile = Profile(folder / "crowded.nvvp")
    for index in range(count):
        profile.kernel("crossing", index, count + 2 * index, streamId=7)
        profile.range("nested", index, 10 * count - index)
    for index in range(2000):
        start = 10 * count + index * (index + 1) // 2
        profile.kernel("touching", start, start + index + 1, streamId=8)
    return profile.save()
