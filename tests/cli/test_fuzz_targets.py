"""A fuzzer whose seeds are refused tries only its parser's first check."""

import subprocess
import sys

import pytest
from support import BIN, ENVIRONMENT, ROOT


@pytest.mark.parametrize("target", ["klt", "json", "armnn", "sqlite", "pcsampling", "requests"])
def test_the_seeds_get_through_their_parser(target, tmp_path):
    subprocess.run(
        [sys.executable, ROOT / "tests/fuzz/seeds", target, tmp_path],
        env={**ENVIRONMENT, "PYTHONPATH": str(ROOT / "tests/cli")},
        check=True,
    )
    seeds = sorted(tmp_path.iterdir())
    replay = [BIN / "fuzz-target", f"--target={target}", *seeds]
    outcomes = subprocess.check_output(replay, text=True, errors="replace").splitlines()
    assert len(outcomes) == len(seeds) > 0
    # Some seeds are damaged on purpose, but none in its checksums.
    assert sum(line.startswith("read:") for line in outcomes) > 0.75 * len(seeds), outcomes
    assert not any("damaged_blocks" in line for line in outcomes)
