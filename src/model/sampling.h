#pragma once

// How counters are sampled. The numbers are Arm NN's, and are part of the .klt format.

#include <cstdint>

namespace kernlane {

// A delta is the change since the sample before.
enum class CounterClass : uint8_t { kDelta, kAbsolute, kUnknown };
enum class Interpolation : uint8_t { kLinear, kStep, kUnknown };
enum class Sampling : uint8_t { kPeriodic, kBeforeJob, kAfterJob };

}  // namespace kernlane
