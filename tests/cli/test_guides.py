"""Runs the commands in docs/guides as a reader would, and follows every link in the docs."""

import gzip
import re
import shlex
import shutil
import subprocess

import pytest
import workloads
from simulator_traces import write_kineto, write_nvprof, write_trace
from support import BIN, ENVIRONMENT, ROOT, run

GUIDES = ROOT / "docs/guides"
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
# Stands in for Slurm's launcher, as `srun -n COUNT COMMAND...`.
SRUN = """count=$2; shift 2
for rank in $(seq 0 $((count - 1))); do SLURM_PROCID=$rank "$@" || exit; done"""


def follow(guide, folder, env=None, status=0, part=slice(None)):
    blocks = re.findall(r"^```sh\n(.*?)^```", (GUIDES / guide).read_text(), re.M | re.S)
    result = subprocess.run(
        ["bash", "-e", "-o", "pipefail", "-c", "".join(blocks[part])],
        cwd=folder,
        env={**ENVIRONMENT, **(env or {}), "PATH": f"{BIN}:{folder}:{ENVIRONMENT['PATH']}"},
        capture_output=True,
        text=True,
        timeout=300,
        check=False,
    )
    assert result.returncode == status, result.stderr
    return result


def played(machine):
    machine.run()
    return machine


def write_script(path, text):
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)


def write_program(path, *command):
    write_script(path, "exec " + shlex.join(map(str, command)))


def test_each_guide_is_followed():
    assert {page.stem for page in GUIDES.iterdir()} == {
        "nvprof",
        "pytorch",
        "armnn",
        "clusters",
        "ci",
    }


def test_coming_from_nvprof(tmp_path, standin):
    write_program(tmp_path / "app", BIN / "standin-program", "launch", 3)
    write_nvprof(played(workloads.needless_sync(1)).ranks[0], tmp_path / "old.nvvp")
    result = follow("nvprof.md", tmp_path, standin)
    assert (tmp_path / "trace.csv").read_text().count("work(float*)") == 3
    assert "cudaDeviceSynchronize" in result.stdout


def test_pytorch(tmp_path):
    for name, mended in (("before", False), ("after", True)):
        plain = write_kineto(
            played(workloads.host_stalls(1, mended)).ranks[0], tmp_path / f"{name}.json"
        )
        (tmp_path / f"{name}.json.gz").write_bytes(gzip.compress(plain.read_bytes()))
    result = follow("pytorch.md", tmp_path)
    assert "load_batch" in result.stdout
    assert "faster" in result.stdout
    assert "convolve" in (tmp_path / "report.html").read_text()


@pytest.mark.plain_host
@pytest.mark.usefixtures("armnn_socket", "armnn_program")
def test_armnn(tmp_path, corpus):
    for name in ("app", "tuned-app"):
        (tmp_path / name).symlink_to(BIN / "armnn-example")
    shutil.copy(corpus / "armnn/20.08-short.bin", tmp_path / "capture.bin")
    result = follow("armnn.md", tmp_path)
    assert "CpuRef" in result.stdout
    assert "<svg" in (tmp_path / "network.svg").read_text()


def test_clusters(tmp_path, standin):
    write_script(tmp_path / "srun", SRUN)
    write_program(tmp_path / "app", BIN / "standin-program", "launch", 3)
    write_trace(played(workloads.slow_host(1)), "kineto", tmp_path).rename(tmp_path / "training")
    result = follow("clusters.md", tmp_path, standin)
    assert sorted(file.name for file in (tmp_path / "job").iterdir()) == [
        f"{rank}.klt" for rank in range(4)
    ]
    assert f"The straggler is rank {workloads.late_rank(1)}" in result.stdout
    assert (tmp_path / "window.klt").exists()


def test_a_gate(tmp_path, standin):
    write_program(tmp_path / "old-app", BIN / "standin-program", "launch", 3)
    write_program(tmp_path / "new-app", BIN / "standin-program", "launch", 3)
    follow("ci.md", tmp_path, standin, part=slice(1))
    recordings = sorted(tmp_path.glob("*.klt"))
    assert len(recordings) == 6

    # The verdict must not hang on this machine's speed, so the gate gets simulated runs.
    for slow_side, status, verdict in (("new", 3, "slower"), ("old", 0, "faster")):
        for path in recordings:
            machine = played(workloads.needless_sync(1, mended=not path.name.startswith(slow_side)))
            run("convert", write_kineto(machine.ranks[0], tmp_path / "run.json"), "-fo", path)
        (tmp_path / "comment.md").unlink(missing_ok=True)
        assert verdict in follow("ci.md", tmp_path, status=status, part=slice(1, None)).stdout


def prose_of(page):
    return re.sub(r"^```.*?^```|^    .*?$", "", page.read_text(), flags=re.M | re.S)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose_of(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"
