"""Whatever is being written when the disk fills, one line says so and nothing is left of it.

A recording keeps what it wrote instead. The tests of `record` and `listen` check that.
"""

import gzip
import sqlite3

import pytest
from support import LAUNCH, room_for, run


@pytest.fixture
def trace(profile):
    for number in range(1, 301):
        profile.call(LAUNCH, number * 977, number * 977 + number % 89, number)
        profile.kernel(f"k{number}", number * 1000, number * 1000 + number % 991, number)
    return profile.save()


@pytest.fixture
def folder(tmp_path):
    """Stands for the full disk: it is the working folder and TMPDIR."""
    (tmp_path / "full").mkdir()
    return tmp_path / "full"


def failure(folder, *arguments, status=1, **options):
    before = {file: file.read_bytes() for file in folder.iterdir()}
    options |= {"cwd": folder, "env": {"TMPDIR": str(folder)}, "preexec_fn": room_for(100)}
    result = run(*arguments, status=status, **options)
    assert {file: file.read_bytes() for file in folder.iterdir()} == before
    (line,) = (line for line in result.stderr.splitlines() if "warning" not in line.lower())
    return line


@pytest.mark.parametrize(
    "command",
    [
        "convert -o out.klt",
        "convert -o out.klt --from 1us",
        "convert -o out.pftrace",
        "convert -o out.json",
        "convert -o out.json.gz",
        "html -o out.html",
        "summary -o out.txt",
        "info -o out.md",
        "report gpu -o out.csv",
        "diagnose -o out.txt",
        "query --sql SELECT*FROM[kernels] -o out.json",
    ],
)
def test_a_forced_output_keeps_its_old_content(trace, folder, command):
    words = command.split()
    output = words[words.index("-o") + 1]
    (folder / output).write_text("from before")
    said = failure(folder, *words, trace, "--force")
    assert f"{output}: cannot write" in said
    assert "Free some space" in said


def test_a_comparison(trace, folder):
    assert "out.md: cannot write" in failure(folder, "diff", trace, trace, "-o", "out.md")


def test_pc_samples(corpus, folder):
    samples = corpus / "cupti/pcsampling.dat"
    assert "out.dat: cannot write" in failure(folder, "convert", samples, "-o", "out.dat")


def test_nvprofs_log(trace, folder):
    assert "log: cannot write" in failure(folder, "nvprof", "-i", trace, "--log-file", "log")


def test_the_copy_of_a_gzip_or_a_pipe(trace, folder):
    piped = failure(folder, "summary", "/dev/stdin", input=trace.read_bytes())
    trace.write_bytes(gzip.compress(trace.read_bytes()))
    for said in (piped, failure(folder, "summary", trace)):
        assert "Set TMPDIR to a folder with more room" in said


def test_the_copy_of_a_database_that_needs_recovery(trace, folder):
    writer = sqlite3.connect(trace, isolation_level=None)
    writer.executescript("PRAGMA journal_mode = WAL; UPDATE Version SET version = 11")
    assert "Set TMPDIR to a folder with more room" in failure(folder, "summary", trace)
    writer.close()
