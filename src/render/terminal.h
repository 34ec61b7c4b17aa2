#pragma once

// The small pieces that text output is drawn with.

#include <string>
#include <string_view>
#include <vector>

#include "render/render.h"

namespace kernlane {

inline constexpr size_t kBarWidth = 10;

enum class Ink : uint8_t { kStrong, kFaint, kBar, kWarning };
std::string paint(std::string_view text, Ink ink, const Style& style);

// Exactly kBarWidth columns wide.
std::string bar(double percent, const Style& style);

inline std::string_view ellipsis(const Style& style) { return style.unicode ? "…" : ".."; }

// Breaks printable text at spaces, or inside a word that is longer than a line. Gives at least one
// line.
std::vector<std::string_view> wrap(std::string_view text, size_t width);

}  // namespace kernlane
