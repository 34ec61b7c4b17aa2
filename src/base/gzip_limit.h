#pragma once

#include <cstddef>

namespace kernlane {

// The most that gzip data may grow. ByteStream holds every read of at least kGzipStretch bytes to
// it. Shorter stretches prove nothing, since an almost empty database packs as well as zeros do.
inline constexpr size_t kLargestGzipRatio = 256;
inline constexpr size_t kGzipStretch = size_t{32} << 20;

}  // namespace kernlane
