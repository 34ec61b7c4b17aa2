#pragma once

// The values in counter images, from files of their own or from a trace.

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "counters/image.h"
#include "counters/name_filter.h"
#include "counters/selection.h"
#include "model/trace.h"
#include "result/table.h"

namespace kernlane::counters {

struct StoredImage {
  std::string origin;
  std::string bytes;
  std::string chip;
  Profiler profiler = Profiler::kRange;
  // Only an image in a trace has these.
  ProcessId process = {};
  std::optional<int64_t> pid = {};
  std::optional<int64_t> device = {};
  std::optional<int64_t> id = {};
  std::vector<std::string> metrics = {};  // What was configured.
  bool lacks_a_part = false;

  CounterImage view() const;
};

// Joins their parts. The trace must have the CounterImage table among its details.
std::vector<StoredImage> images_in(const Trace& trace);

// With no names asked for, an image gives what was configured or, if that is not known, the total
// of every counter that it holds. An image that cannot be read is a warning, unless none can.
ResultTable image_table(const CuptiLibrary& cupti, std::span<const StoredImage> images,
                        const SelectionRequest& asked, const NameFilter& filter,
                        const std::function<void(const std::string&)>& warn);

}  // namespace kernlane::counters
