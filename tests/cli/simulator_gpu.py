"""The simulated GPU: streams, SMs, copy engines, managed memory and collectives.

It follows the CUDA programming guide, and uses none of kernlane's code. Times are nanoseconds.
"""

import math
from collections import deque
from dataclasses import dataclass, field

from simulator_clock import Moment

SMS = 80
DEFAULT_STREAM = 7
TO_DEVICE, TO_HOST = "HtoD", "DtoH"


@dataclass(frozen=True)
class Costs:
    """Typical figures of the corpus's real traces, a V100's where there is one."""

    between_calls: int = 1_500  # assumed
    launch_call: int = 9_000  # alexnet_cuda_sync, nccl_args
    copy_call: int = 9_000  # nccl_args
    event_call: int = 2_400  # v12_pytorch_pyprof_v100
    wait_call: int = 1_500  # nccl_args
    sync_call: int = 3_800  # v16_nccl_nvlink_8xv100, with nothing to wait for
    malloc_call: int = 200_000  # v12_pytorch_pyprof_v100
    free_call: int = 340_000  # v16_nccl_nvlink_8xv100
    graph_call: int = 4_600  # v2025_5_cuda_graph
    graph_call_per_node: int = 800  # cuda_graph_nvidia
    launch_latency: int = 1_100  # v12_pytorch_pyprof_v100, from the call's end
    queued_gap: int = 1_000  # v12_pytorch_pyprof_v100, between kernels that were ready
    graph_gap: int = 64  # cuda_graph_nvidia
    wake_up: int = 3_500  # v18_streams_16k_kernels, from the work's end to the call's
    copy_setup: int = 1_500  # v16_nccl_nvlink_8xv100
    staged_tail: int = 40_000  # v26_small_t4: a pageable upload outlasts its call
    pinned_bytes_per_ns: float = 12.0  # v12_unified_memory_2xgtx1080
    pageable_bytes_per_ns: float = 4.6  # v26_small_t4
    fault_service: int = 165_000  # v12_unified_memory_2xgtx1080; assumed for the CPU's faults
    fault_bytes: int = 704 << 10  # the same, migrated for each group of faults
    migration_bytes_per_ns: float = 10.0  # the same
    collective_setup: int = 20_000  # assumed
    collective_bytes_per_ns: float = 10.0  # nccl_args
    collective_blocks: int = 2  # v16_nccl_nvlink_8xv100
    queue_depth: int = 1_024  # assumed
    call_jitter: float = 0.1
    kernel_jitter: float = 0.02


@dataclass(eq=False)
class Managed:
    """Unified memory, which is all on one side."""

    size: int
    address: int = 0x7F00_0000_0000
    on_gpu: bool = False


@dataclass(frozen=True)
class Kernel:
    name: str
    duration: int  # alone on the GPU, without faults
    blocks: int = 16 * SMS
    touches: Managed | None = None


@dataclass(eq=False)
class Stream:
    id: int
    blocking: bool = True
    last: Moment | None = None


@dataclass(eq=False)
class Work:
    """A kernel or a copy, as a profiler would record it."""

    name: str
    stream: Stream
    correlation: int = 0
    start: int = 0
    end: int = 0
    blocks: int = 0  # none for a copy
    size: int = 0  # of a copy or a collective
    pinned: bool = True
    started: Moment = field(default_factory=Moment)


@dataclass(frozen=True)
class Paging:
    kind: str  # TO_DEVICE, TO_HOST, "GPU fault" or "CPU fault"
    start: int
    end: int
    address: int
    size: int


@dataclass(eq=False)
class Resident:
    """A kernel that has SMs, or waits for some."""

    work: Work
    left: float
    granted: int = 0
    done: Moment = field(default_factory=Moment)

    @property
    def wanted(self):
        return min(self.work.blocks, SMS)


class Multiprocessors:
    """Older kernels take the SMs that they can fill, and younger ones run on what is left."""

    def __init__(self, clock):
        self.clock = clock
        self.residents = []
        self.updated = 0
        self.plans = 0

    def admit(self, work, duration, urgent=False):
        resident = Resident(work, duration)
        self.residents.insert(0 if urgent else len(self.residents), resident)
        self.share()
        return resident

    def finish_in(self, resident, duration):
        self.share()
        resident.left = duration
        self.share()

    def share(self):
        now, free, soonest = self.clock.now, SMS, math.inf
        for resident in list(self.residents):
            resident.left -= (now - self.updated) * resident.granted / resident.wanted
            if resident.left < 0.5:
                self.residents.remove(resident)
                self.clock.reach(resident.done)
                continue
            resident.granted = min(resident.wanted, free)
            free -= resident.granted
            if resident.granted:
                soonest = min(soonest, resident.left * resident.wanted / resident.granted)
                if resident.work.started.time is None:
                    self.clock.reach(resident.work.started)
        self.updated = now
        self.plans += 1
        if soonest < math.inf:
            self.clock.start(self.share_again(now + math.ceil(soonest), self.plans))

    def share_again(self, time, plan):
        yield time
        if plan == self.plans:
            self.share()


