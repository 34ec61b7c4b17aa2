// The host spends long in work of its own, or in one call, and the GPU runs dry.

#include <fmt/core.h>

#include <array>

#include "analysis/diagnose/rules.h"
#include "base/units.h"

namespace kernlane::causal {
namespace {

bool has(std::string_view name, std::string_view part) {
  return name.find(part) != std::string_view::npos;
}

// Loading and compiling code are the driver's costs, which a run without a profiler has too.
Coverage profiler_time(const Run& run, ProcessId owner) {
  const Overheads& overheads = run.trace.overheads;
  IntervalUnion times;
  for (const OverheadId row : overheads.ids()) {
    const std::string_view name = run.trace.strings[overheads.name[row]];
    if (run.schedule.owning_process(overheads.process[row]) == owner && !has(name, "oading") &&
        !has(name, "ompil"))
      times.add({overheads.start[row], overheads.end[row]});
  }
  return Coverage(std::move(times));
}

struct Stall {
  ProcessId process;
  ApiCallId call;  // That follows it.
  TimeSpan time;
  std::string_view activity;
  bool borders_step;
  bool is_warm_up;
};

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
    stalls.push_back({process, call, gap, run.activity.name_of(launcher.thread, gap),
                      step != run.steps.at(launcher.thread, gap.start),
                      step.valid() && run.steps[step].is_warm_up});
  }
}

std::string describe_activities(const Flaw& flaw) {
  const std::string names = flaw.describe_names();
  return names.empty() ? "No range says what it was doing: add NVTX ranges to find out."
                       : fmt::format("It was in {}.", names);
}

struct Remedy {
  std::string_view mark;  // A part of a name.
  std::string_view text;
};

std::string choose_remedy(std::span<const Remedy> remedies, std::string_view name) {
  return std::string(std::ranges::find_if(remedies, [&](const Remedy& remedy) {
                       return has(name, remedy.mark);
                     })->text);
}

constexpr std::string_view kFuseOptimizer =
    "Use the optimizer's fused=True or foreach=True, and keep its state on the GPU.";
constexpr std::string_view kOperatorCost =
    "This is PyTorch's own host code. See whether these operators work on CPU tensors, and "
    "torch.compile the step to do without their dispatch.";

constexpr auto kStallRemedies = std::to_array<Remedy>({
    {"DataLoader",
     "Give the DataLoader more workers (num_workers, prefetch_factor, persistent_workers), or "
     "move decoding and augmentation to the GPU."},
    {"Optimizer.step", kFuseOptimizer},
    {"aten::_foreach", kFuseOptimizer},
    {"cudnn",
     "cuDNN chooses its kernels anew for each shape. Keep the shapes fixed, and leave the first "
     "steps out with --from."},
    {"aten::", kOperatorCost},
    {"autograd::", kOperatorCost},
    {"MPI_",
     "Start the exchange early with MPI_Isend and MPI_Irecv, and launch GPU work before waiting "
     "for it."},
    {"",
     "Do that work on another thread, one step ahead, or launch the next GPU work before it. A CPU "
     "profiler shows what it is."},
});

constexpr std::string_view kAskOnce =
    "Ask once and keep the answer. cudaDeviceGetAttribute is fast for a single property.";
constexpr std::string_view kFirstUse =
    "A first call starts a library, or loads and may compile its code. Build for this GPU's "
    "architecture, and warm up before the part that matters, or leave it out with --from.";

constexpr auto kCallRemedies = std::to_array<Remedy>({
    {"GetDeviceProperties", kAskOnce},
    {"MemGetInfo", kAskOnce},
    {"GraphInstantiate", "Instantiate each graph once, and change it with cudaGraphExecUpdate."},
    {"Host", "Pinning memory is slow. Pin each buffer once, before the loop."},
    {"", kFirstUse},
});

bool is_slow_by_itself(const Run& run, ApiCallId call) {
  // Shorter ones are priced as allocation in the loop.
  constexpr Nanos kLeastAllocation = 10'000'000;
  const CallRole role = run.schedule.role_of(call);
  if (is_sync(role) || role == CallRole::kBlockingCopy || role == CallRole::kAsyncCopy ||
      role == CallRole::kGraphLaunch)
    return false;
  return run.own_time(call) >= (is_allocation(role) ? kLeastAllocation : kLeastStall);
}

}  // namespace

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
        list.end() - std::ranges::lower_bound(list, stall.time.duration() / 4) >= fewest &&
        !stall.is_warm_up;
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
                     times_text(repeated.count()), describe_activities(repeated)),
         choose_remedy(kStallRemedies, repeated.top_name())}));
  }
  if (single.count() == 0) return;
  Finding finding = single.priced(
      {"host-stalls", "The GPU waits for one-off host work",
       fmt::format("Between its first launch and its last, the host made no GPU call for {}, in "
                   "{}. {} The gain is for doing without that work.",
                   duration_text(single.cost()), count_of(single.count(), "pause"),
                   describe_activities(single)),
       "If it is set-up or checking, leave it out with --from, --to or --range. Otherwise "
       "shorten it, or overlap it with GPU work."});
  // Every run has a few hiccups.
  if (finding.gain >= run.working().duration() / 20) findings.push_back(std::move(finding));
}

void find_slow_calls(const Run& run, Findings& findings) {
  Flaw flaw(run);
  for (const Owner& owner : run.schedule.owners()) {
    std::optional<Coverage> profiler;
    for (const ApiCallId call : owner.calls) {
      const TimeSpan time = run.schedule.time_of(call);
      if (!is_slow_by_itself(run, call) || !run.loop_of(owner).admits(time)) continue;
      if (!profiler) profiler = profiler_time(run, owner.process);
      if (profiler->within(time) > time.duration() / 2) continue;
      flaw.replay.set_time(call, owner.pace.launch_cost);
      flaw.add(owner.process, time, run.own_time(call), run.name_of(call));
    }
  }
  if (flaw.count() == 0) return;
  findings.push_back(flaw.priced(
      {"slow-calls", fmt::format("The GPU waits for slow calls of {}", brief(flaw.top_name())),
       fmt::format("{} took {} or more without waiting for the GPU: {}. The gain is for each "
                   "taking as long as a usual launch.",
                   count_of(flaw.count(), "call"), duration_text(kLeastStall),
                   flaw.describe_names()),
       choose_remedy(kCallRemedies, flaw.top_name())}));
}

}  // namespace kernlane::causal
