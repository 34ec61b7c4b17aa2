import random
import struct
from collections.abc import Iterator
from pathlib import Path

import armnn_seeds
import json_seeds
import sqlite_seeds
from corruption import wild
from export_cases import awkward
from interface import VERSION_1
from klt_spec import HEADER, read_blocks
from klt_writer import encode_block, write_klt
from simulator_traces import write_kineto, write_nvprof
from small_runs import Rows, every_table, groups, rows_of, simulated_ranks
from support import run

Table = tuple[str, Rows, int]  # With its source.
# Most tables refer to these.
SHARED = ("Source", "StringTable", "DEVICE", "CONTEXT", "RUNTIME", "GpuKernel", "MetricName")


def raw_frame(content: bytes) -> bytes:
    """A Zstandard frame that holds its content as it is, where a mutation can change a value."""
    block = (len(content) << 3 | 1).to_bytes(3, "little")
    return b"\x28\xb5\x2f\xfd\xa0" + struct.pack("<I", len(content)) + block + content


def unsealed(block: bytes) -> bytes:
    """Leaves the checksums and the sequence number to klt_seal.cpp."""
    sync, _, directory, payload, _, source, rows, _, start, end = HEADER.unpack_from(block)
    head: bytes = HEADER.pack(sync, 0, directory, payload, 0, source, rows, 0, start, end)
    return head + block[HEADER.size :]


def encode(tables: list[Table]) -> bytes:
    blocks = [encode_block(0, *table, pack=raw_frame) for table in [*tables, ("FileEnd", [], 0)]]
    start: bytes = VERSION_1.read_bytes()[:16]
    return start + b"".join(map(unsealed, blocks))


def with_odd_values(tables: list[Table], chance: random.Random) -> list[Table]:
    """A value's bytes lie in eight planes, so mutations would seldom make the extremes."""
    copies = [(name, [dict(row) for row in rows], source) for name, rows, source in tables]
    for _, rows, _ in copies:
        for row in chance.sample(rows, min(len(rows), 2)):
            for key in chance.sample(list(row), len(row) // 6):
                if isinstance(row[key], int | float):
                    row[key] = wild(chance, row[key], chance.choice(rows).get(key, row[key]))
    return copies


def conversions(scratch: Path) -> Iterator[Path]:
    ranks = simulated_ranks()
    for number, inputs in enumerate(
        [
            [write_kineto(rank, scratch / f"rank{rank.number}.json") for rank in ranks],
            [write_nvprof(ranks[0], scratch / "rank.nvvp")],
            [awkward(scratch)],
            [armnn_seeds.inferences().save(scratch)],
            [json_seeds.every_kind(scratch)],
            [sqlite_seeds.nsight_export(scratch, list(sqlite_seeds.NSIGHT_TABLES))],
        ]
    ):
        run("convert", *inputs, "--no-align", "-o", scratch / f"{number}.klt")
        yield scratch / f"{number}.klt"


def make(scratch: Path) -> Iterator[bytes]:
    numbered = every_table()
    files = [
        [(name, numbered[name], 0) for name in (*SHARED, *group, "SourceEnd")]
        for group in groups([name for name in numbered if name not in SHARED], 8)
    ]
    for path in conversions(scratch):
        data, blocks = path.read_bytes(), read_blocks(path)
        # The real writer's has predictors, narrow planes and compressed columns.
        yield data[:16] + b"".join(unsealed(data[b.offset : b.offset + b.size]) for b in blocks)
        files.append([(block.table, rows_of(block), block.source) for block in blocks[:-1]])
    chance = random.Random(1)
    for tables in files:
        yield encode(tables)
        yield from (encode(with_odd_values(tables, chance)) for _ in range(4))


def make_samples(scratch: Path) -> Iterator[bytes]:
    """kernlane's is the only writer of PC samples that needs no toolkit."""
    numbered = every_table()
    names = ("StringTable", "InstructionSamples", "SampleTotals")
    source = write_klt(scratch / "samples.klt", {name: numbered[name] for name in names})
    run("convert", source, "-o", scratch / "samples.dat")
    yield (scratch / "samples.dat").read_bytes()