class Gpu:
    def __init__(self, clock, costs):
        self.clock = clock
        self.costs = costs
        self.default_stream = Stream(DEFAULT_STREAM)
        self.streams = [self.default_stream]
        self.multiprocessors = Multiprocessors(clock)
        self.engine_free = {TO_DEVICE: 0, TO_HOST: 0}
        self.queue = deque(maxlen=costs.queue_depth)
        self.works = []
        self.paging = []

    def create_stream(self, blocking=False):
        self.streams.append(Stream(12 + len(self.streams), blocking))
        return self.streams[-1]

    def ahead_of(self, stream):
        """The legacy default stream and the blocking streams wait for each other."""
        if stream is self.default_stream:
            streams = [other for other in self.streams if other.blocking]
        else:
            streams = [stream, self.default_stream] if stream.blocking else [stream]
        return [other.last for other in streams if other.last]

    def outstanding(self):
        return [stream.last for stream in self.streams if stream.last]

    def room_in_queue(self):
        if len(self.queue) == self.queue.maxlen:
            yield self.queue[0]

    def mark(self, stream, *others):
        """Puts an event, or a wait for the others, into a stream."""
        ahead, done = [*self.ahead_of(stream), *others], Moment()

        def process():
            yield from ahead
            self.clock.reach(done)

        stream.last = done
        self.clock.start(process())
        return done

    def submit(self, work, running, gap=None):
        """Puts work into its stream. `running` is the process of the work itself."""
        ahead, done = self.ahead_of(work.stream), Moment()
        arrival = self.clock.now + self.costs.launch_latency
        gap = self.costs.queued_gap if gap is None else gap

        def process():
            yield from ahead
            yield max([arrival, *(moment.time + gap for moment in ahead)])
            yield from running
            work.start, work.end = work.started.time, self.clock.now
            self.clock.reach(done)

        work.stream.last = done
        self.works.append(work)
        self.clock.start(process())
        return done

    def compute(self, work, duration, managed):
        resident = self.multiprocessors.admit(work, duration)
        yield work.started
        if managed and not managed.on_gpu:
            stall = self.migrate(managed, TO_DEVICE) - self.clock.now
            self.multiprocessors.finish_in(resident, duration + stall)
        yield resident.done

    def copy(self, work):
        """Each direction has one engine, which serves copies in the order they become ready."""
        costs = self.costs
        rate = costs.pinned_bytes_per_ns if work.pinned else costs.pageable_bytes_per_ns
        start = max(self.clock.now, self.engine_free[work.name])
        work.end = start + costs.copy_setup + round(work.size / rate)
        self.engine_free[work.name] = work.end
        yield start
        self.clock.reach(work.started)
        yield work.end

    def all_reduce(self, work, arrivals, rank):
        """The kernel spins until every rank's has started, then the data goes round a ring."""
        resident = self.multiprocessors.admit(work, math.inf, urgent=True)
        yield work.started
        self.clock.reach(arrivals[rank])
        yield from arrivals
        sent = work.size * 2 * (len(arrivals) - 1) / len(arrivals)
        transfer = self.costs.collective_setup + round(sent / self.costs.collective_bytes_per_ns)
        self.multiprocessors.finish_in(resident, transfer)
        yield resident.done

    def migrate(self, managed, direction):
        """Faults the pages over, a group at a time, and returns when the last arrives."""
        costs, time = self.costs, self.clock.now
        fault = "GPU fault" if direction == TO_DEVICE else "CPU fault"
        for offset in range(0, managed.size, costs.fault_bytes):
            place = managed.address + offset, min(costs.fault_bytes, managed.size - offset)
            served = time + costs.fault_service
            end = served + round(place[1] / costs.migration_bytes_per_ns)
            self.paging.append(Paging(fault, time, end, *place))
            self.paging.append(Paging(direction, served, end, *place))
            time = end
        managed.on_gpu = direction == TO_DEVICE
        return time
