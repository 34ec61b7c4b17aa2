#pragma once

#include <array>
#include <string_view>

namespace kernlane {

// How Kineto spells the kinds of memory, in the order of MemoryKind up to kNone.
inline constexpr std::array<std::string_view, 8> kKinetoMemoryNames = {
    "Unknown", "Pageable", "Pinned",        "Device",
    "Array",   "Managed",  "Device Static", "Managed Static"};

}  // namespace kernlane
