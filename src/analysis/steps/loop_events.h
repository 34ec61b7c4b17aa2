#pragma once

#include <span>
#include <vector>

#include "model/trace.h"

namespace kernlane {

// A call that launched GPU work, or that waited for it.
struct LoopEvent {
  TimeSpan host;
  ThreadId thread;       // None if the work itself stands in for its launch.
  uint32_t content = 0;  // Equal for equal launches.
  float kernel_time = 0;
  bool has_kernel = false;
  bool waits = false;
};

// Some events in order of time, with what is needed to weigh any stretch of them at once.
class LoopEvents {
 public:
  explicit LoopEvents(std::vector<LoopEvent> events);

  std::span<const LoopEvent> all() const { return events_; }
  // How many start before `time`. `guess` is best the last answer.
  size_t count_before(Nanos time, size_t guess) const;
  // The share of the work that events [first, end) launched, from 0 to 1. Half goes by the number
  // of kernels and half by their time, so that neither a long set-up kernel nor a burst of tiny
  // ones passes for the main loop.
  double share(size_t first, size_t end) const { return shares_[end] - shares_[first]; }

 private:
  std::vector<LoopEvent> events_;
  std::vector<double> shares_;
};

// A loop is the main one if it has this share. Some slack lets one half outvote the other.
inline constexpr double kMostOfTheWork = 0.45;

// For each process. One that launched nothing has no events.
std::vector<LoopEvents> list_loop_events(const Trace& trace);

// Whether the trace has the launches of most of a process's work, for each process.
std::vector<bool> find_linked_processes(const Trace& trace);

}  // namespace kernlane
