"""Whatever a table looks up or sorts by itself must equal SQLite's answer on a real copy."""

import itertools
import random
import sqlite3
from collections import Counter

import pytest
from support import LAUNCH, Profile
from test_query import query, schema, values

TABLES = ("kernels", "memcpys", "gpu_ops", "api_calls", "ranges", "cupti_runtime")
NAMES = ["a", "A", "b", "5", "5.0", "é", "_Z1fv", "f()"]
OPERANDS = [
    *("NULL", "0", "5", "-1", "5.0", "5.5", "-0.5", "40", "1e19", "-1e19", "9e999", "x'35'"),
    *("'5'", "' 5 '", "'5.0'", "'5.5'", "'4e1'", "'5x'", "''", "'a'", "'f()'"),
    *("9223372036854775807", "-9223372036854775808", "9223372036854775808.0"),
    *("CAST(5 AS INTEGER)", "CAST(5 AS TEXT)", "'a' COLLATE NOCASE"),
]
COMPARISONS = ("=", "<", "<=", ">", ">=", "IS", "!=")


@pytest.fixture(scope="module")
def pair(tmp_path_factory):
    """Two processes with tangled, tied and missing values, and an ordinary database of them."""
    folder = tmp_path_factory.mktemp("lookups")
    chance = random.Random(1)

    def span():
        start = chance.randrange(1, 600)
        return start, start + chance.choice([1, 1, 2, 5, 9, 40, 500])

    for pid in (5, 40):
        profile = Profile(folder / f"{pid}.nvvp", pid=pid)
        for _ in range(150):
            place = {"streamId": chance.choice([0, 5, 7]), "deviceId": chance.randrange(2)}
            profile.kernel(chance.choice(NAMES), *span(), chance.randrange(50), **place)
            profile.copy(1, *span(), chance.randrange(9), chance.randrange(50), **place)
            profile.call(LAUNCH, *span(), chance.randrange(50), thread=chance.randrange(1, 3))
            profile.range(chance.choice(NAMES), *span(), domain=chance.choice([None, "a", "5"]))
        profile.call(LAUNCH, 300, 5)
        profile.add("RUNTIME", start=0, end=0, processId=pid)
        profile.save()
    copy = sqlite3.connect(":memory:")
    tables = schema()
    for table in TABLES:
        columns = [f'"{row["column"]}" {row["type"]}' for row in tables[table]]
        copy.execute(f"CREATE TABLE {table}({', '.join(columns)})")
        marks = ", ".join("?" * len(columns))
        copy.executemany(
            f"INSERT INTO {table} VALUES({marks})", values(f"SELECT * FROM {table}", folder)
        )
    return folder, copy


def assert_same_rows(pair, selects):
    folder, copy = pair
    for first in range(0, len(selects), 200):
        part = selects[first : first + 200]
        sql = " UNION ALL ".join(f"SELECT {n}, * FROM ({one})" for n, one in enumerate(part))
        ours, theirs = Counter(values(sql, folder)), Counter(copy.execute(sql))
        assert theirs
        assert not {part[row[0]] for row in (ours - theirs) + (theirs - ours)}


@pytest.mark.parametrize("column", ["id", "start_ns", "end_ns", "correlation", "process", "name"])
def test_constants_of_every_type(pair, column):
    tests = [f"{how} {operand}" for how in COMPARISONS for operand in OPERANDS]
    tests += [f"IN ({a}, {b})" for a, b in itertools.pairwise(OPERANDS)]
    tests += [f"BETWEEN {a} AND {b}" for a, b in itertools.pairwise(OPERANDS)]
    summary = "SELECT count(*), total(id * id) FROM"
    selects = [f"{summary} {t} WHERE {column} {test}" for t in TABLES[1:3] for test in tests]
    assert_same_rows(pair, selects + [f"{summary} kernels WHERE {column} {test}" for test in tests])


