"""Programs for the simulator, varied by seed. Each flawed one can also be built mended."""

import random
from dataclasses import replace

from simulator import Machine
from simulator_clock import Moment
from simulator_gpu import SMS, TO_DEVICE, TO_HOST, Kernel, Managed

US, MS, KIB, MIB = 1_000, 1_000_000, 1 << 10, 1 << 20
NAMES = ("convolve", "normalize", "activate", "multiply", "pool", "accumulate")
BUCKETS = 3


class Program:
    """What all workloads share: a machine, and sizes drawn from the seed."""

    def __init__(self, seed, ranks=1):
        self.machine = Machine(seed, ranks)
        self.draw = random.Random(seed).randint
        self.step_count = self.draw(18, 22)
        self.hosts = [rank.create_thread() for rank in self.machine.ranks]
        self.host = self.hosts[0]

    def kernels(self, count, shortest=150 * US, longest=350 * US):
        """Six kinds in turn, each of which fills the GPU."""
        kinds = [
            Kernel(name, self.draw(shortest, longest), SMS * self.draw(8, 64)) for name in NAMES
        ]
        return [kinds[index % len(kinds)] for index in range(count)]

    def steps(self, host=None):
        for step in range(self.step_count):
            with (host or self.host).range(f"ProfilerStep#{step}"):
                yield step


def launch_all(host, kernels, stream=None):
    for kernel in kernels:
        host.launch(kernel, stream)


def read_result(host):
    host.copy(TO_HOST, 4)
    host.synchronize_stream()


def repeat(program, kernels):
    for _ in program.steps():
        launch_all(program.host, kernels)
        read_result(program.host)
    return program.machine


def healthy(seed):
    program = Program(seed)
    return repeat(program, program.kernels(program.draw(24, 36)))


def launch_bound(seed, mended=False):
    program = Program(seed)
    host, kernels = program.host, program.kernels(program.draw(50, 80), 2 * US, 4 * US)
    for _ in program.steps():
        if mended:
            host.launch_graph(kernels)
        else:
            launch_all(host, kernels)
        read_result(host)
    return program.machine


def needless_sync(seed, mended=False):
    program = Program(seed)
    host, kernels = program.host, program.kernels(program.draw(24, 36), 30 * US, 70 * US)
    synchronize = host.synchronize if seed % 2 else host.synchronize_stream
    for _ in program.steps():
        for kernel in kernels:
            host.launch(kernel)
            if not mended:
                synchronize()
        read_result(host)
    return program.machine


def pageable_copies(seed, mended=False):
    program = Program(seed)
    host, kernels = program.host, program.kernels(program.draw(18, 24))
    upload, download = program.draw(6, 12) * MIB, program.draw(1, 4) * MIB
    manner = {"pinned": mended, "blocking": seed % 2 == 1}
    for _ in program.steps():
        host.copy(TO_DEVICE, upload, **manner)
        launch_all(host, kernels)
        host.copy(TO_HOST, download, **manner)
        host.synchronize_stream()
    return program.machine


def small_copies(seed, mended=False):
    program = Program(seed)
    host, kernels = program.host, program.kernels(program.draw(12, 18))
    sizes = [program.draw(1, 8) * KIB for _ in range(program.draw(40, 70))]
    for _ in program.steps():
        for size in [sum(sizes)] if mended else sizes:
            host.copy(TO_DEVICE, size, blocking=seed % 2 == 1)
        launch_all(host, kernels)
        read_result(host)
    return program.machine


def serial_copies(seed, mended=False):
    program = Program(seed)
    host, kernels = program.host, program.kernels(program.draw(18, 24))
    upload, download = program.draw(12, 24) * MIB, program.draw(4, 12) * MIB
    if mended:
        double_buffer(program, kernels, upload, download)
        return program.machine
    for _ in program.steps():
        host.copy(TO_DEVICE, upload)
        launch_all(host, kernels)
        host.copy(TO_HOST, download)
        host.synchronize_stream()
    return program.machine


