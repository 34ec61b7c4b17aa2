"""The metrics, events and PC samples of `kernlane nvprof -i`, beside real nvprof."""

import random
import re
import struct
import subprocess

import pytest
from support import EPOCH, LAUNCH, PREFIX, open_read_only, parse_csv
from test_nvprof_command import MODES, PROFILES, WITH_METRICS, compare, printed

SAMPLES = "======== PC SAMPLING SUMMARY:\n"
FERMI = "v08_metrics_fermi"
# Its kernel calls functions. Of their samples at one offset, nvprof keeps any one, by chance.
WITH_CALLS = "v09_metrics_pcsampling_4xp100"
TABLES = [[], ["--csv"], ["--print-gpu-trace"], ["--print-gpu-trace", "--csv"]]
# Volta's ids, and how their values are stored.
IPC, THROUGHPUT, EFFICIENCY = (0x1400072, "<d"), (0x140001C, "<Q"), (0x1400075, "<d")
FLOPS, LEVEL = (0x1400036, "<Q"), (0x140003D, "<Q")
INSTRUCTIONS, WARPS = 100663367, 100663371


def by_nvprof(nvprof, path, *flags):
    command = [nvprof, "-i", path, "--demangling", "off", *flags]
    return subprocess.run(command, capture_output=True, text=True, check=True).stderr


def sample_tables(text):
    """nvprof orders the rows by chance, and has a demangler of its own."""
    tables = text.split("Dropped Samples:")
    return [sorted(table.replace("const *", "const*").splitlines()) for table in tables]


@pytest.mark.plain_host
@pytest.mark.parametrize("name", [name for name in WITH_METRICS if name != FERMI])
def test_corpus_matches_nvprof(corpus, nvprof, name):
    for flags in TABLES + (MODES if "k80" in name else []):
        ours = printed("-i", PROFILES[name], "--demangling", "off", *flags).partition(SAMPLES)
        theirs = by_nvprof(nvprof, PROFILES[name], *flags).partition(SAMPLES)
        assert ours[0].split("\n") == theirs[0].split("\n"), flags
        assert ours[1] == theirs[1]
        if "4xv100" in name:  # The two demanglers write a template's arguments differently.
            ours, theirs = ([*parts[:2], parts[2].split("\n", 1)[1]] for parts in (ours, theirs))
        if name != WITH_CALLS:
            assert sample_tables(ours[2]) == sample_tables(theirs[2]), flags


def test_samples_of_called_functions_add_up(corpus):
    path = PROFILES[WITH_CALLS]
    table = printed("-i", path, "--csv").partition(SAMPLES)[2].splitlines()
    *rows, total = parse_csv("\n".join(table[2:-2]))
    found = {
        (int(row[0], 16), reason): int(count)
        for row in rows
        for reason, count in enumerate(row[1:-1])
        if count != "0"
    }
    query = f"SELECT pcOffset, stallReason, sum(samples) FROM {PREFIX}PC_SAMPLING GROUP BY 1, 2"
    assert found == {(pc, why): count for pc, why, count in open_read_only(path).execute(query)}
    assert total[-1] == "1256473"
    assert table[-2] == "Total Samples: 1256473"


def test_ids_that_stop_nvprof_are_shown_by_number(corpus):
    text = printed("-i", PROFILES[FERMI], "--csv")
    query = f"SELECT DISTINCT id FROM {PREFIX}METRIC"
    ids = {row[0] for row in open_read_only(PROFILES[FERMI]).execute(query)}
    assert {int(number) for number in re.findall(r'"metric (\d+)"', text)} == ids


class Measured:
    def __init__(self, profile, corpus):
        self.profile, self.corpus, self.launches = profile, corpus, 0
        for device in (0, 1):
            profile.device(device, computeCapabilityMajor=7 - device)
            profile.add("CONTEXT", contextId=device + 1, deviceId=device)

    def launch(self, name, duration=50_000, device=0):
        self.launches += 1
        start = self.launches * 10**7
        place = {"deviceId": device, "contextId": device + 1, "streamId": 7}
        self.profile.kernel(name, start, start + duration, self.launches, "KERNEL", **place)

    def add(self, table, instance, **columns):
        if instance is not None:
            table, columns["instance"] = table + "_INSTANCE", instance
        if "timestamp" in columns:
            self.profile.add("INSTANTANEOUS_" + table, **columns)
        else:
            self.profile.add(table, **{"correlationId": self.launches, **columns})

    def metric(self, metric, value, instance=None, **columns):
        self.add("METRIC", instance, id=metric[0], value=struct.pack(metric[1], value), **columns)

    def event(self, event, value, instance=None, **columns):
        self.add("EVENT", instance, id=event, value=value, **columns)

    def save(self):
        return self.profile.save_in_layout_of(self.corpus / "nvprof/v12_small_rtx2070.nvvp")


