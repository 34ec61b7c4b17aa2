"""Times joins in `kernlane query` beside sqlite3, and exits with 1 if kernlane is slower."""

import shutil
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

from against_nvprof import grow
from timing import Command, measure, median_of, start

ROWS = 2_200_000  # Which hold just over a million kernels.
KERNELS = "CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL"
CALLS = "CUPTI_ACTIVITY_KIND_RUNTIME"
# It holds every column that the join reads, which is sqlite3's best case.
INDEX = f"CREATE INDEX calls_by_correlation ON {CALLS}(correlationId, start)"
THEIR_JOIN = (
    "SELECT count(*), sum(k.start - c.start) "
    f"FROM {KERNELS} k JOIN {CALLS} c ON c.correlationId = k.correlationId"
)
OUR_JOIN = "SELECT count(*), sum(k.start_ns - c.start_ns) FROM kernels k JOIN api_calls c "
LINKS = {
    "`launch_id`": "ON c.id = k.launch_id",
    "`process` and `correlation`": "USING (process, correlation)",
}


def with_index(profile: Path) -> Path:
    indexed = profile.with_suffix(".indexed.sqlite")
    if not indexed.exists():
        draft = shutil.copyfile(profile, indexed.with_suffix(".draft"))
        with closing(sqlite3.connect(draft)) as database:
            database.executescript(f"{INDEX}; ANALYZE")
        draft.rename(indexed)
    indexed.read_bytes()  # Into the page cache.
    return indexed


def compare(title: str, peer: Command, kernlane: Command, rounds: int) -> bool:
    pairs = [(measure(peer), measure(kernlane)) for _ in range(rounds)]
    theirs, ours = (median_of(runs) for runs in zip(*pairs, strict=True))
    their_answer, answer = (run.output.splitlines()[-1] for run in (theirs, ours))
    if answer != their_answer or int(answer.split(",")[0]) < 1_000_000:
        sys.exit(f"{title}: sqlite3 answered {their_answer}, and kernlane {answer}")
    met = ours.seconds <= theirs.seconds
    print(
        f"| {title} | {theirs.seconds:.2f} s, {theirs.cpu_seconds:.2f} s of CPU "
        f"| {ours.seconds:.2f} s, {ours.cpu_seconds:.2f} s of CPU "
        f"| {theirs.seconds / ours.seconds:.1f}x | 1x: {'met' if met else 'MISSED'} |",
        flush=True,
    )
    return met


def main() -> int:
    options = start(__doc__, rounds=7)
    profile = grow(options.shared, "v18_streams_16k_kernels", ROWS, options.inputs)
    peer: Command = ["sqlite3", "-readonly", "-csv", with_index(profile), THEIR_JOIN]
    query: Command = [options.kernlane, "query", profile, "--format", "csv", "--sql"]

    print("| Joined by | sqlite3 | kernlane | Faster by | Target |\n|---|---|---|---|---|")
    met = [
        compare(title, peer, [*query, OUR_JOIN + link], options.rounds)
        for title, link in LINKS.items()
    ]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
