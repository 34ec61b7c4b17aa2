import re
from collections.abc import Iterator
from pathlib import Path

from support import ROOT, report_names

WINDOW = "from=1000000000 to=1050000000"
REQUESTS = [
    "timeline/outline Host=localhost:9470",
    f"timeline/viewport {WINDOW} buckets=64 lanes=0,1,2 counters=0 groups=0",
    f"timeline/viewport {WINDOW} buckets=8 search=pool groups=0,1",
    "timeline/viewport from=-9 to=9000000000000000 buckets=8 critical=1 lanes=3,4",
    *(f"timeline/details ref={table}:1" for table in ("op", "call", "range", "sync", "overhead")),
    f"timeline/details ref=op:2 {WINDOW}",
    "timeline/search search=cuda pick=next time=1000000000",
    "timeline/search search=pool pick=previous ref=op:9",
    "timeline/search search=a pick=longest",
    f"timeline/span {WINDOW}",
    "overview/charts Host=[::1]:80",
    "overview/tables Host=127.0.0.1",
    "overview/findings",
    "kernels",
    "kernel name=convolve",
    "networks",
    "reports",
    "counters",
    "report name=gpu device=0,1 stream=7 process=1 range=ProfilerStep#1 by=stream,shape",
    "report name=api sort=total_ns descending=1 filter=cuda offset=1 by=process,thread",
    "diff/runs",
    "diff before=0 after=0,0",
    "sql/schema",
    "sql/cancel id=7",
]


def make(_scratch: Path) -> Iterator[bytes]:
    reports = [f"report name={name} limit=5 sort=name from=1 match=." for name in report_names()]
    yield from (request.replace(" ", "\n").encode() for request in REQUESTS + reports)
    queries = re.findall(r"```sql\n(.*?)```", (ROOT / "docs/sql.md").read_text(), re.S)
    queries += ["SELECT demangle('_Z1fv'), 'a' REGEXP 'a+', arg(1, 'grid'), x'00ff', 1e999"]
    yield from (f"sql\nid=1\ntext={' '.join(query.split())}".encode() for query in queries)