def double_buffer(program, kernels, upload, download):
    host = program.host
    inward, compute, outward = (host.gpu.create_stream() for _ in range(3))
    buffers = [[host.rank.create_event() for _ in range(3)] for _ in range(2)]
    for step in program.steps():
        uploaded, computed, downloaded = buffers[step % 2]
        if step >= len(buffers):
            host.synchronize_event(downloaded)
        host.copy(TO_DEVICE, upload, inward)
        host.record(uploaded, inward)
        host.wait_event(uploaded, compute)
        launch_all(host, kernels, compute)
        host.record(computed, compute)
        host.wait_event(computed, outward)
        host.copy(TO_HOST, download, outward)
        host.record(downloaded, outward)
    host.synchronize()


def allocation(seed, mended=False):
    program = Program(seed)
    host, kernels = program.host, program.kernels(program.draw(18, 24))
    buffers = range(program.draw(2, 4))
    for step in program.steps():
        if not mended or step == 0:
            for _ in buffers:
                host.malloc()
        launch_all(host, kernels)
        host.copy(TO_HOST, 4)
        # On odd seeds it is the first cudaFree that waits for the step's work.
        if seed % 2 == 0:
            host.synchronize_stream()
        if not mended or step == program.step_count - 1:
            for _ in buffers:
                host.free()
        if seed % 2 == 1:
            host.synchronize_stream()
    return program.machine


def unified_memory(seed, mended=False):
    program = Program(seed)
    host, kernels = program.host, program.kernels(program.draw(18, 24))
    managed = Managed(program.draw(2, 5) * MIB)
    kernels[0] = replace(kernels[0], name="gather", touches=managed)
    for _ in program.steps():
        if not mended:
            host.touch(managed)
        launch_all(host, kernels)
        host.synchronize()
    return program.machine


