#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace kernlane {

// CUPTI's counter for a reason is the prefix and its name. With the suffix, it counts the part of
// those samples in which the scheduler issued nothing.
inline constexpr std::string_view kStallPrefix = "smsp__pcsamp_warps_issue_stalled_";
inline constexpr std::string_view kNotIssuedSuffix = "_not_issued";

// "long_scoreboard", with or without the prefix.
std::string_view stall_name(std::string_view counter);
// Of the `stallReason` in an nvprof profile.
std::string numbered_stall_name(uint32_t number);
// Empty if the reason is not known.
std::string_view stall_meaning(std::string_view name);

}  // namespace kernlane
