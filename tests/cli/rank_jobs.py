"""Writes the traces of a made-up job whose clock offsets, waits and straggler are known."""

import random
from dataclasses import dataclass, field

from kineto import LATE, kernel, launch, save, span
from support import EPOCH

US, MS = 1000, 1_000_000
ALL_REDUCE = "ncclDevKernel_AllReduce_Sum_f32_RING_LL"
# The bytes of each step's collectives, which move at 10 bytes a nanosecond.
SIZES = (4_000_000, 1_000_000)
RATE = 10
# Ranks end a collective up to this far apart.
END_SPREAD = 4 * US


@dataclass
class Rank:
    number: int
    offset: int
    now: int = 0
    waiting: int = 0
    events: list = field(default_factory=list)

    def stamp(self, time):
        return (LATE * US + time + self.offset) / US

    def run(self, name, end, **arguments):
        correlation, start, length = len(self.events) + 1, self.now, (end - self.now) / US
        call = launch(self.stamp(start - 9 * US), 3 + correlation % 3, correlation)
        operator = span("cpu_op", f"aten::{name[:8]}", self.stamp(start - 10 * US), 8)
        work = kernel(name, self.stamp(start), length, correlation, **arguments)
        self.events += [operator, call, work]
        self.now = end


class Job:
    """Each rank computes, then reduces within its group. The straggler is late in each round."""

    def __init__(self, ranks, steps=6, seed=1, farthest=2000 * MS):
        self.draw = random.Random(seed)
        self.steps = steps
        self.ranks = [Rank(n, self.draw.randint(-farthest, farthest)) for n in range(ranks)]

    def run(self, straggler=None, delay=MS, on_host=False, groups=None, described=True):
        """`groups` has, for each of SIZES, the lists of ranks that reduce together."""
        everyone = [list(range(len(self.ranks)))]
        for _ in range(self.steps):
            for size, lists in zip(SIZES, groups or [everyone, everyone], strict=True):
                for rank in self.ranks:
                    extra = delay if rank.number == straggler else 0
                    rank.now += 5 * US + (extra if on_host else 0)
                    length = self.draw.randint(3 * MS, 3 * MS + 60 * US)
                    rank.run("gemm", rank.now + length + (0 if on_host else extra))
                for members in lists:
                    self.reduce(size, members, described)
        return self

    def reduce(self, size, members, described):
        arguments = {
            "Collective name": "allreduce",
            "In msg nelems": size // 4,
            "Out msg nelems": size // 4,
            "Group size": len(members),
            "dtype": "Float",
            "Process Group Name": str(members[0]),
            "Process Group Ranks": str(members[:30]),
        }
        last = max(self.ranks[member].now for member in members)
        for rank in (self.ranks[member] for member in members):
            rank.waiting += last - rank.now
            end = last + size // RATE + self.draw.randint(0, END_SPREAD)
            rank.run(ALL_REDUCE, end, **(arguments if described else {}))

    def offset_of(self, number, reference=0):
        return self.ranks[number].offset - self.ranks[reference].offset

    def save(self, folder):
        folder.mkdir(exist_ok=True)
        for rank in self.ranks:
            about = {"rank": rank.number, "world_size": len(self.ranks)}
            name = f"rank{rank.number}.pt.trace.json"
            save(folder, rank.events, name, distributedInfo=about, baseTimeNanoseconds=EPOCH)
        return folder


def file_of(folder, number):
    return folder / f"rank{number}.pt.trace.json"


def damage(folder):
    """Rank 2 is missing, 3 died at once, and 5 while it wrote."""
    file_of(folder, 2).unlink()
    file_of(folder, 3).write_bytes(b"")
    whole = file_of(folder, 5).read_bytes()
    file_of(folder, 5).write_bytes(whole[: len(whole) * 2 // 3])
    return folder
