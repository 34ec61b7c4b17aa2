"""Usage: PYTHONPATH=tests/cli python3 tests/fuzz/seeds TARGET FOLDER

Writes a target's first inputs. They are small, since the fuzzer's speed depends on that.
"""

import sys
import tempfile
from pathlib import Path

import armnn_seeds
import json_seeds
import klt_seeds
import request_seeds
import sqlite_seeds

MAKERS = {
    "klt": klt_seeds.make,
    "json": json_seeds.make,
    "armnn": armnn_seeds.make,
    "sqlite": sqlite_seeds.make,
    "pcsampling": klt_seeds.make_samples,
    "requests": request_seeds.make,
}

target, folder = sys.argv[1], Path(sys.argv[2])
folder.mkdir(parents=True, exist_ok=True)
with tempfile.TemporaryDirectory() as scratch:
    for number, seed in enumerate(MAKERS[target](Path(scratch))):
        (folder / f"seed-{number:03}").write_bytes(seed)
