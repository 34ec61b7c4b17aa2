"""Input past the limits of docs/limits.md costs little, and a file may shrink while it is read."""

import gzip
import os
import resource
import subprocess

import kineto
import pytest
from klt_writer import encode_block, write_klt
from support import ENVIRONMENT, KERNLANE, run

MIB = 1 << 20


def within_256_mib_and_1_mib_of_disk():
    resource.setrlimit(resource.RLIMIT_DATA, (256 * MIB,) * 2)
    resource.setrlimit(resource.RLIMIT_FSIZE, (MIB,) * 2)


def run_confined(*arguments, status):
    confine = within_256_mib_and_1_mib_of_disk
    return run(*arguments, "--threads", 2, status=status, preexec_fn=confine)


@pytest.mark.plain_host
@pytest.mark.parametrize(
    ("start", "filler", "cause"),
    [
        (b'{"a": ', b"[", "nested more than 100 deep"),
        (b'[{"ph": "X", "args": ', b"[", "nested more than 100 deep"),
        (b'[{"ph": "X", "name": "', b"x", "larger than 16 MiB"),
        (b'{"a": "', b"x", "no traceEvents"),
        (b"", b"\0", "all zeros"),
        (b"a data set", b"x", "not a trace in a known format"),
    ],
    ids=["deep member", "deep event", "long event", "long member", "zeros", "no trace"],
)
def test_a_gibibyte_in_a_small_gzip_is_refused_cheaply(tmp_path, start, filler, cause):
    packed = gzip.compress(start) + gzip.compress(filler * MIB) * 1024
    result = run_confined("summary", kineto.save(tmp_path, packed, "large.gz"), status=1)
    assert cause in result.stderr
    assert result.stderr.count("\n") == 1


@pytest.mark.plain_host
def test_a_column_that_claims_more_than_it_can_hold_is_a_loss(tmp_path):
    rows = [{"_id_": 1, "value": "work"}]
    trace = write_klt(tmp_path / "run.klt", {"StringTable": rows})
    honest = encode_block(1, "StringTable", rows)
    lying = encode_block(1, "StringTable", rows, claimed_bytes=1000 * MIB)
    trace.write_bytes(trace.read_bytes().replace(honest, lying))
    assert "damaged_blocks" in run_confined("report", "losses", trace, status=0).stdout


@pytest.mark.parametrize("extension", ["json", "json.gz", "klt", "nvvp"])
def test_a_file_that_shrinks_between_two_passes(tmp_path, extension):
    events = [kineto.kernel(f"work{n % 97}", kineto.LATE + n * n, 5) for n in range(20_000)]
    trace, pipe = tmp_path / f"shrinks.{extension}", tmp_path / "pipe"
    run("convert", kineto.save(tmp_path, events), "-o", trace)
    os.mkfifo(pipe)
    # A window takes two passes, and the first waits at the pipe, with the trace already open.
    command = [KERNLANE, "convert", trace, pipe, "--from", "1us", "-o", tmp_path / "cut.klt"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, env=ENVIRONMENT, text=True, **pipes) as process:
        with open(pipe, "wb") as writer:
            os.truncate(trace, trace.stat().st_size // 2)
            writer.write(kineto.text_of(events[:1]))
        printed, said = process.communicate(timeout=120)
    assert (process.returncode, printed) == (1, ""), said
    assert "shrank while it was being read" in said
