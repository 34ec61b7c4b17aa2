// The entry points that the CUDA driver and the OpenACC and OpenMP runtimes look for.

#include <cstdint>

#include "record/inject/channel.h"
#include "record/inject/cupti/library.h"
#include "record/inject/cupti/tracing.h"

namespace kernlane::inject::cupti {
namespace {

// As the OpenMP tools interface defines it.
struct OpenMpTool {
  int (*initialize)(void* lookup, int initial_device, void* data);
  void (*finalize)(void* data);
  uint64_t data;
};

// Unlike the rest of CUPTI, this call answers as OpenMP does: not 0 for success.
int start_openmp(void* lookup, int initial_device, void* data) {
  if (!start_tracing()) return 0;
  if (library().start_openmp != nullptr &&
      library().start_openmp(lookup, initial_device, data) != 0)
    return 1;
  notice("CUPTI refused to record OpenMP.");
  return 0;
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): the driver looks for this name.
extern "C" [[gnu::visibility("default")]] int InitializeInjection() {
  start_tracing();
  return 1;  // Whatever became of tracing, the program must run.
}

extern "C" [[gnu::visibility("default")]] void acc_register_library(void* enable, void* disable,
                                                                    void* lookup) {
  if (!start_tracing()) return;
  if (library().start_openacc == nullptr) return notice("This CUPTI cannot record OpenACC.");
  check(library().start_openacc(enable, disable, lookup), "cuptiOpenACCInitialize");
}

extern "C" [[gnu::visibility("default")]] OpenMpTool* ompt_start_tool(unsigned /*version*/,
                                                                      const char* /*runtime*/) {
  static OpenMpTool tool{start_openmp, [](void* /*data*/) {}, 0};
  return &tool;
}

}  // namespace kernlane::inject::cupti
