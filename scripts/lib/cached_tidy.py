"""Runs clang-tidy on every translation unit, except those that passed with the same inputs.

usage: cached_tidy.py BUILD_FOLDER CACHE_FOLDER, from the root of the checkout
"""

import hashlib
import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

TIDY = "clang-tidy-22"
ROOT = Path.cwd()


def fingerprint(unit: dict[str, str], settings: bytes) -> str:
    """Covers the flags and every file that the unit includes, wherever the checkout lies."""
    command = shlex.split(unit["command"])
    del command[command.index("-o") : command.index("-o") + 2]
    rule = subprocess.check_output([*command, "-M"], cwd=unit["directory"], text=True)
    digest = hashlib.sha256(settings)
    flags = (flag.replace(str(ROOT), "") for flag in command if flag != "-Werror")
    digest.update(" ".join(flags).encode())
    for included in shlex.split(rule.replace("\\\n", " "))[1:]:
        digest.update(Path(unit["directory"], included).read_bytes())
    return digest.hexdigest()


def main(build: Path, cache: Path) -> int:
    cache.mkdir(parents=True, exist_ok=True)
    configurations = [ROOT / ".clang-tidy", ROOT / "tests/.clang-tidy"]
    settings = subprocess.check_output([TIDY, "--version"])
    settings += b"".join(path.read_bytes() for path in configurations)

    def passes(unit: dict[str, str]) -> bool:
        passed = cache / fingerprint(unit, settings)
        if passed.exists():
            return True
        command = [TIDY, "--quiet", "-p", str(build), unit["file"]]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
        if result.returncode == 0:
            passed.touch()
        else:
            print(result.stdout, result.stderr, flush=True)
        return result.returncode == 0

    units = json.loads((build / "compile_commands.json").read_text())
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        failures = list(pool.map(passes, units)).count(False)
    print(f"clang-tidy: findings in {failures} of {len(units)} files")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), Path(sys.argv[2])))
