#include "analysis/metrics/peaks.h"

namespace kernlane {
namespace {

struct Lanes {
  uint32_t major;
  uint32_t minor;
  std::array<uint32_t, kPrecisions.size()> results;
};

// Results a cycle on one SM, by the CUDA programming guide. 0 where there is no such arithmetic, or
// where models of one capability differ.
constexpr auto kLanes = std::to_array<Lanes>(
    {{2, 0, {32, 0, 0}},    {2, 1, {48, 4, 0}},    {3, 0, {192, 8, 0}},   {3, 2, {192, 8, 0}},
     {3, 5, {192, 0, 0}},   {3, 7, {192, 64, 0}},  {5, 0, {128, 4, 0}},   {5, 2, {128, 4, 0}},
     {5, 3, {128, 4, 256}}, {6, 0, {64, 32, 128}}, {6, 1, {128, 4, 2}},   {6, 2, {128, 4, 256}},
     {7, 0, {64, 32, 128}}, {7, 2, {64, 0, 128}},  {7, 5, {64, 2, 128}},  {8, 0, {64, 32, 256}},
     {8, 6, {128, 2, 0}},   {8, 7, {128, 0, 0}},   {8, 9, {128, 2, 128}}, {9, 0, {128, 0, 256}},
     {10, 0, {128, 64, 0}}, {12, 0, {128, 2, 0}}});

Figure unless_nil(double value) { return value > 0 ? Figure(value) : std::nullopt; }

}  // namespace

// CUPTI gives clocks in kHz and bandwidth in kB/s.
Peaks peaks_of(const activity::Device& gpu) {
  Peaks peaks{unless_nil(static_cast<double>(gpu.globalMemoryBandwidth) * 1000), {}};
  const double cycles = 1000.0 * gpu.coreClockRate * gpu.numMultiprocessors;
  for (const Lanes& lanes : kLanes) {
    if (lanes.major != gpu.computeCapabilityMajor || lanes.minor != gpu.computeCapabilityMinor)
      continue;
    // A fused multiply-add is two operations.
    for (size_t precision = 0; precision < kPrecisions.size(); ++precision)
      peaks.flops_per_second[precision] = unless_nil(2 * cycles * lanes.results[precision]);
  }
  return peaks;
}

}  // namespace kernlane
