#pragma once

// The most that a GPU can do, from its description. Peaks that were measured count for more.

#include <array>
#include <optional>
#include <string_view>

#include "model/activity.h"

namespace kernlane {

inline constexpr std::array<std::string_view, 3> kPrecisions = {"fp32", "fp64", "fp16"};
using Figure = std::optional<double>;
using ByPrecision = std::array<Figure, kPrecisions.size()>;

struct Peaks {
  Figure bytes_per_second;       // Of DRAM.
  ByPrecision flops_per_second;  // Without tensor cores.
};

Peaks peaks_of(const activity::Device& gpu);

}  // namespace kernlane
