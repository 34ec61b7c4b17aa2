"""The examples of the C++ API, which docs/library.md shows."""

import subprocess

from support import BIN, ROOT, pick, report


def output_of(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def test_the_examples_run_and_nvprof_reads_what_they_write(tmp_path, nvprof):
    profile, converted = tmp_path / "new.nvvp", tmp_path / "new.klt"
    assert output_of(BIN / "write-profile", profile) == "saxpy took 1500 ns\n"
    assert output_of(BIN / "top-kernels", profile, converted) == "saxpy: 1500 ns\n1 kernels\n"
    assert pick(report("launches", converted), "api", "queue_total_ns") == [
        ("cudaLaunchKernel", 2000)
    ]
    printed = subprocess.run(
        [nvprof, "-i", profile], capture_output=True, text=True, check=True
    ).stderr
    assert [line.split()[-2:] for line in printed.splitlines()[-2:]] == [
        ["1.5000us", "saxpy"],
        ["5.0000us", "cudaLaunchKernel"],
    ]


def test_the_manuals_code_is_the_examples():
    source = "".join(
        "".join(path.read_text().split()) for path in (ROOT / "examples/library").glob("*.cpp")
    )
    blocks = [
        part.split("```")[0] for part in (ROOT / "docs/library.md").read_text().split("```cpp")[1:]
    ]
    assert len(blocks) == 2
    assert [block for block in blocks if "".join(block.split()) not in source] == []
