#include "base/regular_file.h"

#include <filesystem>

#include "base/error.h"
#include "base/input_file.h"

namespace kernlane {

std::optional<std::string> read_regular_file(const std::string& path, size_t most) {
  if (std::error_code missing; !std::filesystem::is_regular_file(path, missing))
    return std::nullopt;
  try {
    const InputFile file(path, path);
    if (file.size() > most) return std::nullopt;
    return file.peek(0, file.size());
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace kernlane
