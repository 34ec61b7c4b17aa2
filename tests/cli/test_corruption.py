"""A damaged trace gives a result or an error of one line. KERNLANE_CORRUPTIONS says how many."""

import functools
import os
import random

import pytest
from corruption import damage
from interface import VERSION_1
from support import report_names, run

TRACES = [
    VERSION_1,
    "nvprof/v11_metrics_pcsampling_gtx1050.nvvp",
    "nvprof/v09_openacc_nvlink_4xp100.nvvp",
    "nsys/v2026_1_tiny_torch.sqlite",
    "nsys/v2025_5_cuda_graph.sqlite",
    "kineto/event_sync_multi_stream.json.gz",
    "kineto/rocm_mi250_toy.json.gz",
    "armnn/20.08-backend-counters.bin",
    "cupti/pcsampling.dat",
]
OUTPUTS = (".klt", ".nvvp", ".json", ".pftrace")
CASES_EACH = int(os.environ.get("KERNLANE_CORRUPTIONS", "270")) // len(TRACES)


@functools.cache
def reports():
    return report_names()


def choose_command(choices, trace, original):
    written = trace.with_name("out")
    return choices.choice(
        [
            ["summary", trace],
            ["diagnose", trace],
            ["diff", trace, original],
            ["html", trace, "-f", "-o", written],
            *[["report", name, trace] for name in choices.sample(reports(), 3)],
            ["convert", trace, "-f", "-o", written.with_suffix(choices.choice(OUTPUTS))],
        ]
    )


@pytest.mark.parametrize("name", TRACES, ids=lambda name: os.path.basename(name))
def test_no_damage_crashes_or_hangs(corpus, name, tmp_path):
    original, trace = corpus / name, tmp_path / "damaged"
    failures, results = [], 0
    for seed in range(CASES_EACH):
        choices = random.Random(seed)
        damage(choices, original, trace)
        command = choose_command(choices, trace, original)
        result = run(*command, status=None)
        last = result.stderr.rstrip().rpartition("\n")[2]
        results += result.returncode == 0
        if result.returncode != 0 and not (result.returncode == 1 and trace.name in last):
            kept = trace.rename(tmp_path / f"seed-{seed}")
            failures.append(
                f"{kept}: {command[:2]} gave {result.returncode}: {result.stderr[-300:]}"
            )
    assert not failures, "\n".join(failures)
    # Otherwise only the first check of each reader was tried.
    assert results > CASES_EACH / 4
