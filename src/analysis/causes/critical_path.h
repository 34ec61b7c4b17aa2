#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "analysis/causes/host_activity.h"
#include "analysis/graph/graph.h"

namespace kernlane::causal {

// The span reaches past the program where the profiler left records of its own.
inline constexpr std::string_view kOutsideKind = "outside";

// Everything of one name on the chain of dependencies that ends last.
struct PathPart {
  std::string_view kind;
  std::string_view name;
  Nanos critical = 0;
  Nanos waiting = 0;  // On the path or not.
  TimeSpan longest;
};

struct CriticalPath {
  // The longest first. They add up to the span.
  std::vector<PathPart> parts;
  // What the part of kind "other" holds beside the host's own time.
  Nanos launch_latency = 0;
  Nanos between_work = 0;
};

// A stretch of the path, and what it is charged to. With no id, it is work that waits to start.
struct PathStep {
  TimeSpan time;
  GpuOpId op{};
  ApiCallId call{};
  RangeId range{};
};
using VisitStep = std::function<void(const PathStep&)>;

// `visit` is told of all but the host's time outside operators and layers, in no order.
CriticalPath find_critical_path(const Graph& graph, const HostActivity& activity,
                                const VisitStep& visit = {});

}  // namespace kernlane::causal
