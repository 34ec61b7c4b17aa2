"""The report `kernels`."""

import math
import random
import subprocess

import kineto
import pytest
from conftest import require
from metric_support import Recording, add_metric, capability, shape
from support import BIN, PREFIX, corpus_profiles, open_read_only, pick, report, run

# Warps, registers, registers of one block and KiB of shared memory, by compute capability.
GPUS = {
    **dict.fromkeys([(3, 0), (3, 5)], (64, 65536, 65536, 48)),
    (3, 2): (64, 65536, 32768, 48),
    (3, 7): (64, 131072, 65536, 112),
    **dict.fromkeys([(5, 0), (6, 0)], (64, 65536, 65536, 64)),
    **dict.fromkeys([(5, 3), (6, 2)], (64, 65536, 32768, 64)),
    **dict.fromkeys([(5, 2), (6, 1), (7, 0), (7, 2)], (64, 65536, 65536, 96)),
    (7, 5): (32, 65536, 65536, 64),
    (8, 0): (64, 65536, 65536, 164),
    (8, 7): (48, 65536, 65536, 164),
    **dict.fromkeys([(8, 6), (8, 8), (8, 9), (12, 0), (12, 1)], (48, 65536, 65536, 100)),
    **dict.fromkeys([(9, 0), (10, 0), (10, 3)], (64, 65536, 65536, 228)),
    **dict.fromkeys([(10, 1), (11, 0)], (48, 65536, 65536, 228)),
}
LIMITERS = {2: "registers", 4: "shared memory", 1: "block size", 8: "blocks per SM"}
OCCUPANCY = ("blocks_per_sm", "occupancy_percent", "limiter", "waves")
SMS = 10


