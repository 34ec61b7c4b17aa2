#include "render/terminal.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/text.h"

namespace kernlane {

std::string paint(std::string_view text, Ink ink, const Style& style) {
  static constexpr std::array<std::string_view, 4> kCodes = {"1", "2", "36", "1;33"};
  if (!style.color || text.empty()) return std::string(text);
  return fmt::format("\x1b[{}m{}\x1b[0m", kCodes[static_cast<size_t>(ink)], text);
}

std::string bar(double percent, const Style& style) {
  static constexpr std::array<std::string_view, 9> kEighths = {"",  "▏", "▎", "▍", "▌",
                                                               "▋", "▊", "▉", "█"};
  const auto eighths =
      static_cast<size_t>(std::lround(std::clamp(percent, 0.0, 100.0) / 100 * kBarWidth * 8));
  std::string drawn;
  if (style.unicode) {
    for (size_t full = 0; full < eighths / 8; ++full) drawn += kEighths[8];
    drawn += kEighths[eighths % 8];
  } else {
    drawn.assign((eighths + 4) / 8, '#');
  }
  return paint(drawn, Ink::kBar, style) + std::string(kBarWidth - display_width(drawn), ' ');
}

std::vector<std::string_view> wrap(std::string_view text, size_t width) {
  std::vector<std::string_view> lines;
  do {
    std::string_view line = head_within(text, std::max<size_t>(width, 2));
    if (line.size() < text.size()) {
      if (const size_t space = text.rfind(' ', line.size());
          space != std::string_view::npos && space > 0)
        line = text.substr(0, space);
    }
    lines.push_back(line);
    text.remove_prefix(line.size());
    text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  } while (!text.empty());
  return lines;
}

}  // namespace kernlane
