#include "analysis/diagnose/diagnosis.h"

#include <fmt/format.h>

#include <array>

#include "analysis/diagnose/rules.h"
#include "base/parallel.h"

namespace kernlane {
namespace {

using namespace causal;

constexpr auto kRules = std::to_array(
    {find_launch_bound, find_host_stalls, find_slow_calls, find_needless_syncs, find_allocations,
     find_pageable_copies, find_small_copies, find_serial_copies, find_page_faults,
     find_low_occupancy, find_dominant, find_exposed_communication, find_straggler});

// These leave the kernels as they are. A replay lets kernels that newly overlap keep their speed,
// so on a full GPU it would give back more than the time in which none ran.
void cap_host_gains(const Run& run, Findings& findings) {
  constexpr auto kKinds = std::to_array<std::string_view>(
      {"launch-bound", "needless-sync", "allocation", "host-stalls", "slow-calls"});
  Nanos most = run.working().duration();
  for (const DeviceWork& device : run.devices())
    most = std::min(most, run.working().duration() - device.computing.within(run.working()));
  for (Finding& finding : findings) {
    if (std::ranges::find(kKinds, finding.kind) != kKinds.end())
      finding.gain = std::min(finding.gain, most);
  }
}

Findings apply_rules(const Run& run) {
  std::array<Findings, kRules.size()> found;
  parallel_for(kRules.size(), [&](size_t rule) { kRules[rule](run, found[rule]); });
  // Start-up can dwarf the work in a short run, so a share of either will do.
  const Nanos least = std::max<Nanos>(
      1, std::min(run.schedule.span().duration() / 100, run.working().duration() / 20));
  Findings findings;
  for (Findings& some : found) {
    cap_host_gains(run, some);
    for (Finding& finding : some) {
      if (finding.gain >= least) findings.push_back(std::move(finding));
    }
  }
  return findings;
}

// A flaw that only the straggler has is why it is late, and not a second thing to gain from.
void fold_into_straggler(Findings& findings) {
  const auto straggler = std::ranges::find(findings, kStraggler, &Finding::kind);
  if (straggler == findings.end()) return;
  const ProcessId process = straggler->process;
  const Nanos most = straggler->gain + (straggler->gain / 5);
  std::erase_if(findings, [&](const Finding& finding) {
    return finding.kind == "host-stalls" && finding.process == process && finding.gain <= most;
  });
}

// That a kernel is long adds nothing to a finding that says why.
void fold_dominant(Findings& findings) {
  const auto dominant = std::ranges::find(findings, kDominant, &Finding::kind);
  if (dominant != findings.end() && std::ranges::any_of(findings, [&](const Finding& other) {
        return other.kind == kLowOccupancyKind && other.subject == dominant->subject &&
               other.gain >= dominant->gain;
      }))
    findings.erase(dominant);
}

std::string judge_without_findings(const Run& run) {
  if (run.schedule.span().duration() == 0) return "There is no activity to diagnose.";
  if (run.working().empty())
    return "There is no GPU work, and no layer or operator stands out. `kernlane summary` shows "
           "what the host did.";
  TimeSpan active;
  Nanos computing = 0;
  for (const DeviceWork& device : run.devices()) {
    for (const GpuOpId op : device.ops) active.include(run.schedule.time_of(op));
    computing = std::max(computing, device.computing.within(run.working()));
  }
  std::string verdict = fmt::format(
      "No known flaw would give back 1% of the span. Kernels run for {} of the {} from the first "
      "GPU work to the last.",
      percent_text(computing, active.duration()), duration_text(active.duration()));
  if (computing <= scaled(active.duration(), 0.8))
    return verdict + " `kernlane report breakdown` and `report idle` say where the rest goes.";
  if (active.duration() < run.schedule.span().duration() / 10) return verdict;
  return verdict +
         " Only faster kernels will shorten that: see `kernlane report gpu`, and try --what-if.";
}

// Such as "1.200 s before the first launch (1.100 s in cudaMalloc)".
std::string describe_margin(const Run& run, TimeSpan time, std::string_view where) {
  ApiCallId longest;
  Nanos most = time.duration() / 4;
  for (const Owner& owner : run.schedule.owners()) {
    for (const ApiCallId call : owner.calls) {
      const Nanos within = run.schedule.time_of(call).clipped_to(time).duration();
      if (within > most) std::tie(longest, most) = std::pair(call, within);
    }
  }
  return fmt::format(
      "{} {}{}", duration_text(time.duration()), where,
      longest.valid() ? fmt::format(" ({} in {})", duration_text(most), brief(run.name_of(longest)))
                      : "");
}

std::vector<std::string> remarks_on(const Run& run) {
  const TimeSpan span = run.schedule.span();
  const TimeSpan working = run.working();
  if (working.empty() || working.duration() > scaled(span.duration(), 0.8)) return {};
  std::vector<std::string> margins;
  for (const auto& [time, where] :
       {std::pair(TimeSpan{span.start, working.start}, "before the first launch"),
        std::pair(TimeSpan{working.end, span.end}, "after the last GPU work")}) {
    if (time.duration() >= span.duration() / 20)
      margins.push_back(describe_margin(run, time, where));
  }
  return {fmt::format(
      "The GPU is in use for {} of the span. No finding covers the {}: see `kernlane report "
      "critical-path`.",
      percent_text(working.duration(), span.duration()), fmt::join(margins, " or the "))};
}

// The rules add durations up, which must not overflow. The limit is 36 years.
bool has_impossible_durations(const Scope& scope) {
  constexpr Nanos kMostInAll = Nanos{1} << 60;
  Nanos all = 0;
  const auto add_from = [&all](const auto& table) {
    return [&](auto row) { all = saturating_add(all, table.end[row] - table.start[row]); };
  };
  scope.gpu_ops().for_each(add_from(scope.trace.gpu_ops));
  scope.api_calls().for_each(add_from(scope.trace.api_calls));
  return all > kMostInAll;
}

}  // namespace

Needs diagnosis_needs() { return Run::needs(); }

Diagnosis diagnose(const Scope& scope) {
  if (has_impossible_durations(scope)) {
    return {
        .span = scope.span().duration(),
        .verdict =
            "Some times are damaged: the calls and GPU work add up to decades. `kernlane report "
            "gpu` and `report api` show the longest."};
  }
  const Run run(scope);
  Diagnosis diagnosis{run.schedule.span().duration(), run.working().duration(), find_doubts(run),
                      apply_rules(run)};
  fold_into_straggler(diagnosis.findings);
  fold_dominant(diagnosis.findings);
  std::ranges::stable_sort(diagnosis.findings, std::greater<>(), &Finding::gain);
  if (diagnosis.findings.empty()) diagnosis.verdict = judge_without_findings(run);
  diagnosis.notes = remarks_on(run);
  return diagnosis;
}

}  // namespace kernlane
