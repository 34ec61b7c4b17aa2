#pragma once

#include <string_view>

namespace kernlane::fuzz {

// Throws std::logic_error unless the text is JSON, in valid UTF-8.
void require_json(std::string_view text);

}  // namespace kernlane::fuzz
