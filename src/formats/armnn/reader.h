#pragma once

#include <memory>

#include "base/input_file.h"
#include "formats/reader.h"

namespace kernlane::armnn {

// A capture is what a runtime sent, byte for byte.
bool is_capture(std::string_view head);
std::unique_ptr<Reader> open(InputFile file);

}  // namespace kernlane::armnn
