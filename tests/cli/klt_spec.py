"""A .klt reader written from docs/klt-format.md, to hold that page to the program."""

import itertools
import struct
import zlib
from dataclasses import dataclass

import zstandard

HEADER = struct.Struct("<8sIIIIIIQqq")


@dataclass
class Block:
    offset: int
    size: int
    table: str
    source: int
    start: int
    end: int
    rows: list
    texts: set  # The columns whose bytes are text.


def varint(data, at):
    value = shift = 0
    while True:
        value |= (data[at] & 0x7F) << shift
        at, shift = at + 1, shift + 7
        if data[at - 1] < 0x80:
            return value, at


def protobuf_fields(data):
    at = 0
    while at < len(data):
        tag, at = varint(data, at)
        value, at = varint(data, at)
        if tag & 7 == 2:
            value, at = data[at : at + value], at + value
        yield tag >> 3, value


def unzigzag(value):
    return (value >> 1) ^ -(value & 1)


def wrap(value):
    return (value + 2**63) % 2**64 - 2**63


def decode_column(entry, stored, rows, before):
    storage, predictor, width, bias, seed, byte_count, has_nulls = (
        entry.get(tag, 0) for tag in range(2, 9)
    )
    size = width * rows + byte_count + (has_nulls and (rows + 7) // 8)
    plain = zstandard.ZstdDecompressor().decompress(stored, max_output_size=size) if size else b""
    assert len(plain) == size
    numbers = []
    above = unzigzag(seed)
    for row in range(rows):
        residual = int.from_bytes(plain[row : width * rows : rows], "little")
        predicted = before[row] if predictor == 2 else above if predictor == 1 else 0
        above = wrap(predicted + unzigzag(bias) + unzigzag(residual))
        numbers.append(above)
    values = numbers
    if storage == 1:
        values = [struct.unpack("<d", struct.pack("<q", number))[0] for number in numbers]
    elif storage > 1:
        ends = itertools.accumulate(numbers, initial=width * rows)
        values = [plain[first:last] for first, last in itertools.pairwise(ends)]
    nulls = int.from_bytes(plain[width * rows + byte_count :], "little")
    return numbers, [None if nulls >> row & 1 else value for row, value in enumerate(values)]


def read_blocks(path):
    data = path.read_bytes()
    assert data[:16] == b"\x89KLT\r\n\x1a\n" + struct.pack("<II", 1, zlib.crc32(data[:12]))
    blocks = []
    offset = 16
    while offset < len(data):
        sync, head_crc, directory_size, size, crc, source, rows, sequence, start, end = (
            HEADER.unpack_from(data, offset)
        )
        at = offset + HEADER.size + directory_size
        assert (sync, sequence) == (bytes.fromhex("f54b4c429c3da70e"), len(blocks))
        assert (head_crc, crc) == (
            zlib.crc32(data[offset + 12 : at]),
            zlib.crc32(data[at : at + size]),
        )
        directory = list(protobuf_fields(data[offset + HEADER.size : at]))
        decoded = [{} for _ in range(rows)]
        numbers, texts = None, set()
        for entry in (dict(protobuf_fields(value)) for tag, value in directory if tag == 2):
            numbers, values = decode_column(entry, data[at : at + entry.get(9, 0)], rows, numbers)
            at += entry.get(9, 0)
            if entry.get(2) == 2:
                texts.add(entry[1].decode())
            for row, value in zip(decoded, values, strict=True):
                row[entry[1].decode()] = value
        table = dict(directory)[1].decode()
        blocks.append(Block(offset, at - offset, table, source, start, end, decoded, texts))
        offset = at
    assert blocks[-1].table == "FileEnd"
    return blocks


def read_tables(path):
    tables = {}
    for block in read_blocks(path):
        tables.setdefault(block.table, []).extend(block.rows)
    return tables
