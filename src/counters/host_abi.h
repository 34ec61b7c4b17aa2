#pragma once

// The parameters of CUPTI's calls that need no GPU, from 12.6 Update 2 on. Each is named after its
// function, less `cuptiProfilerHost`. The injected library includes this too, so it holds nothing
// but declarations. A test holds them equal to NVIDIA's headers.

#include <cstddef>
#include <cstdint>

namespace kernlane::counters {

// NOLINTBEGIN(performance-enum-size): these are passed to CUPTI.
enum class Profiler : uint32_t { kRange, kPmSampling };
enum class MetricType : uint32_t { kCounter, kRatio, kThroughput };
// NOLINTEND(performance-enum-size)

namespace abi {

struct HostObject;

// How every call's parameters start. CUPTI tells their versions apart by the size.
struct Head {
  size_t size;
  void* reserved = nullptr;
};

struct Initialize {
  Head head{sizeof(Initialize)};
  Profiler profiler = Profiler::kRange;
  const char* chip = nullptr;
  const uint8_t* availability_image = nullptr;
  HostObject* host = nullptr;
};
struct Deinitialize {
  Head head{sizeof(Deinitialize)};
  HostObject* host = nullptr;
};
struct GetSupportedChips {
  Head head{sizeof(GetSupportedChips)};
  size_t count = 0;
  const char* const* names = nullptr;
};
struct GetBaseMetrics {
  Head head{sizeof(GetBaseMetrics)};
  HostObject* host = nullptr;
  MetricType type = MetricType::kCounter;
  const char** names = nullptr;
  size_t count = 0;
};
struct GetSubMetrics {
  Head head{sizeof(GetSubMetrics)};
  HostObject* host = nullptr;
  MetricType type = MetricType::kCounter;
  const char* name = nullptr;
  size_t count = 0;
  const char** suffixes = nullptr;
};
struct GetMetricProperties {
  Head head{sizeof(GetMetricProperties) - sizeof(uint32_t)};  // Less the padding at its end.
  HostObject* host = nullptr;
  const char* name = nullptr;
  const char* description = nullptr;
  const char* hardware_unit = nullptr;
  const char* dimension = nullptr;
  MetricType type = MetricType::kCounter;
};
struct GetRangeName {
  Head head{sizeof(GetRangeName)};
  const uint8_t* image = nullptr;
  size_t image_size = 0;
  size_t range = 0;
  const char* delimiter = "/";
  const char* name = nullptr;
};
struct EvaluateToGpuValues {
  Head head{sizeof(EvaluateToGpuValues)};
  HostObject* host = nullptr;
  const uint8_t* image = nullptr;
  size_t image_size = 0;
  size_t range = 0;
  const char** names = nullptr;
  size_t count = 0;
  double* values = nullptr;
};
// Fails if the chip lacks any of the names, and so does every later call on that host object: ask
// GetMetricProperties first.
struct ConfigAddMetrics {
  Head head{sizeof(ConfigAddMetrics)};
  HostObject* host = nullptr;
  const char** names = nullptr;
  size_t count = 0;
};
struct GetConfigImageSize {
  Head head{sizeof(GetConfigImageSize)};
  HostObject* host = nullptr;
  size_t config_size = 0;
};
struct GetConfigImage {
  Head head{sizeof(GetConfigImage)};
  HostObject* host = nullptr;
  size_t config_size = 0;
  uint8_t* config = nullptr;
};
struct GetNumOfPasses {
  Head head{sizeof(GetNumOfPasses)};
  size_t config_size = 0;
  uint8_t* config = nullptr;
  size_t passes = 0;
};
struct GetMaxNumHardwareMetricsPerPass {
  Head head{sizeof(GetMaxNumHardwareMetricsPerPass)};
  Profiler profiler = Profiler::kRange;
  const char* chip = nullptr;
  uint8_t* availability_image = nullptr;
  size_t most = 0;
};

// These have their functions' whole names, less `cupti`.
struct RangeProfilerGetCounterDataInfo {
  Head head{sizeof(RangeProfilerGetCounterDataInfo)};
  const uint8_t* image = nullptr;
  size_t image_size = 0;
  size_t ranges = 0;
};
struct PmSamplingGetCounterDataInfo {
  Head head{sizeof(PmSamplingGetCounterDataInfo)};
  const uint8_t* image = nullptr;
  size_t image_size = 0;
  size_t total = 0;
  size_t populated = 0;
  size_t completed = 0;
};
struct SassMetric {
  uint64_t id;
  const char* name;
  const char* description;
};
struct SassMetricsGetNumOfMetrics {
  Head head{sizeof(SassMetricsGetNumOfMetrics)};
  const char* chip = nullptr;
  size_t count = 0;
};
struct SassMetricsGetMetrics {
  Head head{sizeof(SassMetricsGetMetrics)};
  const char* chip = nullptr;
  size_t count = 0;
  SassMetric* metrics = nullptr;
};

// Two calls of libnvperf_host.so, which CUPTI loads: NVPW_CounterData_GetChipName and
// NVPW_PeriodicSampler_CounterData_GetSampleTime.
struct GetChipName {
  Head head{sizeof(GetChipName)};
  const uint8_t* image = nullptr;
  size_t image_size = 0;
  const char* chip = nullptr;
};
struct GetSampleTime {
  Head head{sizeof(GetSampleTime)};
  const uint8_t* image = nullptr;
  size_t sample = 0;
  uint64_t start = 0;
  uint64_t end = 0;
};

}  // namespace abi
}  // namespace kernlane::counters
