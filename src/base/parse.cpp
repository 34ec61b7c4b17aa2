#include "base/parse.h"

#include <fmt/core.h>

#include "base/error.h"

namespace kernlane {

uint32_t parse_number(std::string_view option, std::string_view text, uint32_t least) {
  const std::optional<uint32_t> number = parse_whole<uint32_t>(text);
  if (!number || *number < least) {
    throw UsageError(
        fmt::format("{} takes a whole number from {} up, not '{}'", option, least, text));
  }
  return *number;
}

}  // namespace kernlane
