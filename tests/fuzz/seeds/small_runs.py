"""What the seeds of several formats are made from."""

from collections.abc import Iterator
from typing import Any

import workloads
from interface import VERSION_1
from klt_spec import read_blocks
from simulator_gpu import TO_DEVICE

Rows = list[dict[str, Any]]
# The source of the fixture that has two rows in every table.
EVERY_TABLE = 3


def rows_of(block: Any) -> Rows:
    return [
        {
            key: cell.decode(errors="replace") if key in block.texts else cell
            for key, cell in row.items()
            if cell is not None
        }
        for row in block.rows
    ]


def every_table() -> dict[str, Rows]:
    blocks = read_blocks(VERSION_1)
    return {block.table: rows_of(block) for block in blocks if block.source == EVERY_TABLE}


def groups(names: list[str], size: int) -> Iterator[list[str]]:
    for first in range(0, len(names), size):
        yield names[first : first + size]


def simulated_ranks() -> list[Any]:
    """Two ranks make each kind of call in each of three steps."""
    program = workloads.Program(seed=1, ranks=2)
    program.step_count = 3
    kernels = program.kernels(2)
    for host in program.hosts:
        side, event = host.gpu.create_stream(), host.rank.create_event()
        for _ in program.steps(host):
            host.malloc()
            host.copy(TO_DEVICE, 4096, pinned=False)
            host.launch_graph(kernels)
            host.record(event)
            host.wait_event(event, side)
            host.all_reduce(4096, side)
            host.synchronize()
    program.machine.run()
    return list(program.machine.ranks)
