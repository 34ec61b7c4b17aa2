#pragma once

#include "base/time.h"

namespace kernlane {

inline constexpr Nanos kMillisecond = 1'000'000;
inline constexpr Nanos kSecond = 1000 * kMillisecond;

}  // namespace kernlane
