#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "record/launcher/request.h"

namespace kernlane::record {

struct Outcome {
  int exit_status;
  bool was_interrupted;
  std::string path;
  bool is_readable;  // False if nothing could be written, or the output is no file.
  int64_t rows;
  int64_t marker_rows;
  int pid = 0;
  std::optional<int> fatal_signal = std::nullopt;
  bool timed_out = false;
};

// Runs the program and records it. Throws only before the program has started; from then on, what
// goes wrong is told through `say`.
Outcome run_session(const Request& request, const std::function<void(const std::string&)>& say);

}  // namespace kernlane::record