def low_occupancy(seed, mended=False):
    program = Program(seed)
    kernels = program.kernels(program.draw(18, 24))
    narrow = Kernel("scan_rows", program.draw(1_000 * US, 1_600 * US), program.draw(4, 16))
    spread = replace(narrow, duration=narrow.duration * narrow.blocks // SMS, blocks=SMS)
    kernels.insert(program.draw(1, len(kernels)), spread if mended else narrow)
    return repeat(program, kernels)


def host_stalls(seed, mended=False):
    program = Program(seed)
    host, kernels = program.host, program.kernels(program.draw(24, 36))
    loader, loading = host.rank.create_thread(), program.draw(2 * MS, 4 * MS)
    loaded = None
    for step in program.steps():
        if step:
            with host.range("load_batch"):
                if mended:
                    host.pend(loaded)
                else:
                    host.work(loading)
        if mended:
            wanted, loaded = Moment(), Moment()
            host.post(wanted)
            loader.pend(wanted)
            loader.work(loading)
            loader.post(loaded)
        launch_all(host, kernels)
        read_result(host)
    return program.machine


def dominant(seed, mended=False):
    program = Program(seed)
    kernels = program.kernels(program.draw(12, 18))
    heavy = Kernel("solve", program.draw(8 * MS, 14 * MS))
    kernels.insert(program.draw(1, len(kernels)), heavy)
    program.machine.speedups = {heavy.name: 2} if mended else {}
    return repeat(program, kernels)


def train(program, overlapped=True, delays=None):
    """Each bucket of gradients is reduced on a stream of its own; only the update needs them."""
    layers, size = program.kernels(program.draw(6, 8)), program.draw(3, 6) * MIB
    update = Kernel("update", program.draw(150 * US, 350 * US))
    for host in program.hosts:
        network = host.gpu.create_stream()
        computed, reduced = host.rank.create_event(), host.rank.create_event()
        for _ in program.steps(host):
            host.work((delays or {}).get(host, 0))
            for _ in range(BUCKETS):
                launch_all(host, layers)
                host.record(computed)
                host.wait_event(computed, network)
                host.all_reduce(size, network)
                host.record(reduced, network)
                if not overlapped:
                    host.wait_event(reduced)
            launch_all(host, layers)
            if overlapped:
                host.wait_event(reduced)
            host.launch(update)
            read_result(host)
    return program.machine


def several_ranks(seed):
    return Program(seed, ranks=3 + seed % 2)


def healthy_ranks(seed):
    return train(several_ranks(seed))


def exposed_communication(seed, mended=False):
    return train(several_ranks(seed), overlapped=mended)


def late_rank(seed):
    return random.Random(f"late {seed}").randrange(3)


def slow_gpu(seed, mended=False):
    program = several_ranks(seed)
    slowdown = program.draw(125, 150) / 100
    program.machine.ranks[late_rank(seed)].speed = 1 if mended else 1 / slowdown
    return train(program)


def slow_host(seed, mended=False):
    program = several_ranks(seed)
    delay = program.draw(3 * MS, 5 * MS)
    return train(program, delays={} if mended else {program.hosts[late_rank(seed)]: delay})


def branches(seed, blocks=SMS // 2):
    """Two branches fork from a stream and join it. Which is longer depends on their speeds."""
    program = Program(seed)
    host = program.host
    main, side = host.gpu.create_stream(), host.gpu.create_stream()
    forked, joined = host.rank.create_event(), host.rank.create_event()
    kernels = program.kernels(6)
    left = Kernel("left", program.draw(500 * US, 600 * US), blocks)
    right = Kernel("right", program.draw(350 * US, 450 * US), blocks)
    for _ in program.steps():
        launch_all(host, kernels[:3], main)
        host.record(forked, main)
        host.wait_event(forked, side)
        launch_all(host, [left] * 4, main)
        launch_all(host, [right] * 4, side)
        host.record(joined, side)
        host.wait_event(joined, main)
        launch_all(host, kernels[3:], main)
        host.synchronize_stream(main)
    return program.machine


def crowded_branches(seed):
    """Each kernel fills the GPU, so the branches take turns although neither awaits the other."""
    return branches(seed, blocks=16 * SMS)


def default_stream_barriers(seed):
    """Only the legacy default stream's rules order the branches."""
    program = Program(seed)
    host = program.host
    streams = host.gpu.create_stream(blocking=True), host.gpu.create_stream(blocking=True)
    kernels = program.kernels(6)
    left = Kernel("left", program.draw(500 * US, 600 * US), SMS // 2)
    right = Kernel("right", program.draw(350 * US, 450 * US), SMS // 2)
    for _ in program.steps():
        launch_all(host, kernels[:3])
        launch_all(host, [left] * 4, streams[0])
        launch_all(host, [right] * 4, streams[1])
        launch_all(host, kernels[3:])
        host.copy(TO_HOST, 4, blocking=True)
    return program.machine


def pipeline(seed):
    """Faster kernels soon leave the copies as the limit."""
    program = Program(seed)
    double_buffer(program, program.kernels(12), program.draw(22, 26) * MIB, 8 * MIB)
    return program.machine


def full_queue(seed):
    """The host runs so far ahead that launches block."""
    program = Program(seed)
    kernels = program.kernels(program.draw(90, 110), 40 * US, 80 * US)
    for _ in program.steps():
        launch_all(program.host, kernels)
    program.host.synchronize()
    return program.machine


# Each flawed workload, and the kind of finding that names its flaw.
FLAWS = {
    launch_bound: "launch-bound",
    needless_sync: "needless-sync",
    pageable_copies: "pageable-copies",
    small_copies: "small-copies",
    serial_copies: "serial-copies",
    allocation: "allocation",
    unified_memory: "unified-memory",
    low_occupancy: "low-occupancy",
    host_stalls: "host-stalls",
    exposed_communication: "exposed-communication",
    slow_gpu: "straggler",
    slow_host: "straggler",
    dominant: "dominant",
}
