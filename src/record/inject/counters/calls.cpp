#include "record/inject/counters/calls.h"

#include <dlfcn.h>

#include <iterator>

#include "record/inject/channel.h"
#include "record/inject/process.h"

namespace kernlane::inject::counters {
namespace {

Calls the_calls;

struct Driver {
  int (*synchronize)();
  int (*push_context)(void*);
  int (*pop_context)(void**);
} driver;

template <class Pointer>
bool find(void* library, const char* symbol, Pointer& pointer) {
  pointer = reinterpret_cast<Pointer>(dlsym(library, symbol));
  return pointer != nullptr;
}

// Only a driver that is in the process already.
bool bind_driver() {
  void* library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
  return library != nullptr && find(library, "cuCtxSynchronize", driver.synchronize) &&
         find(library, "cuCtxPushCurrent_v2", driver.push_context) &&
         find(library, "cuCtxPopCurrent_v2", driver.pop_context);
}

bool is_recent_enough() {
  if (settings().measures(wire::Measure::kPcSamples))
    return cupti::library().version >= cupti::kHasStateCallbacks;
  if (settings().measures(wire::Measure::kInstructions))
    return the_calls.sass_enable.pointer != nullptr;
  return the_calls.host_initialize.pointer != nullptr && the_calls.range_enable.pointer != nullptr;
}

const char* remedy_for(Result result) {
  switch (result) {
    case cupti::kNoPermission:
      return "This user may not read them (ERR_NVGPUCTRPERM). Run as root or with CAP_SYS_ADMIN, "
             "which a container needs too, or load the nvidia module with "
             "NVreg_RestrictProfilingToAdminUsers=0.";
    case cupti::kHardwareBusy:
      return "Another tool holds them, such as DCGM, Nsight or another profiled process. Stop it, "
             "or run `dcgmi profile --pause`.";
    case cupti::kOutOfMemory:
      return "Kernel replay needs room for a copy of what the kernel writes. Free some memory, or "
             "choose metrics that take one pass.";
    default:
      return "Run `kernlane doctor`.";
  }
}

const char* obstacle_in(const abi::DeviceSupported& support) {
  static constexpr const char* kAspects[] = {"its architecture",
                                             "SLI",
                                             "the settings of its virtual GPU",
                                             "confidential computing",
                                             "its being a mining processor",
                                             "WSL"};
  for (size_t aspect = 0; aspect < std::size(kAspects); ++aspect) {
    if (support.aspects[aspect] == abi::Support::kUnsupported ||
        support.aspects[aspect] == abi::Support::kDisabled)
      return kAspects[aspect];
  }
  return "its configuration";
}

}  // namespace

void explain_failure(const char* function, Result result) {
  notice_of_lost_counters("Hardware counters are not recorded: %s failed with %s. %s", function,
                          cupti::name_of(result), remedy_for(result));
}

const Calls& calls() { return the_calls; }

bool bind_calls() {
#define KERNLANE_PROFILING_BIND(member, symbol, Parameters) \
  the_calls.member.name = #symbol;                          \
  find(cupti::library().handle, #symbol, the_calls.member.pointer);
  KERNLANE_PROFILING_FUNCTIONS(KERNLANE_PROFILING_BIND)
  if (!is_recent_enough()) {
    notice_of_lost_counters(
        "Hardware counters are not recorded: the program's CUPTI is too old. Use that of CUDA 12.6 "
        "Update 2 or later.");
    return false;
  }
  if (bind_driver()) return true;
  notice_of_lost_counters("Hardware counters are not recorded: the driver was not loaded first.");
  return false;
}

bool find_device(void* context, uint32_t& device) {
  return context != nullptr &&
         cupti::check(cupti::library().get_device_id(context, &device), "cuptiGetDeviceId") &&
         device < kMostDevices;
}

const char* prepare_device(uint32_t device, abi::Api api) {
  if (!the_calls.initialize({})) return nullptr;
  // If this question fails, the calls that follow give the better reason.
  if (abi::DeviceSupported support{.device = device, .api = api};
      the_calls.device_supported.result_of(support) == cupti::kSuccess &&
      support.overall != abi::Support::kSupported && support.overall != abi::Support::kUnknown) {
    notice_of_lost_counters(
        "Hardware counters are not recorded: CUPTI cannot read those of GPU %u, because of %s.",
        device, obstacle_in(support));
    return nullptr;
  }
  abi::DeviceGetChipName name{.device = device};
  return the_calls.chip_name(name) ? name.chip : nullptr;
}

InContext::InContext(void* context) : is_pushed_(driver.push_context(context) == 0) {}

InContext::~InContext() {
  if (void* context = nullptr; is_pushed_) driver.pop_context(&context);
}

// An error is the program's own, and the driver repeats it at the program's next call.
void wait_for_gpu() { driver.synchronize(); }

}  // namespace kernlane::inject::counters
