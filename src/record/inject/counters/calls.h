#pragma once

// CUPTI's profiling functions, and the few of the driver's that go with them. Several crash
// without a driver, so they are called only once the driver has made a callback with a context.

#include "record/inject/counters/abi.h"
#include "record/inject/cupti/library.h"

namespace kernlane::inject::counters {

namespace abi = kernlane::counters::abi;
using cupti::Result;

// Tells the user that counters are lost, why, and what to do.
void explain_failure(const char* function, Result result);

template <class Parameters>
struct Function {
  Result result_of(Parameters& parameters) const {
    return pointer != nullptr ? pointer(&parameters) : cupti::kNotImplemented;
  }
  bool accepts(Result result) const {
    if (result != cupti::kSuccess) explain_failure(name, result);
    return result == cupti::kSuccess;
  }
  // These return whether the call succeeded, and explain it if not.
  bool operator()(Parameters& parameters) const { return accepts(result_of(parameters)); }
  bool operator()(Parameters&& parameters) const { return accepts(result_of(parameters)); }

  Result (*pointer)(Parameters*);
  const char* name;
};

// clang-format off
// F(member, symbol, parameters)
#define KERNLANE_PROFILING_FUNCTIONS(F) \
  F(initialize, cuptiProfilerInitialize, ProfilerInitialize) \
  F(device_supported, cuptiProfilerDeviceSupported, DeviceSupported) \
  F(chip_name, cuptiDeviceGetChipName, DeviceGetChipName) \
  F(host_initialize, cuptiProfilerHostInitialize, Initialize) \
  F(host_deinitialize, cuptiProfilerHostDeinitialize, Deinitialize) \
  F(host_add_metrics, cuptiProfilerHostConfigAddMetrics, ConfigAddMetrics) \
  F(host_config_size, cuptiProfilerHostGetConfigImageSize, GetConfigImageSize) \
  F(host_config, cuptiProfilerHostGetConfigImage, GetConfigImage) \
  F(host_passes, cuptiProfilerHostGetNumOfPasses, GetNumOfPasses) \
  F(host_evaluate, cuptiProfilerHostEvaluateToGpuValues, EvaluateToGpuValues) \
  F(range_availability, cuptiProfilerGetCounterAvailability, GetAvailability<void*>) \
  F(range_enable, cuptiRangeProfilerEnable, Enable<void*>) \
  F(range_image_size, cuptiRangeProfilerGetCounterDataSize, RangeImageSize) \
  F(range_clear_image, cuptiRangeProfilerCounterDataImageInitialize, InitializeImage) \
  F(range_set_config, cuptiRangeProfilerSetConfig, RangeSetConfig) \
  F(range_start, cuptiRangeProfilerStart, Handle) \
  F(range_push, cuptiRangeProfilerPushRange, RangePush) \
  F(range_pop, cuptiRangeProfilerPopRange, Handle) \
  F(range_stop, cuptiRangeProfilerStop, RangeStop) \
  F(range_decode, cuptiRangeProfilerDecodeData, RangeDecode) \
  F(range_image_info, cuptiRangeProfilerGetCounterDataInfo, RangeProfilerGetCounterDataInfo) \
  F(range_disable, cuptiRangeProfilerDisable, Handle) \
  F(pm_availability, cuptiPmSamplingGetCounterAvailability, GetAvailability<size_t>) \
  F(pm_enable, cuptiPmSamplingEnable, Enable<size_t>) \
  F(pm_set_config, cuptiPmSamplingSetConfig, PmSetConfig) \
  F(pm_image_size, cuptiPmSamplingGetCounterDataSize, PmImageSize) \
  F(pm_clear_image, cuptiPmSamplingCounterDataImageInitialize, InitializeImage) \
  F(pm_start, cuptiPmSamplingStart, Handle) \
  F(pm_decode, cuptiPmSamplingDecodeData, PmDecode) \
  F(pm_image_info, cuptiPmSamplingGetCounterDataInfo, PmSamplingGetCounterDataInfo) \
  F(pm_sample_times, cuptiPmSamplingCounterDataGetSampleInfo, PmSampleTimes) \
  F(pm_stop, cuptiPmSamplingStop, Handle) \
  F(pm_disable, cuptiPmSamplingDisable, Handle) \
  F(pc_enable, cuptiPCSamplingEnable, Handle) \
  F(pc_reason_count, cuptiPCSamplingGetNumStallReasons, PcReasonCount) \
  F(pc_reasons, cuptiPCSamplingGetStallReasons, PcReasons) \
  F(pc_set, cuptiPCSamplingSetConfigurationAttribute, PcAttributes) \
  F(pc_get, cuptiPCSamplingGetConfigurationAttribute, PcAttributes) \
  F(pc_start, cuptiPCSamplingStart, Handle) \
  F(pc_stop, cuptiPCSamplingStop, Handle) \
  F(pc_data, cuptiPCSamplingGetData, PcGetData) \
  F(pc_disable, cuptiPCSamplingDisable, Handle) \
  F(cubin_crc, cuptiGetCubinCrc, CubinCrc) \
  F(sass_properties, cuptiSassMetricsGetProperties, SassProperties) \
  F(sass_set_config, cuptiSassMetricsSetConfig, SassSetConfig) \
  F(sass_enable, cuptiSassMetricsEnable, SassEnable) \
  F(sass_sizes, cuptiSassMetricsGetDataProperties, SassSizes) \
  F(sass_flush, cuptiSassMetricsFlushData, SassFlush) \
  F(sass_disable, cuptiSassMetricsDisable, SassDisable) \
  F(sass_unset_config, cuptiSassMetricsUnsetConfig, SassUnsetConfig)
// clang-format on

#define KERNLANE_PROFILING_MEMBER(member, symbol, Parameters) Function<abi::Parameters> member;
struct Calls {
  KERNLANE_PROFILING_FUNCTIONS(KERNLANE_PROFILING_MEMBER)
};

const Calls& calls();
// Tells the user why, if the loaded CUPTI cannot do what was asked for.
bool bind_calls();

// Where GPU work is launched, and by which call.
struct Launch {
  void* context;
  uint32_t device;
  uint32_t correlation;
  const char* kernel;  // Mangled; null for a graph.
};
inline constexpr uint32_t kMostDevices = 64;

bool find_device(void* context, uint32_t& device);
// Starts CUPTI's profiler, and returns the device's chip. Null, and explained, if it cannot use
// `api`.
const char* prepare_device(uint32_t device, abi::Api api);

// Makes a context current on this thread, whichever was before.
class InContext {
 public:
  explicit InContext(void* context);
  InContext(const InContext&) = delete;
  InContext& operator=(const InContext&) = delete;
  ~InContext();

 private:
  bool is_pushed_;
};
// Waits for the work of the current context.
void wait_for_gpu();

}  // namespace kernlane::inject::counters
