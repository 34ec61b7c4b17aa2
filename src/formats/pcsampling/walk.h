#pragma once

#include <functional>

#include "base/input_file.h"
#include "formats/pcsampling/buffer.h"

namespace kernlane::pcsampling {

struct Damage {
  int64_t stretches = 0;  // Each is one buffer or more.
  bool is_cut = false;
};

// Visits each whole buffer of a file in order, until `visit` returns false.
Damage walk_buffers(const InputFile& file, const std::function<bool(const SampleBuffer&)>& visit);

}  // namespace kernlane::pcsampling
