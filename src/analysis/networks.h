#pragma once

// What the reports on Arm NN's networks and counters share.

#include "analysis/scope.h"

namespace kernlane {

inline Cell guid_cell(uint64_t guid) {
  return guid == kNoGuid ? Cell{} : Cell{static_cast<int64_t>(guid)};
}

inline Cell network_cell(const Scope& scope, NetworkId network) {
  return network.valid() ? guid_cell(scope.trace.networks.guid[network]) : Cell{};
}

// People see it only if a process had a second runtime.
inline constexpr Field kRuntimeField{"runtime", "Runtime", Unit::kId, Priority::kHigh};

inline Cell runtime_cell(const Scope& scope, RuntimeId runtime) {
  return runtime.valid() ? Cell{int64_t{scope.trace.runtimes.number[runtime]}} : Cell{};
}

inline std::string why_no_layers(const Trace& trace) {
  return trace.runtimes.size() == 0
             ? "The trace has no Arm NN timeline."
             : "Arm NN sent no inferences: none ran, its timeline was off, or it is 19.11.";
}

}  // namespace kernlane
