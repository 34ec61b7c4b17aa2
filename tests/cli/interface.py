"""Lists what programs can rely on, a line each. Run it to add to tests/fixtures/interface.txt."""

import json
import re
import subprocess

from support import BIN, ROOT, parse_csv, report_names, run

RELEASED = ROOT / "tests/fixtures/interface.txt"
VERSION_1 = ROOT / "tests/fixtures/version-1.klt"


def flags():
    for command in re.findall(r"^  ([a-z]+)  ", run("--help").stdout, re.MULTILINE):
        usage = run(command, "--help")
        options = re.findall(
            r"^ +(-[\w,-]+(?:, -[\w-]+)*)", usage.stdout + usage.stderr, re.MULTILINE
        )
        yield f"flags {command}", re.findall(r"-[\w-]+", " ".join(options))


def columns():
    tables = [("report", name, VERSION_1) for name in report_names()] + [("diagnose", VERSION_1)]
    for *command, trace in tables:
        heading = parse_csv(run(*command, trace, "--format", "csv").stdout)[0]
        yield f"csv {' '.join(command)}", heading
    for command, *traces in (
        ("summary", VERSION_1),
        ("info", VERSION_1),
        ("counters", VERSION_1),
        ("diff", VERSION_1, VERSION_1),
    ):
        document = json.loads(run(command, *traces, "--format", "json").stdout)
        yield f"json {command}", list(document)
        for key, value in document.items():
            row = value[0] if value and isinstance(value, list) else value
            if isinstance(row, dict):
                yield f"json {command} {key}", list(row)
    schema = {}
    for table, column, *_ in parse_csv(run("query", "--schema", "--format", "csv").stdout)[1:]:
        schema.setdefault(f"sql {table}", []).append(column)
    yield from schema.items()


def library():
    yield "headers kernlane", sorted(path.name for path in (ROOT / "include/kernlane").iterdir())
    listed = subprocess.check_output(["nm", "-D", BIN.parent / "lib/libkernlane.so"], text=True)
    yield "symbols libkernlane", re.findall(r" T (\S+)", listed)


def current():
    return dict([*flags(), *columns(), *library()])


def released():
    lines = (line.partition(": ") for line in RELEASED.read_text().splitlines())
    return {what: names.split() for what, _, names in lines}


if __name__ == "__main__":
    kept = released()
    for what, names in current().items():
        kept[what] = list(dict.fromkeys(kept.get(what, []) + names))
    RELEASED.write_text("".join(f"{what}: {' '.join(names)}\n" for what, names in kept.items()))
