"""Seeded damage to a trace: to its bytes, or to its values inside a file that stays well formed."""

import functools
import gzip
import re
import sqlite3
from contextlib import closing

from klt_spec import read_blocks
from klt_writer import encode_block

EXTREMES = (0, 1, -1, 255, 2**16, 2**31 - 1, -(2**31), 2**32 - 1, 2**53, 2**62, 2**63 - 1, -(2**63))
ODD_REALS = (0.0, -1.0, 5e-324, 1e308, float("inf"), float("nan"))
ODD_JSON = (b"null", b'""', b"[]", b"{}", b"1e308", b"-1e-9", b"true", b'"0x"', b"9" * 30)


def wild(random, value, neighbour):
    """A value of the same type. Another row's makes twins and cycles."""
    if random.random() < 0.3:
        return neighbour
    if isinstance(value, float):
        return random.choice(ODD_REALS)
    if isinstance(value, bytes):
        return random.choice((b"", value[:1], b"\xff" * len(value), random.randbytes(64)))
    if isinstance(value, str):
        return random.choice(("", "\0", "<" * 5000, "_Z" + "N" * 99))
    near = value + random.choice((1, -1, 10**4, -(10**4), 10**9)) if value else 2
    return random.choice((*EXTREMES, *[near] * 6 * (abs(near) < 2**63)))


def damage_bytes(random, original, copy):
    data = bytearray(original.read_bytes())
    for _ in range(random.choice((1, 1, 3, 20))):
        at, other = random.randrange(len(data) + 1), random.randrange(len(data) + 1)
        size = random.choice((1, 1, 4, 8, 512))
        data[at : at + size] = random.choice(
            (random.randbytes(size), bytes(size), b"\xff" * size, data[other : other + size], b"")
        )
    copy.write_bytes(data[: random.randrange(len(data) + 1)] if random.random() < 0.1 else data)


@functools.cache
def blocks_of(path):
    return read_blocks(path)


def damage_klt(random, original, copy):
    data, blocks = original.read_bytes(), blocks_of(original)
    parts = [data[block.offset : block.offset + block.size] for block in blocks]
    filled = [number for number, block in enumerate(blocks) if block.rows and block.rows[0]]
    for number in random.sample(filled, min(len(filled), random.choice((2, 8, 30)))):
        block = blocks[number]
        rows = [
            {key: cell.decode() if key in block.texts else cell for key, cell in row.items()}
            for row in block.rows[:200]
        ]
        for _ in range(3):
            row = random.choice(rows)
            key = random.choice(list(row))
            row[key] = wild(random, row[key], random.choice(rows)[key])
        parts[number] = encode_block(number, block.table, rows, block.source)
    copy.write_bytes(data[: blocks[0].offset] + b"".join(parts))


def damage_database(random, original, copy):
    copy.write_bytes(original.read_bytes())
    with closing(sqlite3.connect(copy)) as database, database:
        database.text_factory = lambda text: text.decode(errors="replace")
        database.execute("PRAGMA synchronous = OFF")
        names = database.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
        for (table,) in names:
            cursor = database.execute(f'SELECT rowid, * FROM "{table}" LIMIT 200')
            rows = cursor.fetchall()
            for _ in range(random.choice((0, 1, 5)) if rows else 0):
                row, index = random.choice(rows), random.randrange(1, len(rows[0]))
                value = wild(random, row[index], random.choice(rows)[index])
                value = random.choice((None, "text", 1.5, b"", *[value] * 30))
                column = cursor.description[index][0]
                if not (column in ("_id_", "id") and not isinstance(value, int)):
                    change = f'UPDATE OR IGNORE "{table}" SET "{column}" = ? WHERE rowid = ?'
                    database.execute(change, (value, row[0]))


def damage_json(random, original, copy):
    data = original.read_bytes()
    parts = re.split(rb"(?<=[:\[, ])(-?\d+(?:\.\d+)?)(?=[,\]}\s])", gzip.decompress(data))
    for _ in range(random.choice((1, 5, 40))):
        extreme = str(random.choice(EXTREMES)).encode()
        neighbour = parts[random.randrange(1, len(parts), 2)]
        parts[random.randrange(1, len(parts), 2)] = random.choice(
            (extreme, extreme, neighbour, random.choice(ODD_JSON))
        )
    copy.write_bytes(b"".join(parts))
    if random.random() < 0.3:
        damage_bytes(random, copy, copy)


def damage(random, original, copy):
    by_value = {
        ".klt": damage_klt,
        ".nvvp": damage_database,
        ".sqlite": damage_database,
        ".gz": damage_json,
    }.get(original.suffix, damage_bytes)
    (by_value if random.random() < 0.75 else damage_bytes)(random, original, copy)
