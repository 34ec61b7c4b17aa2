#pragma once

#include <cstddef>
#include <optional>
#include <string>

namespace kernlane {

// The bytes of a file that the user did not name. Nothing if it cannot be read, is larger than
// `most`, or is not a regular file: opening a device or a pipe can block, or have effects.
std::optional<std::string> read_regular_file(const std::string& path, size_t most);

}  // namespace kernlane
