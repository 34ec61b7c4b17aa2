"""Builds what an Arm NN runtime of 20.08 would send, without any of kernlane's code."""

import struct
import zlib

RETENTION, EXECUTION, DATA, LABEL = range(4)
START, END = 0x8000_0000_0000_0001, 0x8000_0000_0000_0002
# Times given to a Stream count from here.
BOOT = 10**12


def text(words):
    raw = words.encode() + b"\0"
    return struct.pack("<I", len(raw)) + raw + bytes(-len(raw) % 4)


def with_offsets(records):
    """A table of offsets from its own start, then the records."""
    places = [4 * len(records) + sum(map(len, records[:n])) for n in range(len(records))]
    return struct.pack(f"<{len(places)}I", *places) + b"".join(records)


def counter(uid, name, *, absolute=False, multiplier=1.0, cores=1):
    fixed = struct.pack("<HHIHHd", uid, uid + cores - 1, 0, 0, absolute, multiplier)
    return fixed + struct.pack("<III", 32, 32, 0) + text(name)


class Stream:
    """Its labels have other GUIDs than libstdc++'s hashes, as those of an Android build do."""

    def __init__(self, pid=77):
        self.bytes = b""
        self.next_guid = 0
        fields = struct.pack("<10I", 0x45495434, 1 << 22, 4096, pid, 0, 0, 0, 0, 40, 0)
        self.packet(0, fields + struct.pack("<III", 1 << 16, 0x04010000, 1 << 22))
        for guid, name in (START, "start_of_life"), (END, "end_of_life"):
            self.message("IQQ", 2, guid, self.label(name))

    def packet(self, header, body):
        self.bytes += struct.pack("<II", header, len(body)) + body

    def message(self, layout, *values, tail=b""):
        self.packet(0x04010000, struct.pack("<" + layout, *values) + tail)

    def guid(self):
        self.next_guid += 1
        return self.next_guid - 1

    def label(self, words):
        guid = 1 << 63 | zlib.crc32(words.encode()) << 8
        self.message("IQ", 0, guid, tail=text(words))
        return guid

    def link(self, kind, head, tail, attribute):
        attribute = self.label(attribute) if isinstance(attribute, str) else attribute
        self.message("IIQQQQ", 3, kind, self.guid(), head, tail, attribute)

    def entity(self, kind, **properties):
        guid = self.guid()
        self.message("IQ", 1, guid)
        for key, value in {"type": kind, **properties}.items():
            self.link(LABEL, guid, self.label(value), key)
        return guid

    def lifetime(self, entity, start, end, thread=1):
        for event_class, time in (START, start), (END, end):
            if time is not None:
                guid = self.guid()
                self.message("IQIQ", 4, BOOT + time, thread, guid)
                self.link(EXECUTION, entity, guid, event_class)

    def network(self, *names):
        """A chain of layers. Returns its GUID, and those of the layers and their workloads."""
        network = self.entity("network")
        layers = [self.entity("layer", name=name) for name in names]
        workloads = [self.entity("workload", backendId="CpuRef") for _ in names]
        for layer, workload in zip(layers, workloads, strict=True):
            self.link(RETENTION, network, layer, "child")
            self.link(RETENTION, layer, workload, "child")
        for producer, consumer in zip(layers, layers[1:], strict=False):
            self.link(RETENTION, producer, consumer, "connection")
        return network, layers, workloads

    def inference(self, network, start, end, runs=(), thread=1):
        inference = self.entity("inference")
        self.link(RETENTION, network, inference, "execution_of")
        for workload, *times in runs:
            execution = self.entity("workload_execution")
            self.link(RETENTION, inference, execution, "child")
            self.link(RETENTION, workload, execution, "execution_of")
            self.lifetime(execution, *times, thread)
        self.lifetime(inference, start, end, thread)
        return inference

    def directory(self, category, *counters):
        name = text(category)
        record = struct.pack("<III", len(counters) << 16, 12 + len(name), 12) + name
        tables = struct.pack("<6I", 0, 24, 0, 24, 1 << 16, 24)
        self.packet(0x00020000, tables + with_offsets([record + with_offsets(counters)]))

    def sample(self, time, values, header=0x0C000000, job=None):
        body = struct.pack("<Q", BOOT + time) + (b"" if job is None else struct.pack("<Q", job))
        self.packet(header, body + b"".join(struct.pack("<HI", *pair) for pair in values.items()))

    def save(self, folder):
        (folder / "capture.bin").write_bytes(self.bytes)
        return folder / "capture.bin"
