"""The help, and what a mistyped command line is told."""

import pytest
from support import run


@pytest.mark.parametrize("command", [[], ["summary"], ["record"], ["nvprof"]])
def test_help_is_also_a_command(command):
    assert run("help", *command).stdout == run(*command, "--help").stdout != ""


@pytest.mark.parametrize(
    "usage",
    [
        "record [OPTIONS] -- PROGRAM [ARGUMENT...]",
        "diff [OPTIONS] BEFORE AFTER",
        "convert [OPTIONS] TRACE... -o FILE",
    ],
)
def test_the_usage_line_has_what_a_command_needs(usage):
    assert f"Usage: kernlane {usage}\n" in run(usage.split()[0], "--help").stdout


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("sumary run.klt", "'sumary' is not a command. They are record, listen, summary,"),
        ("help sumary", "'sumary' is not a command"),
        ("help help", "'help' is not a command"),
        ("run.klt", "give a command before 'run.klt'"),
        ("report run.klt", "give a report's name before 'run.klt'"),
        ("report gpus run.klt", "there is no report named 'gpus'"),
        ("summary run.klt --fromat csv", "summary has no option --fromat"),
        ("record --fromat csv -- true", "record has no option --fromat"),
        ("--fromat", "kernlane has no option --fromat"),
        ("doctor run.klt", "doctor takes only options, not 'run.klt'"),
        ("summary run.klt --top", "--top needs a value"),
    ],
)
def test_a_mistake_is_named(tmp_path, words, said):
    (tmp_path / "run.klt").touch()
    assert said in run(*words.split(), status=2, cwd=tmp_path).stderr
