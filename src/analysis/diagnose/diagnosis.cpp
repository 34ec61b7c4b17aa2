#include "analysis/diagnose/diagnosis.h"

#include <fmt/core.h>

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

Findings apply_rules(const Run& run) {
  std::array<Findings, kRules.size()> found;
  parallel_for(kRules.size(), [&](size_t rule) { kRules[rule](run, found[rule]); });
  // Start-up can dwarf the work in a short run, so a share of either will do.
  const Nanos least = std::max<Nanos>(
      1, std::min(run.schedule.span().duration() / 100, run.working().duration() / 20));
  Findings findings;
  for (Findings& some : found) {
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

std::string judge_without_findings(const Run& run) {
  if (run.schedule.span().duration() == 0) return "There is no activity to diagnose.";
  if (run.working().empty())
    return "There is no GPU work, and no layer or operator stands out. `kernlane summary` shows "
           "what the host did.";
  Nanos computing = 0;
  for (const DeviceWork& device : run.devices())
    computing = std::max(computing, device.computing.within(run.working()));
  const bool is_busy = computing > scaled(run.working().duration(), 0.8);
  return fmt::format(
      "No known flaw would give back 1% of the span. Kernels run for {} of the time from the first "
      "launch to the last GPU work. {}",
      percent_text(computing, run.working().duration()),
      is_busy ? "Only faster kernels will help: see `kernlane report gpu`, and try --what-if."
              : "`kernlane report idle` says what the GPU waits for.");
}

std::vector<std::string> remarks_on(const Run& run) {
  const TimeSpan span = run.schedule.span();
  const TimeSpan working = run.working();
  if (working.empty() || working.duration() > scaled(span.duration(), 0.8)) return {};
  return {fmt::format(
      "Findings cover only {} of the span: {} pass before the first launch, and {} after the last "
      "GPU work. `kernlane report critical-path` shows that time too.",
      percent_text(working.duration(), span.duration()), duration_text(working.start - span.start),
      duration_text(span.end - working.end))};
}

}  // namespace

Needs diagnosis_needs() { return Run::needs(); }

Diagnosis diagnose(const Scope& scope) {
  const Run run(scope);
  Diagnosis diagnosis{run.schedule.span().duration(), find_doubts(run), apply_rules(run)};
  fold_into_straggler(diagnosis.findings);
  std::ranges::stable_sort(diagnosis.findings, std::greater<>(), &Finding::gain);
  if (diagnosis.findings.empty()) diagnosis.verdict = judge_without_findings(run);
  diagnosis.notes = remarks_on(run);
  return diagnosis;
}

}  // namespace kernlane