@pytest.fixture
def measured(profile, corpus):
    return Measured(profile, corpus)


def compare_tables(nvprof, measured, modes=TABLES):
    path = measured.save()
    for flags in modes:
        compare(nvprof, path, *flags)


def test_random_values_of_every_kind_match_nvprof(measured, nvprof):
    chance = random.Random(2)
    for _ in range(300):
        name = f"kernel_with_a_long_name_{chance.randrange(70)}"
        measured.launch(name, chance.randrange(1000, 10**6), device=int(chance.random() < 0.2))
        measured.metric(IPC, chance.random() * 10 ** chance.randrange(-3, 6))
        measured.metric(THROUGHPUT, chance.randrange(10 ** chance.randrange(1, 13)))
        measured.metric(FLOPS, chance.randrange(10 ** chance.randrange(1, 15)))
        measured.metric(LEVEL, chance.randrange(11))
        measured.event(INSTRUCTIONS, chance.randrange(10 ** chance.randrange(1, 15)))
        if chance.random() < 0.5:
            measured.metric(EFFICIENCY, chance.random() * 100)
    measured.launch("not measured")
    compare_tables(nvprof, measured)


def test_instances_match_nvprof(measured, nvprof):
    for name, instances in (("a", (1, 0, 2)), ("a", (0, 1, 2)), ("b", (0, 5))):
        measured.launch(name)
        measured.metric(IPC, 9)
        for instance in instances:
            measured.metric(IPC, measured.launches + instance, instance)
            measured.metric(LEVEL, measured.launches + instance, instance)
            measured.event(WARPS, 10 * measured.launches + instance, instance)
    compare_tables(nvprof, measured)


def test_overflowed_invalid_and_stray_values_match_nvprof(measured, nvprof):
    measured.launch("a")
    measured.metric(IPC, 1, flags=2)
    compare_tables(nvprof, measured)
    for flags, count in ((0, 5), (1, -1), (2, -2)):
        measured.launch("a")
        measured.metric(IPC, 2, flags=flags)
        measured.event(WARPS, count)
    measured.metric(IPC, 3, correlationId=99)
    compare_tables(nvprof, measured)


def test_times_beside_metrics_match_nvprof(measured, nvprof):
    measured.launch("a")
    measured.metric(EFFICIENCY, 50)
    measured.profile.call(LAUNCH, 10, 30, 1)
    compare_tables(nvprof, measured, [*TABLES, ["--print-api-summary"]])
    # nvprof would print a summary of the calls.
    assert "cudaLaunchKernel (a [1])" in printed("-i", measured.save(), "--print-api-trace")
    measured.profile.copy(1, 40, 90, 100, 50, contextId=1, streamId=7)
    traces = [
        ["--print-gpu-trace", "--print-api-trace", *more] for more in (["--csv"], ["-u", "us"])
    ]
    compare_tables(nvprof, measured, [[], ["--csv"], *traces])


def test_instantaneous_values_match_nvprof(measured, nvprof):
    measured.launch("a")
    for time in (5, 6):
        moment = {"timestamp": EPOCH + time}
        measured.event(INSTRUCTIONS, time, **moment)
        measured.metric(THROUGHPUT, time * 10**9, **moment)
        for instance in (0, 1):
            measured.metric(IPC, time + instance, instance, **moment)
    compare_tables(nvprof, measured)


def test_samples_alone_match_nvprof(measured, nvprof):
    for device in (0, 1):
        measured.launch("plain", device=device)
        launch = {"correlationId": measured.launches}
        measured.profile.add("PC_SAMPLING", pcOffset=16, stallReason=3, samples=70, **launch)
        measured.profile.add("PC_SAMPLING_RECORD_INFO", droppedSamples=5, **launch)
    compare_tables(nvprof, measured)
    assert printed("-i", measured.save(), "--devices", "1").count("Total Samples: 75") == 1


def test_filters_choose_the_launches(measured):
    for name, device in (("_Z3addPf", 0), ("_Z3addPf", 0), ("scale", 0), ("_Z3addPf", 1)):
        measured.launch(name, device=device)
        measured.event(WARPS, 10**measured.launches)
    path = measured.save()

    def totals(*flags):
        lines = printed("-i", path, "--csv", *flags).splitlines()
        return sorted((row[1], int(row[-1])) for row in parse_csv("\n".join(lines[3:])))

    assert totals("--devices", "0") == [("add(float*)", 110), ("scale", 1000)]
    assert totals("--kernels", "::add:2") == [("add(float*)", 100)]
    assert "No events/metrics were profiled." in printed("-i", path, "--kernels", "absent")
