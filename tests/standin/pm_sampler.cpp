// The stand-in's PM sampler. It makes a sample for each interval of real time, whose work is one
// more than the device's number. The first is an outlier without a start.

#include <cupti_pmsampling.h>

#include <algorithm>
#include <new>
#include <utility>

#include "device.h"
#include "profiler.h"

using namespace standin;

namespace {

struct Sampler {
  bool is_enabled = false;
  bool is_started = false;
  bool is_first = true;
  bool is_stuck = false;
  uint64_t interval = 0;
  uint64_t decoded_until = 0;
  uint64_t stopped_at = 0;
  size_t room = 0;
};
std::array<Sampler, 4> samplers;
bool has_overflowed = false;

[[gnu::destructor]] void check_at_exit() {
  require_closed_at_exit(std::ranges::any_of(samplers, &Sampler::is_enabled),
                         "disable PM sampling before the end");
}

template <class Parameters>
Sampler& sampler_of(const Parameters* parameters) {
  auto* sampler = reinterpret_cast<Sampler*>(parameters->pPmSamplingObject);
  require(sampler != nullptr && sampler->is_enabled, "enable PM sampling first");
  return *sampler;
}

}  // namespace

CUptiResult cuptiPmSamplingEnable(CUpti_PmSampling_Enable_Params* parameters) {
  CHECKED(CUpti_PmSampling_Enable_Params, parameters);
  Sampler& sampler = samplers.at(parameters->deviceIndex);
  require(!sampler.is_enabled, "enable PM sampling once for each device");
  if (permission() != CUPTI_SUCCESS) return permission();
  sampler = {.is_enabled = true};
  parameters->pPmSamplingObject = reinterpret_cast<CUpti_PmSampling_Object*>(&sampler);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiPmSamplingSetConfig(CUpti_PmSampling_SetConfig_Params* parameters) {
  const auto lock = lock_profiler();
  const size_t size = has_fault("older-sampler")
                          ? offsetof(CUpti_PmSampling_SetConfig_Params, hwBufferAppendMode)
                          : CUpti_PmSampling_SetConfig_Params_STRUCT_SIZE;
  if (parameters->structSize != size) return CUPTI_ERROR_INVALID_PARAMETER;
  require(parameters->triggerMode == CUPTI_PM_SAMPLING_TRIGGER_MODE_GPU_SYSCLK_INTERVAL ||
              !(chip().starts_with("TU") || chip() == "GA100"),
          "Turing and GA100 have no timer");
  require(parameters->samplingInterval != 0 && parameters->hardwareBufferSize != 0,
          "sampling has an interval and a buffer");
  if (passes_of(parameters->pConfig, parameters->configSize) > 1) return CUPTI_ERROR_NOT_SUPPORTED;
  sampler_of(parameters).interval = parameters->samplingInterval;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiPmSamplingGetCounterDataSize(
    CUpti_PmSampling_GetCounterDataSize_Params* parameters) {
  CHECKED(CUpti_PmSampling_GetCounterDataSize_Params, parameters);
  Sampler& sampler = sampler_of(parameters);
  require(sampler.interval != 0, "configure before asking for the image's size");
  // Less than was asked for, so that images fill.
  sampler.room = parameters->maxSamples / 4;
  parameters->counterDataSize = Image::bytes_for(sampler.room);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiPmSamplingCounterDataImageInitialize(
    CUpti_PmSampling_CounterDataImage_Initialize_Params* parameters) {
  CHECKED(CUpti_PmSampling_CounterDataImage_Initialize_Params, parameters);
  require(parameters->counterDataSize == Image::bytes_for(sampler_of(parameters).room),
          "the image has the size that was given");
  new (parameters->pCounterData) Image;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiPmSamplingStart(CUpti_PmSampling_Start_Params* parameters) {
  CHECKED(CUpti_PmSampling_Start_Params, parameters);
  Sampler& sampler = sampler_of(parameters);
  require(sampler.room != 0 && !sampler.is_started, "configure, and then start once");
  sampler.is_started = true;
  sampler.decoded_until = now();
  return CUPTI_SUCCESS;
}

CUptiResult cuptiPmSamplingDecodeData(CUpti_PmSampling_DecodeData_Params* parameters) {
  CHECKED(CUpti_PmSampling_DecodeData_Params, parameters);
  Sampler& sampler = sampler_of(parameters);
  Image* image = Image::in(parameters->pCounterDataImage);
  require(image != nullptr && image->count == 0, "initialise the image before each decoding");
  if (has_fault("overflow") && !std::exchange(has_overflowed, true)) sampler.is_stuck = true;
  parameters->overflow = sampler.is_stuck ? 1 : 0;
  if (sampler.is_stuck) return CUPTI_ERROR_OUT_OF_MEMORY;
  const uint64_t until = sampler.is_started ? now() : sampler.stopped_at;
  const auto work = static_cast<uint64_t>(&sampler - samplers.data()) + 1;
  while (image->count < sampler.room && sampler.decoded_until + sampler.interval <= until) {
    const uint64_t start =
        std::exchange(sampler.decoded_until, sampler.decoded_until + sampler.interval);
    const bool is_first = std::exchange(sampler.is_first, false);
    image->entries()[image->count++] = {is_first ? 1000 : work, is_first ? 0 : start,
                                        sampler.decoded_until};
  }
  parameters->decodeStopReason = image->count == sampler.room
                                     ? CUPTI_PM_SAMPLING_DECODE_STOP_REASON_COUNTER_DATA_FULL
                                     : CUPTI_PM_SAMPLING_DECODE_STOP_REASON_END_OF_RECORDS;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiPmSamplingGetCounterDataInfo(
    CUpti_PmSampling_GetCounterDataInfo_Params* parameters) {
  const Image* image = Image::in(parameters->pCounterDataImage);
  if (image == nullptr) return REAL(cuptiPmSamplingGetCounterDataInfo)(parameters);
  parameters->numCompletedSamples = image->count;
  parameters->numTotalSamples = parameters->numPopulatedSamples = image->count + 1;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiPmSamplingCounterDataGetSampleInfo(
    CUpti_PmSampling_CounterData_GetSampleInfo_Params* parameters) {
  CHECKED(CUpti_PmSampling_CounterData_GetSampleInfo_Params, parameters);
  sampler_of(parameters);
  Image* image = Image::in(parameters->pCounterDataImage);
  require(parameters->sampleIndex < image->count, "only completed samples have times");
  parameters->startTimestamp = image->entries()[parameters->sampleIndex].start;
  parameters->endTimestamp = image->entries()[parameters->sampleIndex].end;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiPmSamplingStop(CUpti_PmSampling_Stop_Params* parameters) {
  CHECKED(CUpti_PmSampling_Stop_Params, parameters);
  Sampler& sampler = sampler_of(parameters);
  require(std::exchange(sampler.is_started, false), "start before stopping");
  sampler.stopped_at = now();
  return CUPTI_SUCCESS;
}

CUptiResult cuptiPmSamplingDisable(CUpti_PmSampling_Disable_Params* parameters) {
  CHECKED(CUpti_PmSampling_Disable_Params, parameters);
  Sampler& sampler = sampler_of(parameters);
  require(!sampler.is_started, "stop before disabling");
  sampler = {};
  return CUPTI_SUCCESS;
}
