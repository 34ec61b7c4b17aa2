"""`report ranks`, `report collectives`, and the clocks that `convert` writes."""

import json

import pytest
import workloads
from kineto import files_of, path_of, spans_of
from rank_jobs import ALL_REDUCE, END_SPREAD, MS, RATE, SIZES, US, Job, damage, file_of
from simulator_traces import write_trace
from support import losses, pick, report, run


def stragglers(rows):
    return [row["rank"] for row in rows if row["verdict"] == "straggler"]


def assert_offsets_found(job, rows, widest=2 * END_SPREAD):
    for row in rows:
        miss = abs(row["clock_offset_ns"] - job.offset_of(row["rank"]))
        assert miss <= row["clock_error_ns"] <= widest, row


def text(*arguments):
    return " ".join(run(*arguments).stdout.split())


def test_256_ranks_with_planted_offsets_and_a_straggler(tmp_path):
    job = Job(256).run(straggler=171)
    result = run("report", "ranks", job.save(tmp_path), "--format", "json")
    rows = json.loads(result.stdout)
    assert pick(rows, "rank", "collectives", "matched") == [(n, 12, 12) for n in range(256)]
    assert_offsets_found(job, rows)
    assert stragglers(rows) == [171]
    assert "The straggler is rank 171: it came last to 12 of 12" in result.stderr
    assert "Its GPU computes for" in result.stderr
    for row, rank in zip(rows, job.ranks, strict=True):
        assert row["waiting_ns"] == pytest.approx(rank.waiting, abs=12 * END_SPREAD)
        assert row["transfer_ns"] == pytest.approx(6 * sum(SIZES) / RATE, abs=24 * END_SPREAD)


@pytest.mark.parametrize("described", [True, False])
@pytest.mark.parametrize("seed", range(3))
def test_a_late_host_is_told_from_a_slow_gpu(tmp_path, seed, described):
    job = Job(2 + seed, seed=seed).run(straggler=seed, on_host=True, described=described)
    assert_offsets_found(job, report("ranks", job.save(tmp_path)))
    said = text("report", "ranks", tmp_path)
    assert f"The straggler is rank {seed}:" in said
    assert "Its GPU is idle for" in said


def test_two_ranks_whose_clocks_differ_by_300_microseconds(tmp_path):
    job = Job(2, farthest=0)
    job.ranks[1].offset = 300 * US
    # Rank 0 is late by less than that, so the raw clocks would blame rank 1.
    rows = report("ranks", job.run(straggler=0, delay=250 * US).save(tmp_path))
    assert_offsets_found(job, rows)
    assert stragglers(rows) == [0]
    for row, rank in zip(rows, job.ranks, strict=True):
        assert row["waiting_ns"] == pytest.approx(rank.waiting, abs=12 * END_SPREAD)
        assert row["transfer_ns"] == pytest.approx(6 * sum(SIZES) / RATE, abs=24 * END_SPREAD)


@pytest.mark.parametrize("ranks", [2, 3, 16])
def test_a_healthy_job_has_no_straggler(tmp_path, ranks):
    assert "No rank stands out as late" in text("report", "ranks", Job(ranks).run().save(tmp_path))


@pytest.mark.parametrize("form", ["nvprof", "kineto"])
@pytest.mark.parametrize("workload", [workloads.slow_gpu, workloads.slow_host])
def test_simulated_training_that_overlaps_its_communication(tmp_path, workload, form):
    machine = workload(1)
    for rank in machine.ranks:
        rank.clock_offset = 300 * US * rank.number
    machine.run()
    rows = report("ranks", write_trace(machine, form, tmp_path))
    assert [row["origin"][:5] for row in rows if row["verdict"]] == [
        f"rank{workloads.late_rank(1)}"
    ]
    for row, rank in zip(rows, machine.ranks, strict=True):
        assert abs(row["clock_offset_ns"] - rank.clock_offset) <= row["clock_error_ns"] < 50 * US


