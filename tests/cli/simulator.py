"""A seeded model of CUDA programs, to know what a change to one would really give back.

A program is written by calling a Thread's methods. Machine.run() then plays all threads forward.
"""

import contextlib
import functools
import itertools
import random
from collections import defaultdict
from dataclasses import dataclass

from simulator_clock import Clock, Moment
from simulator_gpu import TO_DEVICE, TO_HOST, Costs, Gpu, Stream, Work

ALL_REDUCE = "ncclKernel_AllReduce_RING_LL_Sum_float"
# A larger upload from pageable memory holds the host until it has been staged.
LARGEST_UNSTAGED = 64 << 10


@dataclass(eq=False)
class Event:
    id: int
    stream: Stream | None = None
    correlation: int = 0
    done: Moment | None = None


@dataclass
class Call:
    name: str
    thread: int
    correlation: int
    start: int
    end: int = 0
    stream: Stream | None = None
    event: Event | None = None  # as it was at the time of the call


@dataclass
class Range:
    name: str
    thread: int
    start: int = 0
    end: int = 0


def scripted(method):
    """Calling the method adds it to the thread's script, to be played later."""

    @functools.wraps(method)
    def add(self, *arguments, **options):
        self.script.append(method(self, *arguments, **options))

    return add


class Thread:
    def __init__(self, rank, number):
        self.rank = rank
        self.gpu = rank.gpu
        self.clock = rank.gpu.clock
        self.costs = rank.gpu.costs
        self.id = rank.pid + number
        self.script = []
        self.pause = 0
        # Apart, so that a mend which drops calls leaves each kernel as long as it was.
        self.call_noise = random.Random(f"calls {rank.machine.seed} {self.id}")
        self.kernel_noise = random.Random(f"kernels {rank.machine.seed} {self.id}")

    def spend(self, cost):
        return self.clock.now + round(
            cost * self.call_noise.lognormvariate(0, self.costs.call_jitter)
        )

    def enter(self, name, cost, stream=None):
        """Begins a call, and spends what it costs when it has nothing to wait for."""
        yield self.spend(self.pause)
        self.pause = self.costs.between_calls
        call = Call(name, self.id, next(self.rank.correlations), self.clock.now, stream=stream)
        self.rank.calls.append(call)
        yield self.spend(cost)
        call.end = self.clock.now
        return call

    def enter_launch(self, name, cost, stream):
        call = yield from self.enter(name, cost, stream or self.gpu.default_stream)
        yield from self.gpu.room_in_queue()
        call.end = self.clock.now
        return call

    def block(self, call, moments):
        yield from moments
        if moments:
            yield max(moment.time for moment in moments) + self.costs.wake_up
        call.end = self.clock.now

    def submit_kernel(self, call, kernel, gap=None):
        noise = self.kernel_noise.lognormvariate(0, self.costs.kernel_jitter)
        speed = self.rank.speed * self.rank.machine.speedups.get(kernel.name, 1)
        work = Work(kernel.name, call.stream, call.correlation, blocks=kernel.blocks)
        running = self.gpu.compute(work, round(kernel.duration * noise / speed), kernel.touches)
        return self.gpu.submit(work, running, gap)

    @scripted
    def launch(self, kernel, stream=None):
        call = yield from self.enter_launch("cudaLaunchKernel", self.costs.launch_call, stream)
        self.gpu.queue.append(self.submit_kernel(call, kernel))

    @scripted
    def launch_graph(self, kernels, stream=None):
        cost = self.costs.graph_call + self.costs.graph_call_per_node * len(kernels)
        call = yield from self.enter_launch("cudaGraphLaunch", cost, stream)
        for node, kernel in enumerate(kernels):
            done = self.submit_kernel(call, kernel, self.costs.graph_gap if node else None)
        self.gpu.queue.append(done)

    @scripted
    def all_reduce(self, size, stream=None):
        call = yield from self.enter_launch("cudaLaunchKernel", self.costs.launch_call, stream)
        blocks = self.costs.collective_blocks
        work = Work(ALL_REDUCE, call.stream, call.correlation, blocks=blocks, size=size)
        arrivals = self.rank.machine.arrivals[next(self.rank.collectives)]
        running = self.gpu.all_reduce(work, arrivals, self.rank.number)
        self.gpu.queue.append(self.gpu.submit(work, running))

    @scripted
    def copy(self, direction, size, stream=None, pinned=True, blocking=False):
        """cudaMemcpy if `blocking`, else cudaMemcpyAsync, which pageable memory also blocks."""
        name = "cudaMemcpy" if blocking else "cudaMemcpyAsync"
        call = yield from self.enter_launch(name, self.costs.copy_call, stream)
        work = Work(direction, call.stream, call.correlation, size=size, pinned=pinned)
        done = self.gpu.submit(work, self.gpu.copy(work))
        self.gpu.queue.append(done)
        if direction == TO_DEVICE and not pinned:
            if blocking or size > LARGEST_UNSTAGED:
                yield work.started
                yield work.end - self.costs.staged_tail
                call.end = self.clock.now
        elif blocking or not pinned:
            yield from self.block(call, [done])

    @scripted
    def record(self, event, stream=None):
        stream = stream or self.gpu.default_stream
        call = yield from self.enter("cudaEventRecord", self.costs.event_call, stream)
        event.stream, event.correlation = stream, call.correlation
        event.done = self.gpu.mark(stream)
        call.event = Event(**vars(event))

    @scripted
    def wait_event(self, event, stream=None):
        stream = stream or self.gpu.default_stream
        call = yield from self.enter("cudaStreamWaitEvent", self.costs.wait_call, stream)
        call.event = Event(**vars(event))
        self.gpu.mark(stream, event.done)

    @scripted
    def synchronize_event(self, event):
        call = yield from self.enter("cudaEventSynchronize", self.costs.sync_call)
        call.event = Event(**vars(event))
        yield from self.block(call, [event.done])

    @scripted
    def synchronize_stream(self, stream=None):
        stream = stream or self.gpu.default_stream
        call = yield from self.enter("cudaStreamSynchronize", self.costs.sync_call, stream)
        yield from self.block(call, self.gpu.ahead_of(stream))

    @scripted
    def synchronize(self):
        call = yield from self.enter("cudaDeviceSynchronize", self.costs.sync_call)
        yield from self.block(call, self.gpu.outstanding())

    @scripted
    def malloc(self):
        yield from self.enter("cudaMalloc", self.costs.malloc_call)

    @scripted
    def free(self):
        call = yield from self.enter("cudaFree", 0)
        yield from self.block(call, self.gpu.outstanding())
        yield self.spend(self.costs.free_call)
        call.end = self.clock.now

    @scripted
    def work(self, duration):
        yield self.spend(duration)

    @scripted
    def touch(self, managed):
        if managed.on_gpu:
            yield self.gpu.migrate(managed, TO_HOST)

    @scripted
    def post(self, moment):
        """Lets go the threads that `pend` on the moment."""
        self.clock.reach(moment)
        yield moment

    @scripted
    def pend(self, moment):
        yield moment

    @scripted
    def stamp(self, named_range, edge):
        setattr(named_range, edge, self.clock.now)
        yield self.clock.now

    @contextlib.contextmanager
    def range(self, name):
        named_range = Range(name, self.id)
        self.rank.ranges.append(named_range)
        self.stamp(named_range, "start")
        yield
        self.stamp(named_range, "end")


