#include <fmt/core.h>

#include <algorithm>

#include "model/loss_kinds.h"
#include "nvprof/reports.h"

namespace kernlane::nvprof {
namespace {

// These have nvprof's own words, or change nothing that is printed.
bool is_told_otherwise(const Loss& counted) {
  using namespace loss;
  return std::ranges::any_of(
      std::array{kUntimedGpuOp, kUntimedApiCall, kUntimedRecord, kUnpairedRangeStart,
                 kUnpairedRangeEnd, kUnpairedRelease, kClockSkew, kDroppedSample},
      [&](const LossKind& kind) { return kind.name == counted.name; });
}

void warn_of_instant_calls(const View& view, Page& page) {
  const ApiCalls& calls = view.trace.api_calls;
  int64_t count = 0;
  for (const ApiCallId call : calls.ids())
    count += calls.start[call] == calls.end[call] && view.shows(call) ? 1 : 0;
  if (count == 0) return;
  page.warn(fmt::format("{} API trace records have same start and end timestamps.", count));
  page.line(
      "This can happen because of short execution duration of CUDA APIs and low timer resolution "
      "on the underlying operating system.");
}

}  // namespace

int64_t count_loss(const Trace& trace, const LossKind& kind) {
  const auto found = std::ranges::find(trace.losses.all(), kind.name, &Loss::name);
  return found == trace.losses.all().end() ? 0 : found->count;
}

void print_warnings(const View& view, Page& page) {
  const Trace& trace = view.trace;
  warn_of_instant_calls(view, page);
  const int64_t invalid = saturating_add(count_loss(trace, loss::kUntimedGpuOp),
                                         count_loss(trace, loss::kUntimedApiCall));
  if (invalid != 0) {
    page.warn(fmt::format("Found {} invalid records in the result.", invalid));
    page.warn(
        "This can happen if device ran out of memory or if a device kernel was stopped due to an "
        "assertion.");
  }
  for (const Loss& counted : trace.losses.all()) {
    if (!is_told_otherwise(counted))
      page.warn(fmt::format("{} {}: {}", counted.count, counted.name, counted.meaning));
  }
  for (const std::string& doubt : trace.doubts) page.warn(doubt);
  if (std::ranges::count(trace.gpu_ops.kind, OpKind::kGraph) != 0)
    page.warn("Graphs that were traced as a whole are left out. `kernlane summary` has them.");
}

}  // namespace kernlane::nvprof