@pytest.mark.parametrize("inner", ["kernels", "api_calls", "ranges", "cupti_runtime"])
def test_joins(pair, inner):
    links = [
        "b.id = a.launch_id",
        "b.id BETWEEN a.id - 2 AND a.id + 2",
        "b.start_ns < a.end_ns AND b.end_ns > a.start_ns",
        "b.start_ns >= a.start_ns AND b.end_ns <= a.end_ns",
        "b.start_ns <= a.start_ns AND b.end_ns >= a.end_ns",
        "b.start_ns >= a.start_ns AND b.end_ns >= a.end_ns + 400",
        "b.end_ns BETWEEN a.start_ns - 0.5 AND a.end_ns || ''",
        "b.start_ns > a.start_ns AND b.end_ns = a.end_ns",
        "b.start_ns = a.end_ns OR b.end_ns = a.start_ns",
        "b.duration_ns = a.name",
        "b.duration_ns IN (a.name, a.stream, a.stream || '', a.stream + 0.0)",
        "b.id = a.id AND b.duration_ns IN (SELECT name FROM ranges)",
        "b.id < a.id AND (b.start_ns, b.duration_ns) IN (SELECT start_ns, name FROM ranges)",
    ]
    if inner != "cupti_runtime":
        links += [f"b.process = a.process AND b.name = a.name AND {link}" for link in links[:6]]
        links += ["b.name = a.stream", "b.name = a.stream + 0 AND b.process = a.process"]
    if inner in ("kernels", "api_calls"):
        links += ["b.process = a.process AND b.correlation = a.correlation"]
        links += ["b.correlation < a.correlation", "b.correlation IS a.correlation"]
    totals = "SELECT count(*), count(b.id), total(a.id * b.id) FROM kernels a"
    joins = ("JOIN", "CROSS JOIN", "LEFT JOIN")
    assert_same_rows(pair, [f"{totals} {j} {inner} b ON {link}" for j in joins for link in links])


@pytest.mark.parametrize("order", ["", "DESC", "NULLS LAST", "COLLATE NOCASE"])
def test_orders(pair, order):
    folder, copy = pair
    filters = ["1", "stream = 5", "stream IN (7, 0)", "name = 5", "start_ns > 99 AND end_ns < 400"]
    for column, where in itertools.product(["id", "start_ns", "correlation", "name"], filters):
        shown = f"lower({column})" if "NOCASE" in order else column
        sql = f"SELECT {shown} FROM kernels WHERE {where} ORDER BY {column} {order}"
        assert values(sql, folder) == copy.execute(sql).fetchall(), sql


def test_groups_and_neighbours(pair):
    columns = ("name", "domain", "duration_ns", "thread")
    selects = [f"SELECT {column}, sum(id) FROM ranges GROUP BY {column}" for column in columns]
    selects += [f"SELECT DISTINCT {column}, 0 FROM ranges" for column in columns]
    selects += [
        f"""SELECT id, (SELECT b.{column} FROM gpu_ops b WHERE b.stream = a.stream AND {where}
            ORDER BY b.{column} {order} LIMIT 1) FROM kernels a"""
        for column in ("start_ns", "correlation", "id")
        for where in ("1", f"b.{column} < a.{column}", "b.start_ns < a.end_ns AND b.end_ns > 300")
        for order in ("ASC", "DESC")
    ]
    assert_same_rows(pair, selects)


@pytest.mark.parametrize(
    ("link", "columns"),
    [
        ("c.id = k.launch_id", "id"),
        ("c.process = k.process AND c.correlation = k.correlation", "correlation,process"),
        ("c.start_ns < k.end_ns AND c.end_ns > k.start_ns", "start_ns,end_ns"),
        ("c.start_ns <= k.start_ns AND c.end_ns >= k.end_ns", "start_ns,end_ns"),
    ],
)
def test_joins_are_looked_up(pair, link, columns):
    plan = query(f"EXPLAIN QUERY PLAN SELECT 1 FROM kernels k JOIN api_calls c ON {link}", pair[0])
    assert sorted(plan[-1]["detail"].split(":")[-1].split(",")) == sorted(columns.split(","))
