#pragma once

#include <optional>
#include <vector>

#include "model/trace.h"

namespace kernlane {

// Estimates when GPU work was launched if the trace lacks the call. Correlation ids count up with
// the calls, so the launch came before the call with the next id, and before the work began.
class LostLaunches {
 public:
  explicit LostLaunches(const Trace& trace);

  // None for work that was launched before the trace began.
  std::optional<Nanos> time_of(GpuOpId op) const;

 private:
  const Trace& trace_;
  std::vector<bool> is_linked_;
  std::vector<std::vector<ApiCallId>> calls_;  // Of each process, by correlation id.
};

}  // namespace kernlane
