#pragma once

// Chrome's trace events in JSON, and PyTorch's (Kineto's) use of them.

#include <memory>

#include "base/input_file.h"
#include "formats/reader.h"

namespace kernlane::chrome {

// Whether the file, gzip or not, starts as a JSON object or array does.
bool is_json(const InputFile& file);
// Throws NotATrace for other JSON.
std::unique_ptr<Reader> open(InputFile file);

}  // namespace kernlane::chrome