def test_a_clock_is_reached_through_the_groups_that_overlap(tmp_path):
    job = Job(4, steps=10).run(groups=[[[0, 1], [2, 3]], [[0, 2], [1, 3]]])
    rows = report("ranks", job.save(tmp_path))
    assert_offsets_found(job, rows, widest=4 * END_SPREAD)
    assert rows[3]["clock_error_ns"] > rows[1]["clock_error_ns"]
    assert pick(report("collectives", tmp_path), "ranks", "calls") == [(2, 10)] * 4


def test_groups_that_never_meet_keep_their_own_clocks(tmp_path):
    job = Job(4).run(groups=[[[0, 1], [2, 3]]] * 2)
    rows = report("ranks", job.save(tmp_path))
    assert [row["clock_origin"][:5] for row in rows] == ["rank0", "rank0", "rank2", "rank2"]
    assert abs(rows[3]["clock_offset_ns"] - job.offset_of(3, 2)) <= rows[3]["clock_error_ns"]
    assert "2 sets that share no collectives" in text("report", "ranks", tmp_path)


def test_drift_widens_the_error(tmp_path):
    job = Job(2, steps=20, farthest=0).run()
    first = job.ranks[1].events[0]["ts"]
    for event in job.ranks[1].events:
        event["ts"] = round(event["ts"] + (event["ts"] - first) * 3e-4, 3)
    drift = job.ranks[1].now * 3e-4
    (_, row) = report("ranks", job.save(tmp_path))
    assert row["clock_offset_ns"] == pytest.approx(drift / 2, abs=END_SPREAD)
    assert row["clock_error_ns"] == pytest.approx(drift / 2, abs=END_SPREAD)


def test_collectives_tell_waiting_from_transfer(tmp_path):
    job = Job(4).run(straggler=2)
    rows = report("collectives", job.save(tmp_path))
    assert pick(rows, "operation", "bytes", "ranks", "calls", "latest_rank", "came_last") == [
        ("all_reduce", size, 4, 6, 2, 6) for size in SIZES
    ]
    waited = sum(rank.waiting for rank in job.ranks) / 4
    assert sum(row["waiting_ns"] for row in rows) == pytest.approx(waited, abs=12 * END_SPREAD)
    for row in rows:
        assert row["bytes_per_second"] == pytest.approx(RATE * 1e9, rel=0.04)
        assert row["bus_bytes_per_second"] == pytest.approx(row["bytes_per_second"] * 1.5)
    each = report("collectives", tmp_path, "--by", "instance")
    assert pick(each, "bytes", "latest") == [(size, "rank 2") for size in SIZES] * 6


@pytest.mark.parametrize("seed", [1, 2])
def test_a_window_counts_on_the_aligned_clock(tmp_path, seed):
    job = Job(3, seed=seed).run(straggler=1)
    assert (min(job.offset_of(1), job.offset_of(2)) < 0) == (seed == 2)
    starts = [
        row["start_ns"] for row in report("collectives", job.save(tmp_path), "--by", "instance")
    ]
    assert starts[0] == pytest.approx(3 * MS, abs=100 * US)
    window = ["--from", f"{starts[4] - MS}ns", "--to", f"{starts[8] - MS}ns"]
    rows = report("ranks", tmp_path, *window)
    assert pick(rows, "matched") == [(4,)] * 3
    assert_offsets_found(job, rows)
    chosen = report("collectives", tmp_path, "--by", "instance", *window)
    assert [row["start_ns"] for row in chosen] == starts[4:8]


