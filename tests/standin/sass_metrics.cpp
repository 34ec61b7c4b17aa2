// The stand-in's SASS metrics. At each of a kernel's first 12 instructions, the metric that was
// configured Nth has N times the work. One more instruction never runs.

#include <cupti_sass_metrics.h>

#include <cstring>
#include <optional>
#include <vector>

#include "profiler.h"

using namespace standin;

namespace {

constexpr size_t kInstructions = 13;

struct State {
  std::optional<uint32_t> device;
  std::vector<CUpti_SassMetrics_Config> metrics;
  CUcontext context = nullptr;
  std::vector<Kernel> kernels;
};

State& state() {
  static auto& only = *new State;
  return only;
}

[[gnu::destructor]] void check_at_exit() {
  require_closed_at_exit(state().device.has_value(), "unset the SASS metrics before the end");
}

void require_enabled(CUcontext context) {
  require(context != nullptr && context == state().context, "enable SASS metrics first");
}

}  // namespace

void standin::run_under_sass_metrics(const Kernel& kernel) {
  if (kernel.context == state().context) state().kernels.push_back(kernel);
}

CUptiResult cuptiSassMetricsSetConfig(CUpti_SassMetricsSetConfig_Params* parameters) {
  CHECKED(CUpti_SassMetricsSetConfig_Params, parameters);
  require(!state().device, "unset the SASS metrics before setting them again");
  state().device = parameters->deviceIndex;
  state().metrics.assign(parameters->pConfigs,
                         parameters->pConfigs + parameters->numOfMetricConfig);
  for (const CUpti_SassMetrics_Config& metric : state().metrics) {
    require(metric.outputGranularity == CUPTI_SASS_METRICS_OUTPUT_GRANULARITY_GPU,
            "the stand-in has no multiprocessors");
  }
  return CUPTI_SUCCESS;
}

CUptiResult cuptiSassMetricsEnable(CUpti_SassMetricsEnable_Params* parameters) {
  CHECKED(CUpti_SassMetricsEnable_Params, parameters);
  require(state().device == device_of(parameters->ctx) && state().context == nullptr,
          "configure the context's device, and then enable once");
  require(parameters->enableLazyPatching == 1, "patch only what runs");
  require_idle(parameters->ctx);
  if (permission() == CUPTI_SUCCESS) state().context = parameters->ctx;
  return permission();
}

CUptiResult cuptiSassMetricsGetDataProperties(
    CUpti_SassMetricsGetDataProperties_Params* parameters) {
  CHECKED(CUpti_SassMetricsGetDataProperties_Params, parameters);
  require_enabled(parameters->ctx);
  require_idle(parameters->ctx);
  parameters->numOfPatchedInstructionRecords = state().kernels.size() * kInstructions;
  parameters->numOfInstances = has_fault("instances-of-each") ? 1 : state().metrics.size();
  return CUPTI_SUCCESS;
}

CUptiResult cuptiSassMetricsFlushData(CUpti_SassMetricsFlushData_Params* parameters) {
  CHECKED(CUpti_SassMetricsFlushData_Params, parameters);
  require_enabled(parameters->ctx);
  require(parameters->numOfPatchedInstructionRecords == state().kernels.size() * kInstructions,
          "flush as many records as there are");
  for (size_t index = 0; index < parameters->numOfPatchedInstructionRecords; ++index) {
    const Kernel& kernel = state().kernels[index / kInstructions];
    const size_t instruction = index % kInstructions;
    CUpti_SassMetrics_Data& record = parameters->pMetricsData[index];
    record.cubinCrc = static_cast<uint32_t>(kernel.cubin_crc);
    record.functionIndex = 0;
    record.functionName = strdup(kernel.name);
    record.pcOffset = static_cast<uint32_t>(16 * instruction);
    const uint64_t work = instruction + 1 < kInstructions ? kernel.work : 0;
    for (size_t metric = 0; metric < state().metrics.size(); ++metric)
      record.pInstanceValues[metric] = {state().metrics[metric].metricId, work * (metric + 1)};
  }
  state().kernels.clear();
  return CUPTI_SUCCESS;
}

CUptiResult cuptiSassMetricsDisable(CUpti_SassMetricsDisable_Params* parameters) {
  CHECKED(CUpti_SassMetricsDisable_Params, parameters);
  require_enabled(parameters->ctx);
  require(state().kernels.empty(), "flush before disabling, which discards");
  parameters->numOfDroppedRecords = 0;
  state().context = nullptr;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiSassMetricsUnsetConfig(CUpti_SassMetricsUnsetConfig_Params* parameters) {
  CHECKED(CUpti_SassMetricsUnsetConfig_Params, parameters);
  require(state().device == parameters->deviceIndex && state().context == nullptr,
          "disable before unsetting what was set");
  state().device.reset();
  return CUPTI_SUCCESS;
}
