"""Predictions against the simulator, which can run the mended program."""

import functools
from collections import Counter

import pytest
import workloads
from simulator_traces import FORMATS, nvprof_critical_path, write_trace
from support import parse_csv, report, run

# The workloads that vary in manner do so between odd and even seeds.
SEEDS = (1, 2)
# Only nvprof records page faults, and says which streams wait for the default one.
NVPROF_ONLY = (workloads.unified_memory, workloads.default_stream_barriers)


def name_of(value):
    return getattr(value, "__name__", None)


def in_each_format(cases, forms=FORMATS):
    """Each case begins with its workload. A run's formats follow one another, and share it."""
    return [
        (*case, seed, form)
        for case in cases
        for seed in SEEDS
        for form in forms
        if form == "nvprof" or case[0] not in NVPROF_ONLY
    ]


@functools.lru_cache(maxsize=2)
def played(workload, seed, **options):
    machine = workload(seed, **options)
    return machine, machine.run()


def diagnose(trace, *options):
    header, *rows = parse_csv(run("diagnose", trace, *options, "--format", "csv").stdout)
    return [dict(zip(header, row, strict=True)) for row in rows]


def findings(trace):
    return [(row["kind"], int(row["gain_ns"])) for row in diagnose(trace) if row["kind"] != "doubt"]


@pytest.mark.parametrize(
    ("workload", "kind", "seed", "form"), in_each_format(workloads.FLAWS.items()), ids=name_of
)
def test_the_planted_flaw_ranks_first_with_its_true_gain(workload, kind, seed, form, tmp_path):
    machine, span = played(workload, seed)
    _, mended_span = played(workload, seed, mended=True)
    found = findings(write_trace(machine, form, tmp_path))
    assert found[:1] == [(kind, pytest.approx(span - mended_span, rel=0.1))], found


@pytest.mark.parametrize(
    ("workload", "seed", "form"),
    in_each_format([(workloads.healthy,), (workloads.healthy_ranks,)]),
    ids=name_of,
)
def test_a_healthy_workload_has_no_finding_of_weight(workload, seed, form, tmp_path):
    machine, span = played(workload, seed)
    found = findings(write_trace(machine, form, tmp_path))
    assert [(kind, gain) for kind, gain in found if gain > 0.02 * span] == []


SPEEDUPS = [
    (workloads.branches, "left"),
    (workloads.branches, "right"),
    (workloads.crowded_branches, "right"),
    (workloads.default_stream_barriers, "left"),
    (workloads.default_stream_barriers, "right"),
    (workloads.pipeline, "|".join(workloads.NAMES)),
    (workloads.full_queue, "convolve|multiply|pool"),
    (workloads.launch_bound, "|".join(workloads.NAMES)),
]


@pytest.mark.parametrize(
    ("workload", "names", "seed", "form"),
    in_each_format(SPEEDUPS, forms=("nvprof", "kineto")),
    ids=name_of,
)
def test_what_if_equals_a_run_with_faster_kernels(workload, names, seed, form, tmp_path):
    machine, span = played(workload, seed)
    faster = workload(seed)
    faster.speedups = dict.fromkeys(names.split("|"), 2)
    [row] = diagnose(write_trace(machine, form, tmp_path), "--what-if", f"{names}=2x")
    assert int(row["span_ns"]) == pytest.approx(span, rel=0.001)
    assert int(row["predicted_span_ns"]) == pytest.approx(faster.run(), abs=0.02 * span)


IDLE_CAUSES = [
    (workloads.launch_bound, "host"),
    (workloads.host_stalls, "host"),
    (workloads.needless_sync, "synchronisation"),
    (workloads.allocation, "allocation"),
]


@pytest.mark.parametrize(
    ("workload", "cause", "seed", "form"), in_each_format(IDLE_CAUSES), ids=name_of
)
def test_the_largest_idle_cause_is_the_planted_one(workload, cause, seed, form, tmp_path):
    machine, _ = played(workload, seed)
    idle = Counter()
    for row in report("idle", write_trace(machine, form, tmp_path)):
        idle[row["cause"]] += row["total_ns"]
    assert idle.most_common(1)[0][0] == cause, idle


# nvprof knows nothing of the waits in cudaFree, in a full queue, or for a free SM. It also puts
# a launch-bound run's kernels on the path, although faster ones would give nothing back.
@pytest.mark.usefixtures("corpus")
@pytest.mark.parametrize(
    "workload",
    [
        workloads.healthy,
        workloads.pageable_copies,
        workloads.serial_copies,
        workloads.host_stalls,
        workloads.unified_memory,
        workloads.branches,
        workloads.default_stream_barriers,
        workloads.pipeline,
    ],
    ids=name_of,
)
def test_the_critical_path_agrees_with_nvprof(workload, nvprof, tmp_path):
    machine, span = played(workload, 1)
    trace, expected = nvprof_critical_path(nvprof, machine.ranks[0], tmp_path)
    found = Counter()
    for row in report("critical-path", trace):
        found[row["name"]] += row["critical_ns"]
    pairs = {name: (found[name], expected.get(name, 0)) for name in {*found, *expected}}
    assert {name: pair for name, pair in pairs.items() if abs(pair[0] - pair[1]) > span / 50} == {}


@pytest.mark.usefixtures("corpus")
def test_nvprof_counts_the_calls_around_a_kernel_as_other(nvprof, tmp_path):
    machine, span = played(workloads.needless_sync, 1)
    trace, expected = nvprof_critical_path(nvprof, machine.ranks[0], tmp_path)
    found = {row["name"]: row["critical_ns"] for row in report("critical-path", trace)}
    # The host waits for each kernel, so no launch can be off the path.
    launches = [call for call in machine.ranks[0].calls if call.name == "cudaLaunchKernel"]
    assert found["cudaLaunchKernel"] == sum(call.end - call.start for call in launches)
    assert expected["cudaLaunchKernel"] == 0
    ours = found["<Other>"] + found["cudaLaunchKernel"] + found["cudaDeviceSynchronize"]
    assert ours == pytest.approx(expected["<Other>"], abs=span / 50)