def test_missing_and_damaged_ranks_are_named_and_the_rest_analysed(tmp_path):
    job = Job(8).run(straggler=6)
    result = run("report", "ranks", damage(job.save(tmp_path)), "--format", "json")
    *whole, cut = json.loads(result.stdout)
    assert pick(whole, "rank", "matched") == [(rank, 12) for rank in (0, 1, 4, 6, 7)]
    assert stragglers(whole) == [6]
    # The cut file has lost its rank and its base time.
    assert (cut["origin"], cut["rank"]) == (file_of(tmp_path, 5).name, None)
    assert f"left out {file_of(tmp_path, 3)}: the file is empty" in result.stderr
    assert "Records are missing from rank5.pt.trace.json" in result.stderr
    assert "No trace of ranks 2-3 and 5: 5 of 8 ranks are here" in result.stderr
    assert 0 < cut["matched"] == cut["collectives"] < 12
    assert_offsets_found(job, [*whole, {**cut, "rank": 5}], widest=5 * END_SPREAD)
    for command in (["summary"], ["report", "breakdown"], ["report", "collectives"]):
        assert "No trace of ranks 2-3 and 5" in text(*command, tmp_path)


def test_one_rank_alone_gives_a_lower_bound(corpus):
    rows = report("collectives", path_of("nccl_args"))
    kernels = [span for span in spans_of(path_of("nccl_args")) if span["cat"] == "kernel"]
    for row in rows:
        times = [
            span["length"]
            for span in kernels
            if span["args"].get("Collective name") == row["operation"].replace("_", "")
            and span["args"]["In msg nelems"] * {"Float": 4, "Long": 8}[span["args"]["dtype"]]
            == row["bytes"]
        ]
        assert (row["calls"], row["total_ns"], row["waiting_ns"]) == (len(times), sum(times), None)
        assert row["bytes_per_second"] == pytest.approx(
            row["bytes"] * len(times) * 1e9 / sum(times)
        )
    assert sum(row["calls"] for row in rows) == 21
    assert "lower bound" in text("report", "collectives", path_of("nccl_args"))


def test_a_real_pair_of_ranks_with_a_planted_offset(corpus, tmp_path):
    """Their sends and receives end together only where they are each other's partner."""
    (_, plain) = report("ranks", path_of("two_ranks"))
    assert abs(plain["clock_offset_ns"]) <= plain["clock_error_ns"] < MS
    for path, lead in zip(files_of("two_ranks"), (0, 7_000_300), strict=True):
        events = [
            {**span, "ts": int(span["ts"]) + lead, "dur": float(span["dur"])}
            for span in spans_of(path)
            if "nccl" in span["name"] and span["cat"] == "kernel"
        ]
        trace = {"traceEvents": events, "distributedInfo": {"rank": min(lead, 1)}}
        (tmp_path / path.stem).write_text(json.dumps(trace, default=float))
    (_, moved) = report("ranks", tmp_path)
    assert abs(moved["clock_offset_ns"] - 7_000_300 * US) <= moved["clock_error_ns"] < MS
    assert moved["matched"] == plain["matched"] >= 5


def ends_apart(path, ranks):
    rows = report("gpu-trace", path, "--name", ALL_REDUCE)
    ends = sorted(row["start_ns"] + row["duration_ns"] for row in rows)
    return max(ends[first + ranks - 1] - ends[first] for first in range(0, len(ends), ranks))


@pytest.mark.parametrize("extension", ["klt", "json", "nvvp"])
def test_convert_puts_ranks_on_one_clock(tmp_path, extension):
    folder, output = Job(3).run(straggler=1).save(tmp_path / "job"), tmp_path / f"all.{extension}"
    assert "2 clocks moved" in run("convert", folder, "-o", output).stderr
    assert ends_apart(output, 3) <= 2 * END_SPREAD
    assert losses(output) == {}
    run("convert", folder, "-o", output, "--force", "--no-align")
    assert ends_apart(output, 3) == ends_apart(folder, 3) > MS


def test_convert_moves_clocks_by_the_reported_offsets(tmp_path):
    folder, output = Job(3).run(straggler=1).save(tmp_path / "job"), tmp_path / "all.klt"
    run("convert", folder, "-o", output)
    before, after = report("ranks", folder), report("ranks", output)
    assert after == [{**row, "clock_offset_ns": 0} for row in before]
    run("convert", folder, "-o", output, "--force", "--from", "6ms", "--to", "15ms")
    assert pick(report("ranks", output), "matched") == [(2,)] * 3
