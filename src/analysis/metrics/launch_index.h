#pragma once

#include <string_view>
#include <utility>
#include <vector>

#include "model/trace.h"

namespace kernlane {

// Finds what a counter's record means by its correlation id. It needs Needs::links.
class LaunchIndex {
 public:
  explicit LaunchIndex(const Trace& trace);

  // The kernels of one graph launch share their id, and go by `name` and then by their order in
  // time. None if the trace lacks the kernel.
  GpuOpId kernel(SourceId source, uint32_t correlation, std::string_view name = {},
                 size_t place = 0) const;
  ApiCallId call(SourceId source, uint32_t correlation);

 private:
  using Launch = std::pair<SourceId, uint32_t>;
  Launch launch_of(GpuOpId op) const;
  Launch launch_of(ApiCallId call) const;
  std::string_view name_of(GpuOpId op) const { return trace_.strings[trace_.gpu_ops.name[op]]; }

  const Trace& trace_;
  std::vector<GpuOpId> kernels_;
  std::vector<ApiCallId> calls_;  // Filled when the first is asked for.
};

}  // namespace kernlane
