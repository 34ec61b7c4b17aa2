#pragma once

// Runs of numbers, each run in as few bits a number as its spread needs. For memory, not for files.

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "base/buffer.h"

namespace kernlane {

// Appends one run, which must not be empty.
void pack_run(std::span<const int64_t> numbers, std::string& packed);
// Appends the numbers of all runs.
void unpack_runs(std::string_view packed, Buffer<int64_t>& numbers);

}  // namespace kernlane
