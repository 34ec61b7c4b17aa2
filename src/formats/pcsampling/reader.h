#pragma once

#include <memory>
#include <string_view>

#include "base/input_file.h"
#include "formats/reader.h"

namespace kernlane::pcsampling {

// Whether a file that starts so is a .dat of CUPTI's PC sampling utility.
bool is_dat(std::string_view head);
std::unique_ptr<Reader> open(InputFile file);

}  // namespace kernlane::pcsampling
