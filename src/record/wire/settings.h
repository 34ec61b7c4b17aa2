#pragma once

// What the launcher tells the injected library, through the environment that children inherit.

#include <cstdint>

namespace kernlane::wire {

// The launcher's abstract Unix socket. A process connects once, and sends its ring's descriptor.
inline constexpr const char* kSocketVariable = "KERNLANE_RECORD_SOCKET";
// The fields of Settings in order, in decimal, separated by spaces.
inline constexpr const char* kSettingsVariable = "KERNLANE_RECORD_SETTINGS";
inline constexpr const char* kRangeVariable = "KERNLANE_RECORD_RANGE";
// The CUPTI to load if the program brings none.
inline constexpr const char* kCuptiVariable = "KERNLANE_RECORD_CUPTI";
// CUPTI's names of the metrics to collect, separated by commas.
inline constexpr const char* kMetricsVariable = "KERNLANE_RECORD_METRICS";
inline constexpr const char* kKernelsVariable = "KERNLANE_RECORD_KERNELS";
inline constexpr const char* kMeasuredRangeVariable = "KERNLANE_RECORD_MEASURED_RANGE";

// The GPU's counters serve one of these at a time.
enum class Measure : uint8_t {
  kNothing,
  kKernels,
  kRanges,
  kPcSamples,
  kInstructions,
  kCounterSamples,
};

enum Feature : uint32_t {
  kKernels = 1U << 0,
  kCopies = 1U << 1,
  kApi = 1U << 2,
  kSync = 1U << 3,
  kEvents = 1U << 4,
  kMemory = 1U << 5,
  kJit = 1U << 6,
  kExternal = 1U << 7,
  kOverhead = 1U << 8,
  kNvtx = 1U << 9,
  kUnifiedMemory = 1U << 10,
  kModules = 1U << 11,
  kOpenAcc = 1U << 12,
  kOpenMp = 1U << 13,
  kLinks = 1U << 14,
  kEnvironment = 1U << 15,
  kWholeGraphs = 1U << 16,
  kBacktraces = 1U << 17,
  kOnProfilerStart = 1U << 18,
  kNeverWait = 1U << 19,
  kCuptiIsChosen = 1U << 20,  // The user named it, so only a copy in the process goes before it.
};

struct Settings {
  int64_t features = 0;
  int64_t clock = 0;  // The clockid_t that CUPTI uses here.
  int64_t from = 0;   // On that clock.
  int64_t until = INT64_MAX;
  int64_t measure = 0;  // A Measure.
  int64_t launch_skip = 0;
  int64_t launch_count = INT64_MAX;
  // For counters, in nanoseconds. For PCs it is an exponent of two, and 0 leaves it to CUPTI.
  int64_t sample_period = 0;

  bool has(Feature feature) const { return (features & feature) != 0; }
  bool measures(Measure what) const { return measure == static_cast<int64_t>(what); }
};

}  // namespace kernlane::wire
