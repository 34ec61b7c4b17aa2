"""Builds Nsight Systems exports, and reads what `nsys stats` printed."""

import csv
import re
import sqlite3
from contextlib import closing

from support import CORPUS, EPOCH, PID, PREFIX

EXPORTS = {path.stem: path for path in sorted((CORPUS / "nsys").glob("*.sqlite"))} or {
    "no corpus": None
}
NONE = 2**32 - 1


def global_id(pid=PID, thread=0, machine=1):
    return machine << 48 | pid << 24 | thread


class Export:
    """An export with only the tables and columns that a test fills. What a row lacks is NULL."""

    def __init__(self, path, epoch=EPOCH):
        self.path = path
        self.tables = {}
        self.strings = {}  # Ids count from 0, as Nsight's do.
        if epoch:
            self.add("TARGET_INFO_SESSION_START_TIME", utcEpochNs=epoch)

    def string(self, text):
        return self.strings.setdefault(text, len(self.strings))

    def add(self, table, /, **columns):
        self.tables.setdefault(table, []).append(columns)

    def setting(self, name, value, table="META_DATA_EXPORT"):
        self.add(table, name=name, value=value)

    def work(self, table, start, end, correlation=0, pid=PID, machine=1, **columns):
        place = {"deviceId": 0, "contextId": 1, "streamId": 7, "correlationId": correlation}
        owner = global_id(pid, 0, machine)
        self.add(PREFIX + table, start=start, end=end, globalPid=owner, **(place | columns))

    def kernel(self, name, start, end, correlation=0, **columns):
        self.work("KERNEL", start, end, correlation, demangledName=self.string(name), **columns)

    def on_host(self, table, start, end, pid=PID, thread=1, machine=1, **columns):
        self.add(table, start=start, end=end, globalTid=global_id(pid, thread, machine), **columns)

    def call(self, name, start, end, correlation=0, **columns):
        named = {"nameId": self.string(name), "correlationId": correlation, "eventClass": 0}
        self.on_host(PREFIX + "RUNTIME", start, end, **(named | columns))

    def launch(self, name, start, duration, correlation, **owner):
        self.call("cudaLaunchKernel_v7000", start, start + 2, correlation, **owner)
        owner.pop("thread", None)
        self.kernel(name, start + 5, start + 5 + duration, correlation, **owner)

    def nvtx(self, text, start, end=None, kind=59, **columns):
        self.on_host("NVTX_EVENTS", start, end, text=text, eventType=kind, **columns)

    def save(self):
        self.path.unlink(missing_ok=True)
        with closing(sqlite3.connect(self.path)) as database:
            database.execute("PRAGMA synchronous = OFF")
            database.execute("CREATE TABLE StringIds(id INTEGER PRIMARY KEY, value TEXT)")
            database.executemany(
                "INSERT INTO StringIds VALUES(?, CAST(? AS TEXT))",
                [(number, text) for text, number in self.strings.items()],
            )
            for table, rows in self.tables.items():
                columns = sorted({name for row in rows for name in row})
                quoted = ", ".join(f'"{name}"' for name in columns)
                database.execute(f"CREATE TABLE {table}({quoted})")
                database.executemany(
                    f"INSERT INTO {table} VALUES({', '.join('?' * len(columns))})",
                    [[row.get(name) for name in columns] for row in rows],
                )
            database.commit()
        return self.path


def printed_tables(name):
    """The tables that `nsys stats` printed for an export, each as a list of rows by heading."""
    folder = CORPUS / "expected/nsys-stats"
    for path in sorted(folder.glob(f"{name}.*_sum.csv")):
        yield list(csv.DictReader(path.read_text().splitlines()))
    for path in folder.glob(f"{name}.txt"):
        for block in re.split(r"\n\s*\n", path.read_text().strip("\n")):
            heading, _, *lines = block.splitlines()
            keys = re.split(r"\s{2,}", heading.strip())
            yield [
                dict(zip(keys, line.strip().split(None, len(keys) - 1), strict=True))
                for line in lines
            ]
