// The least that any CUPTI client costs: it asks for the kinds that `kernlane record` asks for by
// default, and throws the records away. Name it in CUDA_INJECTION64_PATH, and CUPTI in
// DISCARDING_CLIENT_CUPTI.

#include <cupti_activity.h>
#include <dlfcn.h>

#include <cstdlib>
#include <initializer_list>

namespace {

void* cupti = nullptr;

void check(CUptiResult result) {
  if (result != CUPTI_SUCCESS) std::abort();
}

#define CALL(function, ...) \
  check(reinterpret_cast<decltype(&function)>(dlsym(cupti, #function))(__VA_ARGS__))

void request(uint8_t** buffer, size_t* size, size_t* most_records) {
  *size = size_t{8} << 20;
  *buffer = static_cast<uint8_t*>(std::malloc(*size));
  *most_records = 0;
}

void discard(CUcontext /*context*/, uint32_t /*stream*/, uint8_t* buffer, size_t /*size*/,
             size_t /*valid*/) {
  std::free(buffer);
}

}  // namespace

extern "C" int InitializeInjection() {  // NOLINT(readability-identifier-naming): the driver's name.
  if (cupti != nullptr) return 1;
  const char* path = std::getenv("DISCARDING_CLIENT_CUPTI");
  cupti = path != nullptr ? dlopen(path, RTLD_NOW) : nullptr;
  if (cupti == nullptr) std::abort();
  CUpti_SubscriberHandle subscriber = nullptr;
  CALL(
      cuptiSubscribe, &subscriber,
      [](void*, CUpti_CallbackDomain, CUpti_CallbackId, const void*) {}, nullptr);
  CALL(cuptiActivityRegisterCallbacks, request, discard);
  for (const CUpti_ActivityKind kind :
       {CUPTI_ACTIVITY_KIND_DEVICE, CUPTI_ACTIVITY_KIND_CONTEXT, CUPTI_ACTIVITY_KIND_STREAM,
        CUPTI_ACTIVITY_KIND_RUNTIME, CUPTI_ACTIVITY_KIND_DRIVER, CUPTI_ACTIVITY_KIND_MEMCPY,
        CUPTI_ACTIVITY_KIND_MEMCPY2, CUPTI_ACTIVITY_KIND_MEMSET,
        CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_SYNCHRONIZATION,
        CUPTI_ACTIVITY_KIND_CUDA_EVENT, CUPTI_ACTIVITY_KIND_MEMORY2,
        CUPTI_ACTIVITY_KIND_MEMORY_POOL, CUPTI_ACTIVITY_KIND_JIT,
        CUPTI_ACTIVITY_KIND_EXTERNAL_CORRELATION, CUPTI_ACTIVITY_KIND_OVERHEAD}) {
    CALL(cuptiActivityEnable, kind);
  }
  return 1;
}
