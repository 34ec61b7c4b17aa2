"""A client of Arm NN's profiling protocol, for what the real runtime cannot be made to do."""

import os
import socket
import struct
import time

ADDRESS = b"\0gatord_namespace".ljust(108, b"\0")
ACKNOWLEDGE, REQUEST_DIRECTORY, SELECT, ACTIVATE, DEACTIVATE = 1, 3, 4, 6, 7
MESSAGES, CAPTURE = 0x0401, 0x0C00
START, END = 0xEE499457A86532EF, 0x960C28B8CCCDCD90
LABELS = {
    "name": 0x909D3EEBF6BFCD62,
    "type": 0xC5031B33CCAC0E68,
    "backendId": 0x96E857C526D091B7,
    "child": 0xFD94D6A03F278213,
    "execution_of": 0x8192F722EC25ECA4,
    "layer": 0xCCDAD13E4A72DA0D,
    "workload": 0xD9F0B6A9AF97C96E,
    "network": 0xEA0290C68091F947,
    "inference": 0xD0893523889C4742,
    "workload_execution": 0x8D2AC15CCAA455B3,
    "start_of_life": 0xD9D7A6FE9F9C626D,
    "end_of_life": 0xA9AB7C9A29AC3388,
    "only layer": 1 << 63 | 1,
    "Mock": 1 << 63 | 2,
}
# By category: name, first and last UID, and counter set. The one set counts one at a time.
COUNTERS = {
    "ArmNN_Runtime": [("Network loads", 0, 0, 0), ("Inferences run", 4, 4, 0)],
    "Npu": [("Cycles", 5, 8, 1), ("Stalls", 9, 9, 1), ("Heat", 10, 10, 0)],
}


def raw_time():
    return time.clock_gettime_ns(time.CLOCK_MONOTONIC_RAW)


class Client:
    def __init__(self, order="<", software="Armnn 22.0", counters=COUNTERS):
        self.order, self.software, self.counters = order, software, counters
        self.guids = iter(range(1 << 62))
        self.socket = socket.socket(socket.AF_UNIX)
        self.socket.settimeout(30)
        self.socket.connect(ADDRESS)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.socket.close()

    def pack(self, layout, *values):
        return struct.pack(self.order + layout, *values)

    def text(self, text):
        return self.pack("I", len(text) + 1) + text.encode().ljust((len(text) + 4) // 4 * 4, b"\0")

    def packet(self, kind, body):
        return self.pack("II", kind << 16, len(body)) + body

    def send(self, kind, body):
        self.socket.sendall(self.packet(kind, body))

    def receive(self):
        """As in Arm NN, the body must be there as soon as the header is."""
        word, size = struct.unpack(self.order + "II", self.socket.recv(8))
        body = self.socket.recv(size) if size else b""
        assert len(body) == size
        return word >> 16, body

    def commands(self, count):
        return [self.receive()[0] for _ in range(count)]

    def introduce(self, has_attributes=True):
        texts = f"{self.software}\0mock\0".encode()
        name = 40 + len(self.software) + 1
        head = self.pack(
            "10I", 0x45495434, 1 << 22, 4096, os.getpid(), 0, 0, 40, name, 40 + len(texts), 0
        )
        listed = MESSAGES if has_attributes else 0
        self.send(0, head + texts + self.pack("3I", 1 << 16, listed << 16, 1 << 22))

    def table(self, records):
        offsets = [4 * len(records) + sum(map(len, records[:i])) for i in range(len(records))]
        return self.pack(f"{len(records)}I", *offsets) + b"".join(records)

    def category(self, name, counters):
        records = [
            self.pack("IIIdIII", last << 16 | first, counter_set, 0, 1.0, 32, 32, 0)
            + self.text(counter)
            for counter, first, last, counter_set in counters
        ]
        head = self.pack("III", len(records) << 16, 12 + len(self.text(name)), 12)
        return head + self.text(name) + self.table(records)

    def send_directory(self):
        sets = self.table([self.pack("II", 1 << 16 | 1, 8) + self.text("Events")])
        categories = self.table([self.category(*item) for item in self.counters.items()])
        head = self.pack("6I", 0, 24, 1 << 16, 24, len(self.counters) << 16, 24 + len(sets))
        self.send(2, head + sets + categories)

    def shake_hands(self, expected=(ACKNOWLEDGE, ACTIVATE, REQUEST_DIRECTORY)):
        """Returns the period and the UIDs that the server selects, which are echoed."""
        self.introduce()
        assert self.commands(len(expected)) == list(expected)
        self.send_directory()
        kind, body = self.receive()
        assert kind == SELECT
        self.send(SELECT, body)
        period, *uids = struct.unpack(f"{self.order}I{len(body) // 2 - 2}H", body)
        return period, uids

    def expect_to_be_quietened(self):
        assert [self.receive(), self.receive()] == [(DEACTIVATE, b""), (SELECT, b"")]

    def label(self, guid, text):
        return self.pack("IQ", 0, guid) + self.text(text)

    def event(self, guid, at):
        return self.pack("IQIQ", 4, at, os.getpid(), guid)

    def link(self, kind, head, tail, attribute):
        return self.pack("IIQQQQ", 3, kind, next(self.guids), head, tail, attribute)

    def entity(self, messages, parents, times=(), **properties):
        guid = next(self.guids)
        messages.append(self.pack("IQ", 1, guid))
        messages += [self.link(3, guid, LABELS[v], LABELS[k]) for k, v in properties.items()]
        messages += [self.link(0, head, guid, LABELS[role]) for role, head in parents.items()]
        for at, event_class in zip(times, (START, END), strict=False):
            event = next(self.guids)
            messages += [self.event(event, at), self.link(1, guid, event, event_class)]
        return guid

    def load_network(self):
        messages = [self.label(guid, text) for text, guid in LABELS.items()]
        messages.append(self.pack("IQQ", 2, START, LABELS["start_of_life"]))
        messages.append(self.pack("IQQ", 2, END, LABELS["end_of_life"]))
        self.network = self.entity(messages, {}, type="network")
        layer = self.entity(messages, {"child": self.network}, type="layer", name="only layer")
        self.workload = self.entity(messages, {"child": layer}, type="workload", backendId="Mock")
        self.send(MESSAGES, b"".join(messages))

    def infer(self, count=1, duration=1000, clock=raw_time):
        for _ in range(count):
            end = clock()
            messages, times = [], (end - duration, end)
            whole = self.entity(messages, {"execution_of": self.network}, times, type="inference")
            parents = {"child": whole, "execution_of": self.workload}
            self.entity(messages, parents, times, type="workload_execution")
            self.send(MESSAGES, b"".join(messages))

    def sample(self, uid, value, at=None):
        self.send(CAPTURE, self.pack("QHI", raw_time() if at is None else at, uid, value))

    def start(self, inferences=0):
        self.shake_hands()
        self.load_network()
        self.infer(inferences)
        return self

    def flood(self):
        """Sends far more than a socket holds, which ends only if someone reads it."""
        self.socket.sendall(self.packet(MESSAGES, self.label(1, "x" * 4000)) * 1000)
