#include "analysis/steps/step_marks.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "analysis/steps/range_names.h"
#include "analysis/steps/repeated_range.h"
#include "analysis/steps/repetition.h"
#include "base/error.h"
#include "base/key_map.h"

namespace kernlane {
namespace {

Step step_of(const Trace& trace, RangeId range) {
  const ThreadId thread = trace.ranges.thread[range];
  return {.process = trace.threads.process[thread],
          .thread = thread,
          .range = range,
          .host = {trace.ranges.start[range], trace.ranges.end[range]}};
}

// An instant marks a step that lasts until its thread's next one.
std::vector<Step> steps_of(const Trace& trace, std::vector<RangeId> ranges) {
  keep_outermost(trace, ranges);
  std::vector<Step> steps;
  for (size_t index = 0; index < ranges.size(); ++index) {
    Step step = step_of(trace, ranges[index]);
    if (trace.ranges.kind[step.range] == RangeKind::kMark) {
      if (index + 1 == ranges.size() || trace.ranges.thread[ranges[index + 1]] != step.thread)
        continue;
      step.host.end = trace.ranges.start[ranges[index + 1]];
    }
    steps.push_back(step);
  }
  return steps;
}

// By NAME or DOMAIN:NAME, once `shorten` has had the range's name.
template <class Shorten>
std::vector<RangeId> ranges_named(const Trace& trace, std::string_view wanted,
                                  const Shorten& shorten) {
  const Ranges& ranges = trace.ranges;
  KeyMap<Key<2>, bool> matches;
  std::vector<RangeId> found;
  for (const RangeId range : ranges.ids()) {
    const bool is_match = matches.get({ranges.name[range].value, ranges.domain[range].value}, [&] {
      const std::string_view name = shorten(trace.strings[ranges.name[range]]);
      return wanted == name ||
             (wanted.ends_with(name) &&
              wanted == fmt::format("{}:{}", trace.strings[ranges.domain[range]], name));
    });
    if (is_match) found.push_back(range);
  }
  return found;
}

bool repeats_in_a_process(const Trace& trace, std::span<const RangeId> ranges) {
  std::vector<size_t> counts(trace.processes.size());
  return std::ranges::any_of(ranges, [&](RangeId range) {
    return ++counts[trace.threads.process[trace.ranges.thread[range]].value] > 1;
  });
}

StepMarks named_marks(const Trace& trace, StepSource source, std::string_view name,
                      std::vector<RangeId> ranges) {
  return {source, name.empty() ? "the numbered ranges" : fmt::format("the ranges named '{}'", name),
          steps_of(trace, std::move(ranges))};
}

StepMarks chosen_marks(const Trace& trace, std::string_view wanted) {
  // A number that repeats, as in "stage2", is a part of the name.
  std::vector<RangeId> ranges = ranges_named(trace, wanted, without_operator_numbers);
  std::string_view name = wanted;
  if (!repeats_in_a_process(trace, ranges) || without_trailing_number(wanted) == wanted) {
    name = wanted.ends_with('#') ? wanted.substr(0, wanted.size() - 1)
                                 : without_trailing_number(wanted);
    std::vector<RangeId> numbered = ranges_named(trace, name, [](std::string_view whole) {
      return without_trailing_number(without_operator_numbers(whole));
    });
    if (!numbered.empty()) ranges = std::move(numbered);
  }
  if (ranges.empty()) {
    throw UsageError(
        fmt::format("--step: {} has no range named '{}'; `kernlane report ranges` lists them",
                    trace.sources.empty() ? "the trace" : trace.sources.front().name, wanted));
  }
  return named_marks(trace, StepSource::kChosenRange, name, std::move(ranges));
}

StepMarks inference_marks(const Trace& trace) {
  StepMarks marks{StepSource::kInference, "Arm NN's inferences"};
  for (const InferenceId inference : trace.inferences.ids()) {
    marks.steps.push_back(step_of(trace, trace.inferences.range[inference]));
    marks.steps.back().network = trace.inferences.network[inference];
  }
  return marks;
}

bool add_turns(ProcessId process, const LoopEvents& events, std::vector<Step>& steps) {
  const std::vector<size_t> cuts = find_repetition(events);
  for (size_t turn = 0; turn + 1 < cuts.size(); ++turn) {
    const TimeSpan host{events.all()[cuts[turn]].host.start,
                        events.all()[cuts[turn + 1] - 1].host.end};
    steps.push_back({.process = process, .host = host});
  }
  return !cuts.empty();
}

// Threads that launch side by side interleave anyhow, but each has a pattern of its own.
std::vector<LoopEvent> of_busiest_thread(std::span<const LoopEvent> events) {
  std::map<ThreadId, size_t> counts;
  for (const LoopEvent& event : events) counts[event.thread] += event.has_kernel ? 1 : 0;
  if (counts.size() < 2) return {};
  const ThreadId busiest =
      std::ranges::max_element(counts, {}, [](const auto& count) { return count.second; })->first;
  std::vector<LoopEvent> chosen;
  std::ranges::copy_if(events, std::back_inserter(chosen),
                       [&](const LoopEvent& event) { return event.thread == busiest; });
  return chosen;
}

StepMarks pattern_marks(const Trace& trace, std::span<const LoopEvents> events) {
  StepMarks marks{StepSource::kLaunchPattern, "a repeating pattern of launches"};
  for (const ProcessId process : trace.processes.ids()) {
    const LoopEvents& all = events[process.value];
    if (!add_turns(process, all, marks.steps))
      add_turns(process, LoopEvents(of_busiest_thread(all.all())), marks.steps);
  }
  return marks;
}

}  // namespace

StepMarks find_step_marks(const Scope& scope) {
  const Trace& trace = scope.trace;
  if (scope.question.step) return chosen_marks(trace, *scope.question.step);
  std::vector<Step> steps =
      steps_of(trace, ranges_named(trace, "ProfilerStep", without_trailing_number));
  if (!steps.empty())
    return {StepSource::kProfilerStep, "PyTorch's ProfilerStep ranges", std::move(steps)};
  if (trace.inferences.size() != 0) return inference_marks(trace);

  const std::vector<LoopEvents> events = list_loop_events(trace);
  std::optional<RepeatedRange> repeated = find_repeated_range(trace, events);
  if (!repeated || !repeated->fills_its_loop) {
    if (StepMarks marks = pattern_marks(trace, events); !marks.steps.empty()) return marks;
  }
  if (!repeated) return {};
  return named_marks(trace, StepSource::kRepeatedRange, repeated->name,
                     std::move(repeated->ranges));
}

}  // namespace kernlane