class Rank:
    """A process with a GPU of its own. Its trace's times are later by `clock_offset`."""

    def __init__(self, machine, number, clock_offset):
        self.machine = machine
        self.number = number
        self.pid = 4000 + 100 * number
        self.clock_offset = clock_offset
        self.speed = 1
        self.gpu = Gpu(machine.clock, machine.costs)
        self.threads = []
        self.calls = []
        self.ranges = []
        self.correlations = itertools.count(1)
        self.collectives = itertools.count()
        self.events = itertools.count(1)

    def create_thread(self):
        self.threads.append(Thread(self, len(self.threads)))
        return self.threads[-1]

    def create_event(self):
        return Event(next(self.events))


class Machine:
    def __init__(self, seed=0, ranks=1, costs=None):
        self.seed = seed
        self.costs = costs or Costs()
        self.clock = Clock()
        self.speedups = {}  # by the kernel's name
        offsets = random.Random(f"clocks {seed}")
        self.ranks = [
            Rank(self, number, offsets.randrange(-20_000_000, 20_000_000) if number else 0)
            for number in range(ranks)
        ]
        self.arrivals = defaultdict(lambda: [Moment() for _ in self.ranks])

    def run(self):
        """Returns the true span: from the first call's start to the end of all calls and work."""
        for rank in self.ranks:
            for thread in rank.threads:
                self.clock.start(itertools.chain.from_iterable(thread.script))
        self.clock.run()
        records = [record for rank in self.ranks for record in rank.calls + rank.gpu.works]
        return max(record.end for record in records) - min(record.start for record in records)
