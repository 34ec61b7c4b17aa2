// Compiles only if kernlane's declarations of the calls that need no GPU agree with NVIDIA's
// headers.

#include <cupti_pmsampling.h>
#include <cupti_profiler_host.h>
#include <cupti_range_profiler.h>
#include <cupti_sass_metrics.h>
#include <nvperf_target.h>

#include "counters/host_abi.h"

#define SAME(ours, theirs)                                          \
  static_assert(offsetof(Ours, ours) == offsetof(Theirs, theirs) && \
                sizeof(Ours::ours) == sizeof(Theirs::theirs));
#define SAME_CALL(Name, Parameters, FIELDS)                       \
  namespace of_##Name {                                           \
    using Ours = Name;                                            \
    using Theirs = Parameters;                                    \
    static_assert(Ours{}.head.size == Parameters##_STRUCT_SIZE);  \
    SAME(head.size, structSize) SAME(head.reserved, pPriv) FIELDS \
  }
#define SAME_HOST_CALL(Name, FIELDS) SAME_CALL(Name, CUpti_Profiler_Host_##Name##_Params, FIELDS)
#define SAME_NUMBER(ours, theirs) static_assert(static_cast<int>(ours) == static_cast<int>(theirs));
#define HOST SAME(host, pHostObject)
#define IMAGE SAME(image, pCounterDataImage) SAME(image_size, counterDataImageSize)
#define NAMES SAME(names, ppMetricNames) SAME(count, numMetrics)
#define CONFIG SAME(config_size, configImageSize) SAME(config, pConfigImage)
#define CHIP                   \
  SAME(profiler, profilerType) \
  SAME(chip, pChipName) SAME(availability_image, pCounterAvailabilityImage)

// NOLINTBEGIN(bugprone-sizeof-expression): the sizes of pointers are meant.
namespace kernlane::counters::abi {

// clang-format off
SAME_NUMBER(Profiler::kRange, CUPTI_PROFILER_TYPE_RANGE_PROFILER)
SAME_NUMBER(Profiler::kPmSampling, CUPTI_PROFILER_TYPE_PM_SAMPLING)
SAME_NUMBER(MetricType::kCounter, CUPTI_METRIC_TYPE_COUNTER)
SAME_NUMBER(MetricType::kRatio, CUPTI_METRIC_TYPE_RATIO)
SAME_NUMBER(MetricType::kThroughput, CUPTI_METRIC_TYPE_THROUGHPUT)

SAME_HOST_CALL(Initialize, CHIP HOST)
SAME_HOST_CALL(Deinitialize, HOST)
SAME_HOST_CALL(GetSupportedChips, SAME(count, numChips) SAME(names, ppChipNames))
SAME_HOST_CALL(GetBaseMetrics, HOST SAME(type, metricType) NAMES)
SAME_HOST_CALL(GetSubMetrics, HOST SAME(type, metricType) SAME(name, pMetricName)
               SAME(count, numOfSubmetrics) SAME(suffixes, ppSubMetrics))
SAME_HOST_CALL(GetMetricProperties, HOST SAME(name, pMetricName) SAME(description, pDescription)
               SAME(hardware_unit, pHwUnit) SAME(dimension, pDimUnit) SAME(type, metricType))
SAME_HOST_CALL(GetRangeName, IMAGE SAME(range, rangeIndex) SAME(delimiter, delimiter)
               SAME(name, pRangeName))
SAME_HOST_CALL(EvaluateToGpuValues, HOST IMAGE SAME(range, rangeIndex) NAMES
               SAME(values, pMetricValues))
SAME_HOST_CALL(ConfigAddMetrics, HOST NAMES)
SAME_HOST_CALL(GetConfigImageSize, HOST SAME(config_size, configImageSize))
SAME_HOST_CALL(GetConfigImage, HOST CONFIG)
SAME_HOST_CALL(GetNumOfPasses, CONFIG SAME(passes, numOfPasses))
SAME_HOST_CALL(GetMaxNumHardwareMetricsPerPass, CHIP SAME(most, maxMetricsPerPass))

SAME_CALL(RangeProfilerGetCounterDataInfo, CUpti_RangeProfiler_GetCounterDataInfo_Params,
          IMAGE SAME(ranges, numTotalRanges))
SAME_CALL(PmSamplingGetCounterDataInfo, CUpti_PmSampling_GetCounterDataInfo_Params,
          IMAGE SAME(total, numTotalSamples) SAME(populated, numPopulatedSamples)
          SAME(completed, numCompletedSamples))
SAME_CALL(SassMetricsGetNumOfMetrics, CUpti_SassMetrics_GetNumOfMetrics_Params,
          SAME(chip, pChipName) SAME(count, numOfMetrics))
SAME_CALL(SassMetricsGetMetrics, CUpti_SassMetrics_GetMetrics_Params,
          SAME(chip, pChipName) SAME(count, numOfMetrics) SAME(metrics, pMetricsList))
SAME_CALL(GetChipName, NVPW_CounterData_GetChipName_Params, IMAGE SAME(chip, pChipName))
SAME_CALL(GetSampleTime, NVPW_PeriodicSampler_CounterData_GetSampleTime_Params,
          SAME(image, pCounterDataImage) SAME(sample, rangeIndex) SAME(start, timestampStart)
          SAME(end, timestampEnd))

using Ours = SassMetric;
using Theirs = CUpti_SassMetrics_MetricDetails;
static_assert(sizeof(Ours) == sizeof(Theirs));
SAME(id, metricId) SAME(name, pMetricName) SAME(description, pMetricDescription)
// clang-format on

}  // namespace kernlane::counters::abi
// NOLINTEND(bugprone-sizeof-expression)
