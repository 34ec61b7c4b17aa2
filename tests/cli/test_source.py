"""`report source` and `report stalls`, and what conversions do with their records."""

import json
import os
from collections import Counter, defaultdict

import pytest
from metric_support import Recording
from support import (
    LAUNCH,
    PREFIX,
    corpus_profiles,
    losses,
    open_read_only,
    pick,
    report,
    run,
)

# Each column of the report that is a plain sum, by the table and column that it sums.
SUMS = {
    "PC_SAMPLING": {"samples": "samples", "not_issued": "latencySamples"},
    "INSTRUCTION_EXECUTION": {
        "executed": "executed",
        "threads_executed": "threadsExecuted",
        "threads_active": "notPredOffThreadsExecuted",
    },
    "BRANCH": {"branches": "executed", "divergent_branches": "diverged"},
    "GLOBAL_ACCESS": {
        "global_accesses": "executed",
        "global_transactions": "l2_transactions",
        "global_ideal": "theoreticalL2Transactions",
    },
    "SHARED_ACCESS": {
        "shared_accesses": "executed",
        "shared_transactions": "sharedTransactions",
        "shared_ideal": "theoreticalSharedTransactions",
    },
}
# CUpti_ActivityPCSamplingStallReason, from 1.
REASONS = (
    "none inst_fetch exec_dependency memory_dependency texture sync constant_memory_dependency "
    "pipe_busy memory_throttle not_selected other sleeping"
)


def select(path, sql):
    database = open_read_only(path)
    database.text_factory = str
    return database.execute(sql).fetchall()


def profiles_with(*tables):
    def has_rows(path):
        return any(select(path, f"SELECT 1 FROM {PREFIX}{table} LIMIT 1") for table in tables)

    found = [path for path in corpus_profiles().values() if path and has_rows(path)]
    return [pytest.param(path, id=path.stem) for path in found] or [None]


def sum_of(column):
    # nvprof stores a count of 32 bits as a signed number, so one past 2^31 looks negative.
    return f"sum(iif(r.{column} < 0, r.{column} + {2**32}, r.{column}))"


def sums_by_sql(path, by_instruction):
    keys = "name.value, file.value, line.lineNumber"
    keys += ", printf('0x%x', r.pcOffset)" if by_instruction else ""
    sums = defaultdict(dict)
    for table, columns in SUMS.items():
        if not select(path, f"SELECT 1 FROM {PREFIX}{table} LIMIT 1"):
            continue
        for row in select(
            path,
            f"""SELECT {keys}, {", ".join(map(sum_of, columns.values()))}
                FROM {PREFIX}{table} r
                JOIN {PREFIX}FUNCTION f ON f.id = r.functionId
                JOIN StringTable name ON name._id_ = f.name
                LEFT JOIN {PREFIX}SOURCE_LOCATOR line ON line.id = r.sourceLocatorId
                LEFT JOIN StringTable file ON file._id_ = line.fileName
                GROUP BY {keys}""",
        ):
            sums[row[: -len(columns)]] |= zip(columns, row[-len(columns) :], strict=True)
    return sums


@pytest.mark.usefixtures("corpus")
@pytest.mark.parametrize("by_instruction", [False, True])
@pytest.mark.parametrize("path", profiles_with(*SUMS))
def test_every_row_equals_sql_over_the_raw_tables(path, by_instruction):
    rows = report("source", path, "--mangled", *(["--by", "instruction"] * by_instruction))
    keys = pick(rows, "function", "file", "line", *(["offset"] * by_instruction))
    summed = [column for columns in SUMS.values() for column in columns]
    found = [{name: row[name] for name in summed if row[name] is not None} for row in rows]
    expected = sums_by_sql(path, by_instruction)
    assert len(set(keys)) == len(keys) == len(expected) > 0
    # Row by row, since pytest takes minutes to show how thousands of rows differ.
    for key, sums in zip(keys, found, strict=True):
        assert sums == expected.get(key), key


