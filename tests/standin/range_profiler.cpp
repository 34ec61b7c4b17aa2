// The stand-in's range profiler. With STANDIN_COUNTER_IMAGE, decoding gives that file, a real
// GPU's image, which the real library then evaluates.

#include <cupti_range_profiler.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <new>

#include "profiler.h"

using namespace standin;

namespace {

enum class Step : uint8_t { kOff, kEnabled, kConfigured, kStarted, kPushed, kStopped, kDecoded };

struct Session {
  Step step = Step::kOff;
  CUcontext context = nullptr;
  size_t image_size = 0;
  uint8_t* image = nullptr;
  bool is_of_each_kernel = false;
  size_t passes_left = 0;
  size_t kernels = 0;
  uint64_t work = 0;  // Of all passes.
} session;

[[gnu::destructor]] void check_at_exit() {
  require_closed_at_exit(session.step != Step::kOff, "disable the range profiler before the end");
}

template <class Parameters>
void require_step(const Parameters* parameters, std::initializer_list<Step> steps,
                  const char* rule) {
  require(static_cast<void*>(parameters->pRangeProfilerObject) == &session,
          "the object is the one that enabling gave");
  require(std::ranges::find(steps, session.step) != steps.end(), rule);
}

const char* real_image() { return std::getenv("STANDIN_COUNTER_IMAGE"); }

}  // namespace

void standin::run_under_range_profiler(const Kernel& kernel) {
  if (session.step != Step::kPushed || kernel.context != session.context) return;
  if (has_fault("no-range")) return;
  if (session.kernels++ == 0 || !session.is_of_each_kernel) session.work += kernel.work;
}

bool standin::is_range_profiler_on(CUcontext context) {
  return session.step != Step::kOff && session.context == context;
}

