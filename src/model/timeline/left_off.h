#pragma once

#include <string_view>

namespace kernlane {

// The Property of a source whose timeline the user did not want, so that its lack is no loss.
inline constexpr std::string_view kTimelineLeftOff = "no_timeline";

}  // namespace kernlane
