import os
import shutil

import pytest
from support import CORPUS, Profile


def require(present, reason):
    """Skips on a user's machine, and fails in CI, where nothing may be skipped."""
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture
def corpus():
    require(CORPUS.is_dir(), "needs the corpus: set KERNLANE_SHARED")
    return CORPUS


@pytest.fixture
def nvprof():
    path = os.environ.get("KERNLANE_NVPROF") or shutil.which("nvprof")
    require(
        path and os.path.exists(path), "needs nvprof: install micromamba, or set KERNLANE_NVPROF"
    )
    return path


@pytest.fixture
def profile(tmp_path):
    return Profile(tmp_path / "run.nvvp")