CUptiResult cuptiRangeProfilerEnable(CUpti_RangeProfiler_Enable_Params* parameters) {
  CHECKED(CUpti_RangeProfiler_Enable_Params, parameters);
  require(session.step == Step::kOff, "one context is profiled at a time");
  require(parameters->ctx != nullptr, "the range profiler needs a context");
  if (permission() != CUPTI_SUCCESS) return permission();
  session = {.step = Step::kEnabled, .context = parameters->ctx};
  parameters->pRangeProfilerObject = reinterpret_cast<CUpti_RangeProfiler_Object*>(&session);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiRangeProfilerGetCounterDataSize(
    CUpti_RangeProfiler_GetCounterDataSize_Params* parameters) {
  CHECKED(CUpti_RangeProfiler_GetCounterDataSize_Params, parameters);
  require_step(parameters, {Step::kEnabled}, "enable before asking for the image's size");
  require(parameters->numMetrics != 0 && parameters->maxNumOfRanges == 1 &&
              parameters->maxNumRangeTreeNodes >= parameters->maxNumOfRanges,
          "the image has metrics, and a node for each range");
  parameters->counterDataSize = session.image_size =
      real_image() != nullptr ? std::filesystem::file_size(real_image()) : Image::bytes_for(1);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiRangeProfilerCounterDataImageInitialize(
    CUpti_RangeProfiler_CounterDataImage_Initialize_Params* parameters) {
  CHECKED(CUpti_RangeProfiler_CounterDataImage_Initialize_Params, parameters);
  require_step(parameters, {Step::kEnabled}, "enable before initialising the image");
  require(session.image_size != 0 && parameters->counterDataSize == session.image_size,
          "the image has the size that was given");
  session.image = parameters->pCounterData;
  new (session.image) Image;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiRangeProfilerSetConfig(CUpti_RangeProfiler_SetConfig_Params* parameters) {
  CHECKED(CUpti_RangeProfiler_SetConfig_Params, parameters);
  require_step(parameters, {Step::kEnabled}, "enable before configuring");
  require(session.image != nullptr && parameters->pCounterDataImage == session.image &&
              parameters->counterDataImageSize == session.image_size,
          "initialise the image before configuring");
  session.is_of_each_kernel = parameters->range == CUPTI_AutoRange;
  require(
      parameters->replayMode == (session.is_of_each_kernel ? CUPTI_KernelReplay : CUPTI_UserReplay),
      "CUPTI replays single kernels, and only those");
  require(parameters->numNestingLevels == 1 && parameters->minNestingLevel == 1 &&
              parameters->maxRangesPerPass == 1 && parameters->passIndex == 0,
          "there is one level, and the first pass comes first");
  const size_t passes = passes_of(parameters->pConfig, parameters->configSize);
  session.passes_left = session.is_of_each_kernel ? 1 : passes;
  session.step = Step::kConfigured;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiRangeProfilerStart(CUpti_RangeProfiler_Start_Params* parameters) {
  CHECKED(CUpti_RangeProfiler_Start_Params, parameters);
  require_step(parameters, {Step::kConfigured, Step::kStopped}, "configure before starting");
  require(session.passes_left != 0, "no pass follows the last");
  require_idle(session.context);
  if (has_fault("start-fails")) return CUPTI_ERROR_OUT_OF_MEMORY;
  session.step = Step::kStarted;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiRangeProfilerPushRange(CUpti_RangeProfiler_PushRange_Params* parameters) {
  CHECKED(CUpti_RangeProfiler_PushRange_Params, parameters);
  require_step(parameters, {Step::kStarted}, "start before pushing, and push one level");
  require(parameters->pRangeName != nullptr, "a range has a name");
  session.step = Step::kPushed;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiRangeProfilerPopRange(CUpti_RangeProfiler_PopRange_Params* parameters) {
  CHECKED(CUpti_RangeProfiler_PopRange_Params, parameters);
  require_step(parameters, {Step::kPushed}, "pop only what was pushed");
  session.step = Step::kStarted;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiRangeProfilerStop(CUpti_RangeProfiler_Stop_Params* parameters) {
  CHECKED(CUpti_RangeProfiler_Stop_Params, parameters);
  require_step(parameters, {Step::kStarted}, "pop before stopping");
  parameters->isAllPassSubmitted = --session.passes_left == 0 ? 1 : 0;
  session.step = Step::kStopped;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiRangeProfilerDecodeData(CUpti_RangeProfiler_DecodeData_Params* parameters) {
  CHECKED(CUpti_RangeProfiler_DecodeData_Params, parameters);
  require_step(parameters, {Step::kStopped}, "stop before decoding");
  require(session.passes_left == 0, "decode after the last pass");
  require_idle(session.context);
  session.step = Step::kDecoded;
  if (session.kernels == 0) return CUPTI_SUCCESS;
  parameters->numOfRangeDropped = session.is_of_each_kernel ? session.kernels - 1 : 0;
  if (real_image() != nullptr) {
    std::ifstream(real_image())
        .read(reinterpret_cast<char*>(session.image),
              static_cast<std::streamsize>(session.image_size));
  } else {
    Image* image = Image::in(session.image);
    image->entries()[image->count++] = {.work = session.work};
  }
  return CUPTI_SUCCESS;
}

CUptiResult cuptiRangeProfilerGetCounterDataInfo(
    CUpti_RangeProfiler_GetCounterDataInfo_Params* parameters) {
  const Image* image = Image::in(parameters->pCounterDataImage);
  if (image == nullptr) return REAL(cuptiRangeProfilerGetCounterDataInfo)(parameters);
  parameters->numTotalRanges = image->count;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiRangeProfilerDisable(CUpti_RangeProfiler_Disable_Params* parameters) {
  CHECKED(CUpti_RangeProfiler_Disable_Params, parameters);
  require_step(parameters, {Step::kEnabled, Step::kConfigured, Step::kStopped, Step::kDecoded},
               "stop before disabling");
  session = {};
  return CUPTI_SUCCESS;
}
