"""Times the summary of an Nsight export beside sqlite3, and exits with 1 if a target is missed."""

import json
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

from timing import measure, median_of, start

ROWS = 4_000_000
KERNLANE_RUNS_PER_ROUND = 3
CUPTI = "CUPTI_ACTIVITY_KIND_"
# A title, the export to repeat, and the ratio to reach.
CASES: list[tuple[str, str, int]] = [
    ("Kernels and calls", "v2024_5_cloverleaf", 5),
    ("Mostly OS calls", "v2024_6_llm_nvtx", 5),
    ("Mostly NVTX, with 18,500 names", "v2026_2_two_gpus_before", 5),
]
# What sqlite3 groups each table by. It is spared the medians, the links and the busy time.
GROUPS = {
    f"{CUPTI}KERNEL": "demangledName",
    f"{CUPTI}MEMCPY": "copyKind",
    f"{CUPTI}MEMSET": "memKind",
    f"{CUPTI}RUNTIME": "nameId",
    f"{CUPTI}SYNCHRONIZATION": "syncType",
    "NVTX_EVENTS": "coalesce(text, textId)",
    "OSRT_API": "nameId",
}


def timeline_tables(database: sqlite3.Connection) -> list[str]:
    present = {name for (name,) in database.execute("SELECT name FROM sqlite_master")}
    return [table for table in GROUPS if table in present]


def repeat_timeline(database: sqlite3.Connection) -> None:
    """Appends copies of the timeline, each later than the last and with its own correlation ids."""

    def ask(sql: str) -> int:
        return int(database.execute(sql).fetchone()[0])

    counts = {table: ask(f"SELECT count(*) FROM {table}") for table in timeline_tables(database)}
    first = min(ask(f"SELECT min(start) FROM {table}") for table in counts)
    period = max(ask(f"SELECT max(end) FROM {table}") for table in counts) - first + 1
    ids = ask(f"SELECT max(correlationId) - min(correlationId) + 1000 FROM {CUPTI}RUNTIME")
    steps = {"start": period, "end": period, "correlationId": ids}
    for table, count in counts.items():
        columns = [row[1] for row in database.execute(f"PRAGMA table_info({table})")]
        shifted = ", ".join(f'"{c}" + ?1 * {steps[c]}' if c in steps else f'"{c}"' for c in columns)
        database.executemany(
            f"INSERT INTO {table} SELECT {shifted} FROM {table} WHERE rowid <= {count}",
            [(copy,) for copy in range(1, -(-ROWS // sum(counts.values())))],
        )
    database.commit()


def grow(original: Path, folder: Path) -> Path:
    grown = folder / f"{original.stem}_{ROWS}.sqlite"
    if not grown.exists():
        draft = grown.with_suffix(".draft")
        shutil.copyfile(original, draft)
        with closing(sqlite3.connect(draft)) as database:
            database.execute("PRAGMA journal_mode = OFF")
            repeat_timeline(database)
        draft.rename(grown)
    grown.read_bytes()  # Into the page cache.
    return grown


def check_agreement(kernlane: Path, export: Path, database: sqlite3.Connection) -> None:
    rows = json.loads(subprocess.check_output([kernlane, "report", "gpu", export, "--format=json"]))
    kernels = [row for row in rows if row["kind"] == "kernel"]
    ours = sum(row["calls"] for row in kernels), sum(row["total_ns"] for row in kernels)
    if ours != database.execute(f"SELECT count(*), sum(end - start) FROM {CUPTI}KERNEL").fetchone():
        sys.exit(f"{export}: kernlane and SQLite disagree about the kernels")


def compare(title: str, kernlane: Path, export: Path, target: int, rounds: int) -> bool:
    with closing(sqlite3.connect(f"file:{export}?immutable=1", uri=True)) as database:
        check_agreement(kernlane, export, database)
        sql = "".join(
            f"SELECT {GROUPS[table]}, count(*), sum(end - start) AS total, avg(end - start), "
            f"min(end - start), max(end - start) FROM {table} GROUP BY 1 ORDER BY total DESC;"
            for table in timeline_tables(database)
        )
    their_runs, our_runs = [], []
    for _ in range(rounds):
        their_runs.append(measure(["sqlite3", "-readonly", export, sql]))
        our_runs += [measure([kernlane, "summary", export]) for _ in range(KERNLANE_RUNS_PER_ROUND)]
    theirs, ours = median_of(their_runs), median_of(our_runs)
    ratio = theirs.seconds / ours.seconds
    met = ratio >= target
    verdict = f"{target}x: {'met' if met else 'MISSED'}"
    print(
        f"| {title}, {export.stat().st_size / 1e6:.0f} MB | {theirs.seconds:.2f} s "
        f"| {ours.seconds:.3f} s, {ours.peak_mib:.0f} MiB | {ratio:.1f}x "
        f"| {theirs.cpu_seconds / ours.cpu_seconds:.1f}x "
        f"| {verdict} |",
        flush=True,
    )
    return met


def main() -> int:
    options = start(__doc__, rounds=3)
    print("| 4 M rows | `sqlite3` | kernlane | Faster by | By CPU time | Target |")
    print("|---|---|---|---|---|---|")
    met = []
    for title, name, target in CASES:
        export = grow(options.shared / "corpus/nsys" / f"{name}.sqlite", options.inputs)
        met.append(compare(title, options.kernlane, export, target, options.rounds))
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
