import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from armnn_stream import DATA, Stream, counter, text, with_offsets


def inferences() -> Any:
    stream = Stream()
    network, layers, workloads = stream.network("input", "convolve", "output")
    stream.link(DATA, layers[0], layers[1], 0)
    stream.inference(network, 100, 900, [(workloads[0], 110, 300), (workloads[1], 300, 800)])
    stream.inference(network, 1000, None, [(workloads[1], 1100, None)], thread=2)
    return stream


def counters() -> Any:
    stream = Stream()
    stream.directory("Runtime", counter(0, "loads"), counter(1, "heat", absolute=True, cores=2))
    device = with_offsets([struct.pack("<II", 7 << 16 | 2, 8) + text("cpu")])
    counter_set = with_offsets([struct.pack("<II", 8 << 16 | 1, 8) + text("events")])
    tables = struct.pack("<6I", 1 << 16, 24, 1 << 16, 24 + len(device), 0, 24)
    stream.packet(0x00020000, tables + device + counter_set)
    stream.packet(0x00040000, struct.pack("<IHH", 10_000, 0, 1))  # A selection.
    for time in (10, 20, 30):
        stream.sample(time, {0: time, 1: 5, 2: 6})
    stream.sample(40, {0: 1}, header=0x0C080000, job=1)
    stream.sample(50, {0: 2}, header=0x0C090000, job=1)
    return stream


def big_endian() -> bytes:
    metadata = struct.pack(">10I", 0x45495434, 1 << 22, 4096, 7, 40, 40, 40, 40, 52, 0)
    metadata += b"Armnn 22.0\0\0" + struct.pack(">3I", 1 << 16, 0x04010000, 1 << 22)
    packets = {
        0: metadata,
        0x04010000: struct.pack(">IQIQIQ", 1, 5, 4, 1000, 1, 6),
        0x0C000000: struct.pack(">QHI", 1000, 1, 2),
    }
    return b"".join(struct.pack(">II", kind, len(body)) + body for kind, body in packets.items())


def make(_scratch: Path) -> Iterator[bytes]:
    yield from (inferences().bytes, counters().bytes, counters().bytes + inferences().bytes)
    yield big_endian()
