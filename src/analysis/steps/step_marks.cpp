#include "analysis/steps/step_marks.h"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "base/error.h"

namespace kernlane {
namespace {

Step step_of(const Trace& trace, RangeId range) {
  const ThreadId thread = trace.ranges.thread[range];
  return {.process = trace.threads.process[thread],
          .thread = thread,
          .range = range,
          .host = {trace.ranges.start[range], trace.ranges.end[range]}};
}

std::vector<Step> steps_named(const Trace& trace, std::string_view wanted) {
  const Ranges& ranges = trace.ranges;
  std::vector<Step> steps;
  for (const RangeId range : ranges.ids()) {
    if (without_trailing_number(trace.strings[ranges.name[range]]) == wanted)
      steps.push_back(step_of(trace, range));
  }
  return steps;
}

}  // namespace

std::string_view without_trailing_number(std::string_view name) {
  const std::string_view bare = name.substr(0, name.find_last_not_of(")]") + 1);
  const std::string_view stem = bare.substr(0, bare.find_last_not_of("0123456789") + 1);
  if (stem.size() == bare.size()) return name;
  return stem.substr(0, stem.find_last_not_of(" #_-:=.,/([") + 1);
}

StepMarks find_step_marks(const Scope& scope) {
  const Trace& trace = scope.trace;
  if (const auto& name = scope.question.step) {
    return {StepSource::kChosenRange, fmt::format("the ranges named '{}'", *name),
            steps_named(trace, without_trailing_number(*name))};
  }
  if (std::vector<Step> steps = steps_named(trace, "ProfilerStep"); !steps.empty())
    return {StepSource::kProfilerStep, "PyTorch's ProfilerStep ranges", std::move(steps)};
  StepMarks marks;
  for (const InferenceId inference : trace.inferences.ids())
    marks.steps.push_back(step_of(trace, trace.inferences.range[inference]));
  if (marks.steps.empty()) return {};
  return {StepSource::kInference, "Arm NN's inferences", std::move(marks.steps)};
}

}  // namespace kernlane
