// The host is too slow for the GPU: in launching, or in work of its own.

#include <fmt/core.h>

#include "analysis/diagnose/rules.h"
#include "base/units.h"

namespace kernlane::causal {
namespace {

// What a graph costs in real traces: its launch, each node's part of that, and the GPU's step from
// node to node.
constexpr Nanos kGraphLaunch = 4'600;
constexpr Nanos kGraphLaunchPerNode = 800;
constexpr Nanos kGraphGap = 64;
constexpr int64_t kFewestKernels = 10;

// Calls in a row that a graph could replace.
struct Stretch {
  std::span<const ApiCallId> calls;
  int64_t nodes = 0;
  int64_t kernels = 0;
  int64_t starved = 0;  // Kernels that the GPU was waiting for.
  Nanos kernel_time = 0;
};

bool can_be_captured(const Run& run, ApiCallId call) {
  const CallRole role = run.schedule.role_of(call);
  if (is_sync(role) || is_allocation(role) || role == CallRole::kBlockingCopy ||
      role == CallRole::kGraphLaunch || run.own_time(call) >= kLeastStall)
    return false;
  return std::ranges::none_of(run.schedule.ops_of(call),
                              [&](GpuOpId op) { return run.schedule.transfer_of(op).is_pageable; });
}

// The stretch that starts with the first of these calls, up to its last launch.
Stretch take_stretch(const Run& run, std::span<const ApiCallId> calls) {
  Stretch stretch;
  for (size_t index = 0; index < calls.size() && can_be_captured(run, calls[index]); ++index) {
    if (index > 0 &&
        run.schedule.time_of(calls[index]).start - run.schedule.time_of(calls[index - 1]).end >=
            kLeastStall)
      break;
    for (const GpuOpId op : run.schedule.ops_of(calls[index])) {
      stretch.calls = calls.first(index + 1);
      ++stretch.nodes;
      if (!run.is_kernel(op)) continue;
      ++stretch.kernels;
      stretch.kernel_time += run.own_time(op);
      const EdgeId cause = run.graph.cause_of(run.graph.start_of(op));
      if (cause.valid() && run.graph.kind(cause) == EdgeKind::kLaunch) ++stretch.starved;
    }
  }
  return stretch;
}

void launch_as_graph(const Run& run, const Stretch& stretch, Replay& replay) {
  for (const ApiCallId call : stretch.calls) {
    const bool is_first = call == stretch.calls.front();
    replay.set_time(call, is_first ? kGraphLaunch + (kGraphLaunchPerNode * stretch.nodes) : 0);
    if (!is_first) replay.cap_gap_before(call, 0);
    for (const GpuOpId op : run.schedule.ops_of(call)) replay.start_promptly(op, kGraphGap);
  }
}

struct Stall {
  ProcessId process;
  ApiCallId call;  // That follows it.
  TimeSpan time;
  std::string_view activity;
  bool borders_step;
};

Coverage profiler_time(const Run& run, ProcessId owner) {
  const Overheads& overheads = run.trace.overheads;
  IntervalUnion times;
  for (const OverheadId row : overheads.ids()) {
    if (run.schedule.owning_process(overheads.process[row]) == owner)
      times.add({overheads.start[row], overheads.end[row]});
  }
  return Coverage(std::move(times));
}

void add_stalls(const Run& run, const Launcher& launcher, std::vector<Stall>& stalls) {
  const ProcessId process = launcher.owner->process;
  const TimeSpan loop = run.loop_of(*launcher.owner);
  std::optional<std::pair<Coverage, Coverage>> excuses;
  for (const ApiCallId call : launcher.calls) {
    const TimeSpan gap = run.graph.gap_before(call);
    if (gap.duration() < kLeastStall || gap.start < loop.start || gap.end > loop.end) continue;
    if (!excuses) excuses.emplace(host_faults(run, process), profiler_time(run, process));
    if (excuses->first.within(gap) + excuses->second.within(gap) > gap.duration() / 2) continue;
    const StepId step = run.steps.at(launcher.thread, gap.end);
    if (step.valid() && run.steps[step].is_warm_up) continue;
    stalls.push_back({process, call, gap, run.activity.name_of(launcher.thread, gap),
                      step != run.steps.at(launcher.thread, gap.start)});
  }
}

std::string describe_activities(const Flaw& flaw) {
  const std::string names = flaw.describe_names();
  return names.empty() ? "No range says what it was doing: add NVTX ranges to find out."
                       : fmt::format("It was in {}.", names);
}

}  // namespace

void find_launch_bound(const Run& run, Findings& findings) {
  Flaw flaw(run);
  Stretch sum;
  Nanos host_time = 0;
  for (const Launcher& launcher : run.launchers()) {
    for (std::span<const ApiCallId> rest = launcher.calls; !rest.empty();) {
      const Stretch stretch =
          run.schedule.ops_of(rest.front()).empty() ? Stretch() : take_stretch(run, rest);
      rest = rest.subspan(std::max<size_t>(stretch.calls.size(), 1));
      if (stretch.kernels < kFewestKernels ||
          stretch.starved < std::max(kFewestKernels / 2, stretch.kernels / 5))
        continue;
      launch_as_graph(run, stretch, flaw.replay);
      const TimeSpan time{run.schedule.time_of(stretch.calls.front()).start,
                          run.schedule.time_of(stretch.calls.back()).end};
      flaw.add(launcher.owner->process, time,
               std::max<Nanos>(0, time.duration() - stretch.kernel_time));
      sum.kernels += stretch.kernels;
      sum.starved += stretch.starved;
      sum.kernel_time += stretch.kernel_time;
      host_time += time.duration();
    }
  }
  if (flaw.count() == 0) return;
  findings.push_back(flaw.priced(
      {"launch-bound", "The GPU finishes kernels faster than the host launches them",
       fmt::format("In {} of launches, the GPU was already waiting for {} of {}. On average the "
                   "host takes {} for each, and the GPU {}. The gain is for launching each run as "
                   "one graph.",
                   count_of(flaw.count(), "run"), format_count(sum.starved),
                   count_of(sum.kernels, "kernel"), duration_text(host_time / sum.kernels),
                   duration_text(sum.kernel_time / sum.kernels)),
       run.is_pytorch()
           ? "Replay the step as a CUDA graph, with torch.compile(mode=\"reduce-overhead\") or "
             "torch.cuda.graph, or give each kernel more work with a larger batch or fused "
             "operators."
           : "Capture the launches once (cudaStreamBeginCapture) and replay them with "
             "cudaGraphLaunch, or fuse the small kernels."}));
}

void find_host_stalls(const Run& run, Findings& findings) {
  constexpr int64_t kFewestRepeats = 3;
  std::vector<Stall> stalls;
  for (const Launcher& launcher : run.launchers()) add_stalls(run, launcher, stalls);
  // Stalls are alike if they share their activity and are of about one length.
  std::map<std::string_view, std::vector<Nanos>> lengths;
  for (const Stall& stall : stalls) lengths[stall.activity].push_back(stall.time.duration());
  for (auto& [activity, list] : lengths) std::ranges::sort(list);
  const auto steady = std::ranges::count_if(run.steps.all(), &Step::is_steady);
  const int64_t fewest = std::clamp<int64_t>(steady, 2, kFewestRepeats);

  Flaw repeated(run);
  Flaw single(run);
  int64_t between_steps = 0;
  for (const Stall& stall : stalls) {
    const std::vector<Nanos>& list = lengths[stall.activity];
    const bool repeats =
        list.end() - std::ranges::lower_bound(list, stall.time.duration() / 4) >= fewest;
    Flaw& flaw = repeats ? repeated : single;
    flaw.replay.cap_gap_before(stall.call, 0);
    flaw.add(stall.process, stall.time, stall.time.duration(), stall.activity);
    if (repeats && stall.borders_step) ++between_steps;
  }
  if (repeated.count() != 0) {
    findings.push_back(repeated.priced(
        {"host-stalls",
         between_steps > repeated.count() / 2 ? "The GPU waits for host work between steps"
                                              : "The GPU waits for host work, time and again",
         fmt::format("The host made no GPU call for {} at a time, on average, {}. {} The gain is "
                     "for taking all of that off the launching thread.",
                     duration_text(repeated.cost() / repeated.count()),
                     count_of(repeated.count(), "time"), describe_activities(repeated)),
         run.is_pytorch() && repeated.top_name().find("DataLoader") != std::string_view::npos
             ? "Give the DataLoader more workers (num_workers, prefetch_factor, "
               "persistent_workers), or move decoding and augmentation to the GPU."
             : "Do that work on another thread, one step ahead, or launch the next GPU work before "
               "it. A CPU profiler shows what it is."}));
  }
  if (single.count() != 0) {
    findings.push_back(single.priced(
        {"host-stalls", "The GPU waits for host work that does not repeat",
         fmt::format("Between its first launch and its last, the host made no GPU call for {}, in "
                     "{}. {} The gain is for doing without that work.",
                     duration_text(single.cost()), count_of(single.count(), "pause"),
                     describe_activities(single)),
         "If it is set-up or checking, leave it out with --from, --to or --range. Otherwise "
         "shorten it, or overlap it with GPU work."}));
  }
}

}  // namespace kernlane::causal