def random_launch(dice, shared_kib):
    threads = dice.choice([32 * dice.randint(1, 32), dice.randint(1, 1030), dice.randint(1, 128)])
    registers = dice.choice([dice.randint(1, 40), dice.randint(1, 258)])
    static = dice.choice([0, 0, dice.randrange(4096), dice.randrange(49152)])
    # Sizes close to a whole share of the SM show the rounding.
    edge = max(0, shared_kib * 1024 // dice.randint(1, 20) - static - dice.randrange(1300))
    return threads, registers, static, dice.choice([0, 0, edge, dice.randrange(shared_kib * 1100)])


def toolkit_answers(version, launches):
    warps, registers, per_block, shared_kib = GPUS[version]
    gpu = map(str, (*version, warps, registers, per_block, shared_kib * 1024))
    lines = "".join(" ".join(map(str, launch)) + "\n" for launch in launches)
    command = [BIN / "occupancy-peer", *gpu]
    answers = subprocess.run(command, input=lines, capture_output=True, text=True, check=True)
    return [tuple(map(int, line.split())) for line in answers.stdout.splitlines()]


def test_occupancy_equals_the_toolkits_calculator(profile):
    require((BIN / "occupancy-peer").exists(), "needs the CUDA 13 toolkit's headers")
    dice = random.Random(7)
    expected = {}
    for device, (version, (warps, *_, shared_kib)) in enumerate(GPUS.items()):
        profile.device(device, **capability(*version, SMS))
        launches = [random_launch(dice, shared_kib) for _ in range(600)]
        for launch, (blocks, factors) in zip(
            launches, toolkit_answers(version, launches), strict=True
        ):
            name, grid = f"{version} {launch} {len(expected)}", dice.randint(1, 5000)
            profile.kernel(name, 0, 1, deviceId=device, **shape(grid, *launch))
            percent = 100 * blocks * math.ceil(launch[0] / 32) / warps
            limiters = ", ".join(text for bit, text in LIMITERS.items() if factors & bit)
            expected[name] = (None,) * 4
            if blocks:
                limiter = limiters if percent < 100 else None
                expected[name] = (blocks, round(percent, 6), limiter, grid / (blocks * SMS))
    rows = report("kernels", profile.save())
    ours = {row["name"]: pick([row], *OCCUPANCY)[0] for row in rows}
    # Only a few differences are shown: pytest would take minutes to compare 15,000 rows.
    wrong = [(name, ours.get(name), row) for name, row in expected.items() if ours.get(name) != row]
    assert (len(rows), len(wrong), wrong[:5]) == (len(expected), 0, [])
    assert {*LIMITERS.values(), None} <= {row["limiter"] for row in rows}


def test_the_usual_limits_are_those_that_real_gpus_state(corpus, profile):
    """A GPU that states only its capability is treated as one that states everything."""
    names = ["computeCapabilityMajor", "computeCapabilityMinor", "maxRegistersPerBlock"]
    names += [
        f"max{each}PerMultiprocessor" for each in ("Warps", "Blocks", "SharedMemory", "Registers")
    ]
    query = f"SELECT {', '.join(names)} FROM {PREFIX}DEVICE"
    real = [path for name, path in corpus_profiles().items() if name.startswith("v")]
    gpus = sorted({row for path in real for row in open_read_only(path).execute(query)})
    launches = [shape(99, 32), shape(99, 1024, 40), shape(99, 64, 63), shape(99, 32, 8, 9000)]
    for number, gpu in enumerate(gpus):
        profile.device(2 * number, numMultiprocessors=SMS, **dict(zip(names, gpu, strict=True)))
        profile.device(2 * number + 1, **capability(*gpu[:2], SMS))
        for device in 2 * number, 2 * number + 1:
            for kernel, launch in enumerate(launches):
                profile.kernel(f"k{kernel}", 0, 1, deviceId=device, **launch)
    rows = report("kernels", profile.save(), "--by", "device")
    stated, usual = ([row for row in rows if row["device"] % 2 == odd] for odd in (0, 1))
    assert len(gpus) >= 9
    assert pick(stated, "name", *OCCUPANCY) == pick(usual, "name", *OCCUPANCY)


@pytest.mark.parametrize("name", ["alexnet_cuda_sync", "bert_h100", "diff_test", "ns_resolution"])
def test_occupancy_equals_what_kineto_states(corpus, name):
    """Kineto's figure is for the blocks that the grid has, and in whole percent."""
    ours = {}
    for row in report("kernels", kineto.path_of(name), "--by", "shape"):
        sizes = [row[f"{part}_{axis}"] for part in ("grid", "block") for axis in "xyz"]
        key = (*sizes, row["registers"], row["shared_bytes"])
        ours[key] = row["occupancy_percent"] * min(1, row["waves"])
    compared = 0
    for span in kineto.spans_of(kineto.path_of(name)):
        stated = span.get("args", {})
        # Kineto gives 0 for a kernel that opted in to more shared memory.
        if span["cat"] in kineto.KERNELS and stated["shared memory"] <= 48 * 1024:
            shared = stated["shared memory"]
            key = (*stated["grid"], *stated["block"], stated["registers per thread"], shared)
            assert ours[key] == pytest.approx(stated["est. achieved occupancy %"], abs=0.51), key
            compared += 1
    assert compared > 50


def test_other_makers_gpus_get_no_occupancy(corpus):
    for name in "gpu_only_mi210", "mtia_inference":
        rows = report("kernels", kineto.path_of(name))
        assert set(pick(rows, *OCCUPANCY)) == {(None,) * 4}


def test_nsights_kernels_have_an_occupancy_and_the_times_of_the_gpu_report(corpus):
    for name in "old_cudf_nvtx_domains", "v2024_5_cloverleaf", "v2026_1_streams_osrt":
        path = corpus / "nsys" / f"{name}.sqlite"
        rows = report("kernels", path)
        assert all(0 < row["occupancy_percent"] <= 100 for row in rows)
        kernels = [row for row in report("gpu", path) if row["kind"] == "kernel"]
        for column in "calls", "total_ns":
            assert sum(row[column] for row in rows) == sum(row[column] for row in kernels) > 0


def test_a_row_has_one_occupancy(profile):
    for device, version in enumerate([(8, 0), (8, 0), (7, 5)]):
        profile.device(device, f"Model {version[0]}", **capability(*version, SMS))
    for device, grid, block, length in (0, 20, 1024, 9), (1, 60, 1024, 9), (0, 5, 32, 5):
        profile.kernel("k", 0, length, deviceId=device, **shape(grid, block))
    profile.kernel("k", 0, 1, deviceId=2, **shape(20, 1024))
    columns = ("model", "calls", "grid_x", "block_x", "occupancy_percent")
    assert pick(report("kernels", profile.save()), *columns, "min_waves", "waves", "max_waves") == [
        ("Model 8", 2, None, 1024, 100, 1, 2, 3),
        ("Model 8", 1, 5, 32, 50, *[5 / 320] * 3),
        ("Model 7", 1, 20, 1024, 100, 2, 2, 2),
    ]
    rows = report("kernels", profile.path, "--by", "shape", "--device", "0,1")
    assert sorted(pick(rows, "grid_x", "waves")) == [(5, 5 / 320), (20, 1), (60, 3)]


def today(nanos, dram, sm, memory, **instructions):
    """What the set `roofline` gives on a GPU of 1,000 GB/s and 10,000 fp32 Gflop/s."""
    values = {"gpu__time_duration.sum": nanos, "dram__bytes.sum": dram}
    values |= {"dram__bytes.sum.peak_sustained": 500, "dram__cycles_elapsed.avg.per_second": 2e9}
    values["sm__cycles_elapsed.avg.per_second"] = 1e9
    values["sm__throughput.avg.pct_of_peak_sustained_elapsed"] = sm
    values["gpu__compute_memory_throughput.avg.pct_of_peak_sustained_elapsed"] = memory
    for letter, peak in ("f", 5000), ("d", 100), ("h", 5000):
        values[f"sm__sass_thread_inst_executed_op_{letter}fma_pred_on.sum.peak_sustained"] = peak
        for op in (letter + each for each in ("add", "mul", "fma")):
            values[f"smsp__sass_thread_inst_executed_op_{op}_pred_on.sum"] = instructions.get(op, 0)
    return values


def test_the_roofline_from_todays_names(tmp_path):
    recording = Recording(tmp_path / "run.klt")
    recording.device(0, **capability(9, 0, SMS))
    launches = [
        ("stream", today(1000, 900_000, 10, 90, fadd=100_000, fmul=100_000)),
        ("stream", today(3000, 2_100_000, 10, 70, fadd=400_000)),
        ("gemm", today(1000, 100_000, 85, 30, ffma=4_000_000)),
        ("double", today(1000, 0, 75, 5, ffma=1_000_000, dfma=75_000)),
        ("half", today(1000, 1000, 65, 5, hfma=3_000_000)),
        ("chase", today(1000, 10_000, 3, 2)),
        ("refused", dict.fromkeys(today(0, 0, 0, 0))),
    ]
    for correlation, (name, values) in enumerate(launches, 1):
        # The timeline's durations take in the replays.
        recording.kernel(name, 0, 10**6 - correlation, correlation, **shape())
        recording.measure_kernel(name, correlation, values)
    rows = report("kernels", recording.save())
    assert pick(rows, "name", "bytes_per_second", "bandwidth_percent", "verdict") == [
        ("stream", 750e9, 75, "memory"),
        ("gemm", 100e9, 10, "compute"),
        ("double", 0, 0, "compute"),
        ("half", 1e9, 0.1, "compute"),
        ("chase", 10e9, 1, "latency"),
        ("refused", None, None, None),
    ]
    arithmetic = ("precision", "gflops_per_second", "flops_percent", "flops_per_byte")
    assert pick(rows, *arithmetic, "ridge_flops_per_byte", "roof", "roof_percent") == [
        pytest.approx(row)
        for row in [
            ("fp32", 150, 1.5, 0.2, 10, "memory", 75),
            ("fp32", 8000, 80, 80, 10, "compute", 80),
            ("fp64", 150, 75, None, 0.2, "compute", 75),
            ("fp16", 12000, 60, 12000, 20, "compute", 60),
            (None,) * 7,
            (None,) * 7,
        ]
    ]
    assert pick(rows, "memory_percent", "busiest_unit")[0] == (75, "DRAM")
    assert "Ridge" not in run("report", "kernels", recording.path).stdout
    assert "Ridge" in run("report", "kernels", recording.path, "--name", "gemm").stdout


def test_the_roofline_from_nvprofs_names(profile):
    # 10 SMs of 64 lanes at 1 GHz do 1,280 Gflop/s.
    peaks = {"coreClockRate": 10**6, "globalMemoryBandwidth": 10**8}
    profile.device(0, **capability(7, 0, SMS), **peaks)
    idle = {"dram_read_bytes": 1000, "dram_write_bytes": 0, "l2_utilization": 1}
    kernels = {
        "sectors": {"dram_read_transactions": 2000, "dram_write_transactions": 500},
        "rates": {"dram_read_throughput": 6 * 10**10, "dram_write_throughput": 10**10},
        "flops": {"flop_count_sp": 960_000, **idle},
        "efficiency": {"flop_count_dp": 1000, "flop_dp_efficiency": 90},
        "shared": {"shared_utilization": 9, "issue_slot_utilization": 70, **idle},
        "one SM": {"issue_slot_utilization": 90, "sm_efficiency": 10, **idle},
        "too few": {"flop_count_sp": 12_800, "achieved_occupancy": 0.25, **idle},
    }
    for correlation, (name, values) in enumerate(kernels.items(), 1):
        profile.kernel(name, 0, 1000, correlation, **shape())
        for metric, value in values.items():
            add_metric(profile, metric, value, correlationId=correlation)
    rows = {row["name"]: row for row in report("kernels", profile.save())}
    columns = ("compute_percent", "memory_percent", "verdict", "busiest_unit")
    assert {name: pick([row], *columns)[0] for name, row in rows.items()} == {
        "sectors": (None, 80, "memory", "DRAM"),
        "rates": (None, 70, "memory", "DRAM"),
        "flops": (75, 5, "compute", "fp32"),
        "efficiency": (90, None, "compute", "fp64"),
        "shared": (70, 85, "memory", "shared memory"),
        "one SM": (9, 5, "latency", "instruction issue"),
        "too few": (1, 5, None, "L2"),
    }
    assert rows["too few"]["achieved_occupancy_percent"] == 25


def test_real_counters_agree_with_each_other(corpus):
    """nvprof's throughputs and levels are a second way to what is worked out from its counts."""
    compared = 0
    for name, path in corpus_profiles().items():
        if "metrics" not in name or "fermi" in name:
            continue
        stored = {(row["kernel"], row["metric"]): row["avg"] for row in report("metrics", path)}
        for row in report("kernels", path):
            rate = sum(stored[row["name"], f"dram_{way}_throughput"] for way in ("read", "write"))
            assert row["bytes_per_second"] == pytest.approx(rate, rel=1e-3)
            level = stored[row["name"], "dram_utilization"]
            assert row["bandwidth_percent"] == pytest.approx(level * 10 - 5, abs=10)
            assert row["achieved_occupancy_percent"] <= row["occupancy_percent"]
            compared += 1
    assert compared == 11


def test_kinetos_counters_give_flops_but_no_rate(corpus):
    """The lengths of its counter ranges are equal shares of the trace, not the kernels' times."""
    path = kineto.path_of("cupti_counters")
    weights = {"fadd": 1, "fmul": 1, "ffma": 2}
    flops = sum(
        span["args"][f"smsp__sass_thread_inst_executed_op_{op}_pred_on.sum"] * weight
        for span in kineto.spans_of(path)
        for op, weight in weights.items()
        if span["cat"] == "cuda_profiler_range"
    )
    rows = report("kernels", path)
    assert sum(row["fp32_flops"] * row["measured_calls"] for row in rows) == pytest.approx(flops)
    work = [(row["fp32_flops"] + row["fp16_flops"]) * row["measured_calls"] for row in rows]
    assert work == sorted(work, reverse=True)
    assert set(pick(rows, "total_ns", "gflops_per_second", "verdict")) == {(None, None, None)}
