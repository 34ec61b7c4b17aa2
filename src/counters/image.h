#pragma once

// Raw counter data, which CUPTI turns into values on any machine.

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "counters/catalogue.h"

namespace kernlane::counters {

struct CounterImage {
  std::string origin;  // What an error calls it.
  std::span<const uint8_t> bytes;
  std::string chip;
  Profiler profiler = Profiler::kRange;
};

// A range, or a completed PM sample.
struct Measurement {
  // A range's. CUPTI names those of single kernels "0", "1" and so on, in the order of launch.
  std::string name;
  // A sample's, on the GPU's own clock, or 0 if unknown. cuptiPmSamplingCounterDataGetSampleInfo
  // needs the live sampler, so only the profiled process can ask that.
  uint64_t start = 0;
  uint64_t end = 0;
  // One for each name. NaN if it was not collected, or if the chip lacks it.
  std::vector<double> values;
};

// Whether the bytes start as a counter image does.
bool is_counter_image(std::string_view start);

// Throws Error if this CUPTI lacks the image's chip.
Catalogue catalogue_for(const CuptiLibrary& cupti, const CounterImage& image);

// Both work in a child process, since CUPTI trusts an image and crashes on a damaged one. They
// throw Error for that.
std::vector<Measurement> evaluate_image(const CuptiLibrary& cupti, const CounterImage& image,
                                        std::span<const std::string> raw_names);
// The chip that the image itself names. `image.chip` is not read.
std::string chip_of_image(const CuptiLibrary& cupti, const CounterImage& image);

}  // namespace kernlane::counters