@pytest.mark.usefixtures("corpus")
@pytest.mark.parametrize("path", profiles_with("PC_SAMPLING"))
def test_stalls_equal_sql_over_the_raw_tables(path):
    of_kernel = f"""JOIN {PREFIX}KERNEL k ON k.correlationId = r.correlationId
                    JOIN StringTable name ON name._id_ = k.name"""
    stalls = select(
        path,
        f"""SELECT name.value, stallReason, sum(samples), sum(latencySamples)
            FROM {PREFIX}PC_SAMPLING r {of_kernel} GROUP BY 1, 2""",
    )
    dropped = select(
        path,
        f"""SELECT name.value, sum(droppedSamples), samplingPeriodInCycles
            FROM {PREFIX}PC_SAMPLING_RECORD_INFO r {of_kernel} GROUP BY 1""",
    )
    rows = report("stalls", path, "--mangled")
    assert sorted(pick(rows, "kernel", "reason", "samples", "not_issued")) == sorted(
        (kernel, REASONS.split()[reason - 1], *counts) for kernel, reason, *counts in stalls
    )
    assert set(pick(rows, "kernel", "kernel_dropped", "period_cycles")) == set(dropped)
    assert losses(path).get("dropped_pc_samples", 0) == sum(row[1] for row in dropped)


def test_a_lone_function_stands_above_its_lines(corpus):
    path = corpus / "nvprof/v11_metrics_source_titanv.nvvp"
    lines = run("report", "source", path, "--width", "100").stdout.splitlines()
    assert lines[2].startswith("mxnet::op::forward_kernel")
    assert lines[3].endswith("new-forward.cuh:43")
    assert {"Executed", "Global"} <= set(lines[1].split())


def profile_of_line(profile, file, line=2):
    profile.kernel("k", 0, 10, 1)
    profile.add("FUNCTION", id=1, name=profile.string("k"))
    profile.add("SOURCE_LOCATOR", id=1, lineNumber=line, fileName=profile.string(str(file)))
    place = {"correlationId": 1, "functionId": 1, "sourceLocatorId": 1}
    profile.add("PC_SAMPLING", **place, samples=5, stallReason=4)
    return profile.save()


def test_source_text_is_found_where_it_was_built(profile, tmp_path):
    (tmp_path / "k.cu").write_bytes(b"first\r\n\t  a[i] =\tb[i]; \r\nthird")
    trace = profile_of_line(profile, tmp_path / "k.cu")
    assert pick(report("source", trace), "location", "source") == [("k.cu:2", "a[i] = b[i];")]
    assert "a[i] = b[i];" in run("report", "source", trace).stdout
    (tmp_path / "k.cu").write_text("shorter\n")
    assert pick(report("source", trace), "line", "source") == [(2, None)]


@pytest.mark.parametrize("built", ["/gone/app/src/k.cu", r"C:\app\src\k.cu", "../src/k.cu"])
def test_source_dir_takes_the_longest_ending(profile, tmp_path, built):
    (tmp_path / "tree/src").mkdir(parents=True)
    (tmp_path / "tree/src/k.cu").write_text("\nright\n")
    (tmp_path / "tree/k.cu").write_text("\nwrong\n")
    trace = profile_of_line(profile, built)
    assert "Give --source-dir" in run("report", "source", trace, cwd=tmp_path).stdout
    assert report("source", trace, "--source-dir", tmp_path / "tree")[0]["source"] == "right"
    refused = run("report", "source", trace, "--source-dir", tmp_path / "none", status=1)
    assert "no such folder" in refused.stderr


@pytest.mark.parametrize("name", ["notes.txt", "link.cu", "pipe.cu", "binary.cu"])
def test_only_source_code_is_shown(profile, tmp_path, name):
    (tmp_path / "notes.txt").write_text("one\ntwo\n")
    (tmp_path / "link.cu").symlink_to("notes.txt")
    (tmp_path / "binary.cu").write_text("\0\ntwo\n")
    os.mkfifo(tmp_path / "pipe.cu")
    assert report("source", profile_of_line(profile, tmp_path / name))[0]["source"] is None


def test_records_whose_function_line_or_reason_is_unknown_still_count(profile):
    profile.add("PC_SAMPLING", functionId=7, sourceLocatorId=9, samples=3, stallReason=99)
    assert pick(report("source", profile.save()), "function", "line", "samples", "top_stall") == [
        ("<function 7>", None, 3, "reason_99")
    ]


