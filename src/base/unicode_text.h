#pragma once

// Names come from other people's files, and formats that promise Unicode need them mended.

#include <string>
#include <string_view>

namespace kernlane {

// U+FFFD, which stands for a byte that is not valid UTF-8.
inline constexpr std::string_view kReplacement = "\xef\xbf\xbd";

// Also replaces NUL, at which many readers stop.
std::string valid_utf8(std::string_view text);

// Appends `value` as a JSON string, quotes included.
void append_json_string(std::string_view value, std::string& text);

}  // namespace kernlane
