#pragma once

#include <optional>
#include <string>

#include "base/output.h"
#include "formats/inputs.h"
#include "model/window.h"

namespace kernlane {

struct Conversion {
  std::string path;  // Its extension picks the format.
  Window window;
  bool mangled = false;
  // Hears of the trace's losses, and of what the format cannot hold.
  Inputs::Warn warn;
  std::string format;                // An extension, such as ".nvvp", that overrides the path's.
  std::optional<uint32_t> only_pid;  // Keeps only the sources that name this process.
  // If set, the ranks of a job are put on one clock, and this hears how.
  Inputs::Warn tell_alignment;
};

// Throws UsageError unless the path ends as a format's files do.
void check_target(const std::string& path);

// Writes the inputs as one file, and commits the output.
void convert(Inputs& inputs, const Conversion& conversion, Output& output);

}  // namespace kernlane