def test_a_trace_without_them_says_how_to_get_them(profile):
    profile.kernel("k", 0, 10, 1)
    for name in ("source", "stalls"):
        result = run("report", name, profile.save())
        assert "--pc-sampling" in result.stdout + result.stderr


SASS_METRICS = {
    "inst_executed": 10,
    "thread_inst_executed": 320,
    "thread_inst_executed_pred_on": 300,
    "branch_targets_threads_uniform": 6,
    "branch_targets_threads_divergent": 2,
    "inst_executed_op_global": 4,
    "sectors_mem_global": 128,
    "sectors_mem_global_ideal": 16,
    "inst_executed_op_shared": 5,
    "l1tex_pipe_lsu_wavefronts_mem_shared": 15,
    "l1tex_pipe_lsu_wavefronts_mem_shared_ideal": 5,
}


@pytest.fixture
def recording(tmp_path):
    """`early` on GPU 0, `late` on GPU 1 in a range, and samples of `loose` that name no launch."""
    made = Recording(tmp_path / "run.klt")
    tables = defaultdict(list)
    made.range("step", 900, 1100)
    for correlation, name in enumerate(["loose", "_Z5earlyv", "_Z4latev"]):
        start, device = (1000, 1) if correlation == 2 else (0, 0)
        launch = {"correlationId": correlation, "deviceId": device}
        code = {"cubinCrc": 77, "function": made.string(name)}
        if correlation:
            made.call(LAUNCH, start, start + 10, correlation)
            made.kernel(name, start + 100, start + 200, correlation, deviceId=device)
            made.measure_kernel(name, correlation, {"sm__cycles_active.sum": correlation}, device)
        for offset, line, reason, samples in (0, 4, "wait", 10), (16, 4, "barrier", 30):
            place = code | {"pcOffset": offset}
            counts = {"samples": samples * 10**correlation, "notIssued": 1}
            tables["InstructionLine"].append(place | {"file": made.string("/k.cu"), "line": line})
            tables["InstructionSamples"].append(
                launch | place | counts | {"reason": made.string(reason)}
            )
        tables["SampleTotals"].append(
            launch
            | {"totalSamples": 41 * 10**correlation, "droppedSamples": 10**correlation}
            | {"periodInCycles": 2048}
        )
    tables["InstructionCount"] = [
        launch | place | {"metric": made.string(f"smsp__sass_{metric}"), "value": value}
        for metric, value in SASS_METRICS.items()
    ]
    tables["Cubin"] = [{"cubinCrc": 77, "part": 0, "data": b"code"}]
    made.own_tables |= tables
    return made.save()


def test_lines_of_a_recording(recording):
    late, early, loose = report("source", recording)
    assert late == {
        **{"function": "late()", "file": "/k.cu", "line": 4, "location": "k.cu:4", "source": None},
        **{"samples": 4000, "percent": pytest.approx(400_000 / 4440, abs=0.01), "not_issued": 2},
        **{"top_stall": "barrier", "top_stall_samples": 3000},
        **{"executed": 10, "threads_executed": 320, "threads_active": 300},
        **{"branches": 8, "divergent_branches": 2, "divergent_percent": 25},
        **{"global_accesses": 4, "global_transactions": 128, "global_ideal": 16, "global_ratio": 8},
        **{"shared_accesses": 5, "shared_transactions": 15, "shared_ideal": 5, "shared_ratio": 3},
    }
    assert pick([early, loose], "function", "samples", "executed", "global_ratio") == [
        ("early()", 400, None, None),
        ("loose", 40, None, None),
    ]


def test_stalls_of_a_recording(recording):
    assert pick(report("stalls", recording), "kernel", "reason", "percent", "kernel_dropped") == [
        (kernel, reason, percent, dropped)
        for kernel, dropped in [("late()", 100), ("early()", 10), ("loose", None)]
        for reason, percent in [("barrier", 75), ("wait", 25)]
    ]
    assert losses(recording) == {"dropped_pc_samples": 111}
    shown = run("report", "stalls", recording)
    assert "took 4,551 samples, and dropped 111" in shown.stdout
    assert "dropped_pc_samples = 111" in shown.stderr
    assert "`kernlane report source`" in run("summary", recording).stdout


