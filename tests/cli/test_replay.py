"""kernlane/replay.h, against stand-ins for the driver and libcheckpoint, and the real library."""

import subprocess
from pathlib import Path

import pytest
from conftest import require
from support import BIN, ENVIRONMENT

FOLDER = BIN.parent / "replay-standin"
DRIVER, LIBRARY = FOLDER / "libcuda.so.1", FOLDER / "libcheckpoint.so"
FIRST_PASS = ["wait", "save 0 0 all", "pass 0 finds 10"]


@pytest.fixture
def play(nvtx_program):
    def play(case, driver=DRIVER, library=LIBRARY, status=0, **variables):
        result = subprocess.run(
            [BIN / "replay-program", case, driver, library],
            env={**ENVIRONMENT, **variables},
            capture_output=True,
            text=True,
            check=False,
        )
        assert result.returncode == status, result.stderr
        assert result.stderr.count("\n") == status
        return result.stdout.splitlines(), result.stderr

    return play


def test_each_pass_starts_from_the_same_state_and_the_last_one_stays(play):
    assert play("three")[0] == [
        *FIRST_PASS,
        *["wait", "restore", "pass 1 finds 10"],
        *["wait", "restore", "pass 2 finds 10"],
        *["free", "ends with 11"],
    ]


def test_a_region_can_say_when_it_is_done_and_options_arrive(play):
    assert play("until")[0] == [
        *["wait", "save -1 64 changes", "pass 0 finds 10"],
        *["wait", "restore", "pass 1 finds 10"],
        *["free", "2 passes", "ends with 11"],
    ]


def test_a_single_pass_needs_nothing(play):
    assert play("once", "", "missing")[0] == ["pass 0 finds 0", "ends with 11"]
    assert play("never", "", "missing")[0] == ["ends with 10"]


@pytest.mark.parametrize(
    ("case", "calls", "words"),
    [
        ("no-context", [], "cudaSetDevice"),
        ("destroyed-before", [], "was destroyed"),
        ("capturing", [], "stream capture"),
        ("throws", [*FIRST_PASS, "free"], "the region failed"),
        ("switched", [*FIRST_PASS, "free"], "another context"),
        ("destroyed", FIRST_PASS, "was destroyed"),
        ("reset", FIRST_PASS, "was destroyed"),
    ],
)
def test_no_call_is_made_in_the_wrong_state(play, case, calls, words):
    made, error = play(case, status=1)
    assert made == calls
    assert words in error


def test_failures_of_the_library(play):
    made, error = play("three", status=1, STANDIN_SAVE_RESULT="8")
    assert (made, "Free some memory" in error) == (FIRST_PASS[:2], True)
    made, error = play("three", status=1, STANDIN_RESTORE_RESULT="999")
    assert made == [*FIRST_PASS, "wait", "restore", "free"]
    assert "restoring gave CUPTI error 999" in error
    for wrong in ("/missing/libcheckpoint.so", DRIVER):
        assert f"cannot load {wrong}" in play("three", library=wrong, status=1)[1]


def test_the_library_is_found_in_the_toolkit(play, tmp_path):
    folder = tmp_path / "extras/CUPTI/lib64"
    folder.mkdir(parents=True)
    (folder / LIBRARY.name).symlink_to(LIBRARY)
    made, _ = play("three", library="", CUDA_HOME=str(tmp_path))
    assert made[:3] == FIRST_PASS


def test_the_real_library_is_not_called_without_a_driver(play, standin):
    """It would crash."""
    folder = Path(standin["STANDIN_REAL_CUPTI"]).parent
    require((folder / LIBRARY.name).exists(), "needs the toolkit's libcheckpoint.so")
    for driver, case in (("", "three"), (DRIVER, "no-context")):
        assert "no CUDA context" in play(case, driver, folder / LIBRARY.name, status=1)[1]
