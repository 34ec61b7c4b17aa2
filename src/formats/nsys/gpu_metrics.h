#pragma once

#include <map>

#include "formats/nsys/pass.h"

namespace kernlane::nsys {

// A GPU as one process knows it.
struct GpuView {
  uint32_t process;
  uint32_t ordinal;
};

// Metrics are of a whole GPU. `views` says, by the export's id for a GPU, whose they are to be.
void read_gpu_metrics(Pass& pass, const std::map<uint32_t, GpuView>& views);

}  // namespace kernlane::nsys
