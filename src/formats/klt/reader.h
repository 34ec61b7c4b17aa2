#pragma once

#include <memory>
#include <string_view>

#include "base/input_file.h"
#include "formats/reader.h"

namespace kernlane::klt {

// Whether a file that starts with these bytes is a .klt, even one cut or damaged in its header.
bool is_klt(std::string_view head);

std::unique_ptr<Reader> open(InputFile file);

}  // namespace kernlane::klt
