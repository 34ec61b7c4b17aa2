#pragma once

// The GPU work of a range: what was launched inside it, or replays what was captured inside it.

#include <functional>
#include <span>

#include "model/trace.h"

namespace kernlane {

// Visits each operation once, even one that the range both captured and launched.
template <class Visit>
void for_each_op_of(const Trace& trace, RangeId range, const Visit& visit) {
  const Ranges& ranges = trace.ranges;
  const uint32_t first = ranges.first_launch[range];
  const uint32_t end = ranges.end_launch[range];
  for (size_t at = first; at < end; ++at) visit(trace.launch_order[at]);
  for (size_t at = ranges.first_capture[range]; at < ranges.end_capture[range]; ++at) {
    const ReplayId replay = trace.capture_order[at];
    const uint32_t position = trace.replays.launch_position[replay];
    if (position < first || position >= end) visit(trace.replays.op[replay]);
  }
}

struct GpuWork {
  int64_t operations = 0;
  Nanos duration = 0;

  void add(GpuWork more) {
    *this = {operations + more.operations, saturating_add(duration, more.duration)};
  }
};

// Sums that work without visiting each launch.
class RangeWork {
 public:
  // Only the operations that `counts` accepts are summed.
  RangeWork(const Trace& trace, std::function<bool(GpuOpId)> counts);

  bool has_any(RangeId range) const;
  // Ranges can nest or overlap, and work counts once however many of them hold it.
  GpuWork of(std::span<const RangeId> ranges) const;

 private:
  GpuWork of_op(GpuOpId op) const;

  const Trace& trace_;
  std::function<bool(GpuOpId)> counts_;
  Buffer<GpuWork> sums_;  // Of each prefix of Trace::launch_order.
};

}  // namespace kernlane
