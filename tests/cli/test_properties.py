"""What must hold for any trace, tried on seeded random runs in each format."""

import json
import random
from collections import Counter, namedtuple

import kineto
import pytest
from nsys_support import Export
from support import LAUNCH, Profile, pick, report, run

Launch = namedtuple("Launch", "correlation thread called name stream start end")
Range = namedtuple("Range", "name thread start end")
CALL_TIME = 5
COMMANDS = [
    ["summary"],
    ["diagnose"],
    *(["report", name] for name in ("launches", "ranges", "range-trace", "gpu-trace", "api-trace")),
]


def random_run(seed, count):
    """Kernels overlap, and ranges nest and cross. No two start together, so one order is right."""
    chance = random.Random(seed)
    times = [10 * tick for tick in chance.sample(range(1, 20 * count), 2 * count)]
    records = []
    for correlation, (called, opened) in enumerate(zip(times[::2], times[1::2], strict=True), 1):
        thread, start = chance.randint(1, 3), called + 107
        end = start + chance.randint(1, 600)
        name, stream = f"kernel{chance.randrange(9)}", chance.randint(7, 9)
        records.append(Launch(correlation, thread, called, name, stream, start, end))
        if chance.random() < 0.3:
            end = opened + chance.randint(1, 3000)
            records.append(Range(f"range{chance.randrange(4)}", thread, opened, end))
    return records


def shuffled(items, seed):
    return items if seed is None else random.Random(seed).sample(items, len(items))


def save_tables(database, order):
    database.tables = {name: shuffled(rows, order) for name, rows in database.tables.items()}
    return database.save()


def as_nvprof(records, folder, order=None):
    profile = Profile(folder / "run.nvvp")
    for one in records:
        if isinstance(one, Range):
            profile.range(one.name, one.start, one.end, thread=one.thread)
        else:
            profile.call(LAUNCH, one.called, one.called + CALL_TIME, one.correlation, one.thread)
            profile.kernel(one.name, one.start, one.end, one.correlation, streamId=one.stream)
    return save_tables(profile, order)


def as_nsight(records, folder, order=None):
    export = Export(folder / "run.sqlite")
    for one in records:
        if isinstance(one, Range):
            export.nvtx(one.name, one.start, one.end, thread=one.thread)
        else:
            times = one.called, one.called + CALL_TIME
            export.call("cudaLaunchKernel", *times, one.correlation, thread=one.thread)
            export.kernel(one.name, one.start, one.end, one.correlation, streamId=one.stream)
    return save_tables(export, order)


def as_kineto(records, folder, order=None):
    events = []
    for one in records:
        times = one.start / 1000, (one.end - one.start) / 1000
        if isinstance(one, Range):
            events.append(kineto.span("user_annotation", one.name, *times, tid=one.thread))
        else:
            call = one.called / 1000, CALL_TIME / 1000
            events.append(kineto.launch(*call, one.correlation, tid=one.thread))
            events.append(kineto.kernel(one.name, *times, one.correlation, stream=one.stream))
    return kineto.save(folder, shuffled(events, order))


each_format = pytest.mark.parametrize("write", [as_nvprof, as_nsight, as_kineto])


def printed(command, trace, *options):
    return run(*command, trace, "--format", "json", *options).stdout


def kernels_in(trace):
    return pick(report("gpu-trace", trace), "start_ns", "duration_ns", "name", "stream")


@each_format
@pytest.mark.parametrize("seed", range(2))
def test_the_order_of_records_changes_nothing(write, seed, tmp_path):
    records = random_run(seed, 200)
    trace = write(records, tmp_path)
    expected = [json.loads(printed(command, trace)) for command in COMMANDS]
    assert all(expected[2:])
    write(records, tmp_path, order=seed)
    for command, result in zip(COMMANDS, expected, strict=True):
        assert json.loads(printed(command, trace)) == result, command


@each_format
@pytest.mark.parametrize("seed", range(2))
def test_a_chain_of_conversions_keeps_every_kernel_and_range(write, seed, tmp_path):
    records = random_run(seed, 200)
    launches = [one for one in records if isinstance(one, Launch)]
    ranges = [one for one in records if isinstance(one, Range)]
    first = min([one.called for one in launches] + [one.start for one in ranges])
    trace = write(records, tmp_path, order=seed)
    for number, extension in enumerate(shuffled([".klt", ".json", ".nvvp"] * 2, seed)):
        source, trace = trace, tmp_path / f"{number}{extension}"
        run("convert", source, "-o", trace)
        assert kernels_in(trace) == sorted(
            (one.start - first, one.end - one.start, one.name, one.stream) for one in launches
        )
        assert pick(report("range-trace", trace), "start_ns", "duration_ns", "name") == sorted(
            (one.start - first, one.end - one.start, one.name) for one in ranges
        )


@each_format
def test_a_cut_file_is_refused_or_marked_and_invents_nothing(write, tmp_path):
    records, chance = random_run(0, 200), random.Random(1)
    kernels = Counter((one.name, one.end - one.start) for one in records if isinstance(one, Launch))
    data, cut = write(records, tmp_path).read_bytes().rstrip(), tmp_path / "cut"
    for size in chance.sample(range(1, len(data)), 12):
        cut.write_bytes(data[:size])
        result = run("report", "gpu-trace", cut, "--format", "json", status=None)
        if result.returncode == 0:
            assert Counter(pick(json.loads(result.stdout), "name", "duration_ns")) <= kernels
            assert "partial" in result.stderr, size
        else:
            assert (result.returncode, result.stdout, result.stderr.count("\n")) == (1, "", 1)


@each_format
@pytest.mark.plain_host
def test_the_number_of_threads_changes_nothing(write, tmp_path):
    # Enough for several batches of each table.
    trace = write(random_run(0, 70_000), tmp_path, order=0)
    for command in COMMANDS[:4]:
        assert len({printed(command, trace, "--threads", count) for count in (1, 2, 7)}) == 1
