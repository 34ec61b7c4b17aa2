#pragma once

// Each GPU's communication, apart from its trace: all that matching ranks takes.

#include <string>
#include <vector>

#include "model/trace.h"

namespace kernlane {

// What a communication kernel was asked to do, as far as the trace says.
struct Errand {
  std::string operation;
  std::string group;
  int64_t group_size = 0;
  int64_t bytes = 0;  // The larger of its input and its output.

  auto operator<=>(const Errand&) const = default;
};

// One GPU's part in a collective.
struct Exchange {
  TimeSpan time;
  uint64_t key = 0;  // Equal in the parts of one collective.
  GpuOpId op;
  uint32_t errand = 0;       // In its lane.
  bool is_numbered = false;  // Its key holds the collective's number in its group.
};

// A GPU, as one process sees it.
struct Lane {
  std::string clock;  // Equal where times are known to be on one clock.
  uint32_t rank = kNoNumber;
  std::vector<Errand> errands;
  std::vector<Exchange> exchanges;  // By key, then by end.
};

// With less, kernels are told apart by their names alone.
inline Needs collective_needs(Needs needs = {}) {
  needs.links = true;
  needs.arguments = true;
  return needs;
}

// What the lanes of a source have as their clock.
std::string clock_of(const Source& source);

// One for each device, by DeviceId.
std::vector<Lane> lanes_of(const Trace& trace);

// An exchange's times are so small that two, or one and an offset, can be added without overflow.
inline TimeSpan within_reach(TimeSpan time) {
  constexpr Nanos kFarthest = kLatest / 4;
  return {std::clamp(time.start, -kFarthest, kFarthest),
          std::clamp(time.end, -kFarthest, kFarthest)};
}

// How far apart two parts of one collective may end on one clock.
inline Nanos end_tolerance(TimeSpan one, TimeSpan other) {
  constexpr Nanos kLatency = 50'000;
  return kLatency + (std::min(one.duration(), other.duration()) / 2);
}

}  // namespace kernlane