def samples_of(*arguments):
    by_line = dict(pick(report("source", *arguments), "function", "samples"))
    by_kernel = Counter()
    for row in report("stalls", *arguments):
        by_kernel[row["kernel"]] += row["samples"]
    assert by_line == by_kernel
    return by_line


@pytest.mark.parametrize(
    ("options", "kept"),
    [
        ("--name early", {"early()": 400}),
        ("--name loose", {"loose": 40}),
        ("--device 1", {"late()": 4000}),
        ("--to 500ns", {"early()": 400, "loose": 40}),
        ("--range step", {"late()": 4000, "loose": 40}),
    ],
)
def test_filters_go_by_the_launch(recording, options, kept):
    assert samples_of(recording, *options.split()) == kept
    said = "cover the whole run" in run("report", "source", recording, *options.split()).stdout
    assert said == (len(kept) > 1)


def test_shares_are_of_each_device(recording):
    rows = report("source", recording, "--by", "device")
    assert pick(rows, "device", "function") == [(0, "early()"), (0, "loose"), (1, "late()")]
    assert rows[-1]["percent"] == 100


def test_a_window_keeps_the_records_of_its_kernels(recording, tmp_path):
    cut = tmp_path / "cut.klt"
    run("convert", recording, "--from", "800ns", "-o", cut)
    assert samples_of(cut) == {"late()": 4000, "loose": 40}
    assert report("source", cut) == report("source", recording, "--from", "800ns")
    assert pick(report("metrics", cut), "kernel", "max") == [("late()", 2)]
    assert losses(cut) == {"dropped_pc_samples": 101}
    cubins = run("query", cut, "--sql", "SELECT data FROM record_cubin", "--format", "json").stdout
    assert json.loads(cubins) == [{"data": b"code".hex()}]


def test_a_window_with_the_launch_but_not_the_kernel_has_none_of_its_samples(recording, tmp_path):
    run("convert", recording, "--to", "1050ns", "-o", tmp_path / "cut.klt")
    assert samples_of(tmp_path / "cut.klt") == {"early()": 400, "loose": 40}


def test_a_window_of_a_real_profile(corpus, tmp_path):
    whole = corpus / "nvprof/v11_metrics_pcsampling_gtx1050.nvvp"
    third = report("gpu-trace", whole)[2]["start_ns"]
    ((expected,),) = select(
        whole, f"SELECT sum(samples) FROM {PREFIX}PC_SAMPLING WHERE correlationId > 110"
    )
    for cut in (tmp_path / "cut.klt", tmp_path / "cut.nvvp"):
        run("convert", whole, "--from", f"{third}ns", "-o", cut)
        assert sum(samples_of(cut).values()) == expected


@pytest.mark.parametrize("extension", [".nvvp", ".pftrace", ".json", ".dat", ".klt"])
def test_writers_say_what_they_leave_out(recording, extension):
    said = run("convert", recording, "-o", recording.with_name(f"out{extension}")).stderr
    counters = (
        "metrics that nvprof has no name for" if extension == ".nvvp" else "hardware counters"
    )
    for what in (
        f"values of {counters} (2)",
        "counts of instructions (11)",
        "source lines (6)",
        "blocks of GPU code (1)",
    ):
        assert (what in said) == (extension != ".klt")
    assert ("records of PC samples (6)" in said) == (extension not in (".klt", ".dat"))


def test_the_schema_explains_every_column_of_their_tables():
    names = "metric_name kernel_metric range_metric counter_image instruction_samples "
    names += "sample_totals instruction_count instruction_line cubin"
    rows = json.loads(run("query", "--schema", "--format", "json").stdout)
    for_people = run("query", "--schema", "--width", "0").stdout
    for table in (f"record_{name}" for name in names.split()):
        columns = [row for row in rows if row["table"] == table]
        assert f"{table}: {columns[0]['table_meaning']}" in for_people
        for row in columns:
            assert row["column"].endswith("_ns") or not row["meaning"].startswith("The record's")
