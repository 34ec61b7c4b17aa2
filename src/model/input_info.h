#pragma once

#include <string>

#include "model/ids.h"

namespace kernlane {

// A file that a trace was read from, and the sources that it held.
struct InputInfo {
  std::string path;
  std::string format;
  std::string version;
  SourceId first_source;
  size_t source_count = 0;
};

}  // namespace kernlane
