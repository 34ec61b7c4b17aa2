#include "record/inject/capture.h"

#include <atomic>

#include "record/inject/channel.h"
#include "record/inject/cupti/tracing.h"
#include "record/inject/process.h"

namespace kernlane::inject {
namespace {

std::atomic<bool> profiler_started{false};
std::atomic<int> open_capture_ranges{0};

}  // namespace

bool is_capturing(int64_t time) {
  const wire::Settings& wanted = settings();
  return time >= wanted.from && time < wanted.until &&
         (!wanted.has(wire::kOnProfilerStart) || profiler_started) &&
         (*capture_range() == '\0' || open_capture_ranges > 0);
}

void set_profiler_started(bool started) {
  if (started && settings().has(wire::kOnProfilerStart)) count(wire::Count::kCaptureOpenings);
  profiler_started = started;
  cupti::follow_capture();
}

void enter_capture_range() {
  count(wire::Count::kCaptureOpenings);
  ++open_capture_ranges;
  cupti::follow_capture();
}

void leave_capture_range() {
  --open_capture_ranges;
  cupti::follow_capture();
}

}  // namespace kernlane::inject
