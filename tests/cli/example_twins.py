"""The flawed programs of examples/cuda, and their mended twins, written for the simulator."""

from simulator import Machine
from simulator_gpu import TO_DEVICE, TO_HOST, Kernel

MIB = 1 << 20


def spin(nanoseconds):
    """One warp. Even a kernel that spins for no time takes a little."""
    return Kernel("spin", nanoseconds + 1_500, blocks=1)


def steps(host, count):
    for step in range(count):
        with host.range("step"):
            yield step


def launch_bound(host, mended):
    """A tenth of the example's kernels."""
    for _ in range(10):
        if mended:
            host.launch_graph([spin(0)] * 100)
        else:
            for _ in range(100):
                host.launch(spin(0))


def needless_sync(host, mended):
    for _ in steps(host, 200):
        host.launch(spin(300_000))
        if not mended:
            host.synchronize()
        with host.range("host work"):
            host.work(260_000)  # A sleep overruns.


def pageable_copies(host, mended):
    for _ in steps(host, 20):
        host.copy(TO_DEVICE, 32 * MIB, pinned=mended)
        host.launch(spin(500_000))
        host.copy(TO_HOST, 32 * MIB, pinned=mended)


def small_copies(host, mended):
    for _ in steps(host, 20):
        for size in [500 * 256] if mended else [256] * 500:
            host.copy(TO_DEVICE, size)
        host.launch(spin(200_000))


def serial_copies(host, mended):
    streams = [host.gpu.create_stream(), host.gpu.create_stream()]
    computed = host.rank.create_event()
    for step in steps(host, 40):
        stream = streams[step % 2 if mended else 0]
        host.copy(TO_DEVICE, 16 * MIB, stream)
        if mended and step > 0:
            host.wait_event(computed, stream)
        host.launch(spin(1_500_000), stream)
        if mended:
            host.record(computed, stream)


def allocation(host, mended):
    for _ in steps(host, 100):
        if not mended:
            host.malloc()
        host.launch(spin(200_000))
        if not mended:
            host.free()


# Not unified_memory: the simulator writes ranges only in a format that has no page faults.
EXAMPLES = (launch_bound, needless_sync, pageable_copies, small_copies, serial_copies, allocation)


def simulate(example, mended=False):
    """The machine after its run, and the length of the range "measured" in seconds."""
    machine = Machine(seed=1)
    host = machine.ranks[0].create_thread()
    host.synchronize()
    with host.range("measured"):
        example(host, mended)
        host.synchronize()
    machine.run()
    measured = machine.ranks[0].ranges[0]
    return machine, (measured.end - measured.start) / 1e9
