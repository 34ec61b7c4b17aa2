// A stand-in for libcheckpoint.so. It prints each call, and aborts when a rule is broken.

#include <cupti_checkpoint.h>

#include <cstdio>
#include <cstdlib>

#include "device.h"
#include "kernlane/replay.h"

namespace NV::Cupti::Checkpoint {
namespace {

using kernlane::replay_detail::Handle;
static_assert(sizeof(Handle) == CUpti_Checkpoint_STRUCT_SIZE);
static_assert(offsetof(Handle, state) == offsetof(CUpti_Checkpoint, pPriv));

struct Saved {
  unsigned long long context_id;
  int memory;
};

void require(bool holds, const char* rule) {
  if (holds) return;
  std::fprintf(stderr, "stand-in libcheckpoint: %s\n", rule);
  std::abort();
}

void require_quiet_context(const CUpti_Checkpoint& handle) {
  const Device& device = *standin_device();
  require(handle.structSize == CUpti_Checkpoint_STRUCT_SIZE, "the size must be set");
  require(handle.ctx != nullptr && handle.ctx == device.current && device.context_id != 0,
          "a live context must be current");
  require(!device.is_capturing && device.in_flight == 0, "the context must be idle");
}

Saved* saved_in(const CUpti_Checkpoint& handle) {
  auto* saved = static_cast<Saved*>(handle.pPriv);
  require(saved != nullptr, "it must have been saved");
  require(saved->context_id == standin_device()->context_id, "its context must still exist");
  return saved;
}

CUptiResult planted_result(const char* variable) {
  const char* text = std::getenv(variable);
  return static_cast<CUptiResult>(text != nullptr ? std::strtol(text, nullptr, 10) : 0);
}

}  // namespace

CUptiResult cuptiCheckpointSave(CUpti_Checkpoint* const handle) {
  require_quiet_context(*handle);
  require(handle->pPriv == nullptr && handle->allowOverwrite == 0, "the handle must be new");
  std::printf("save %zd %zd %s\n", handle->reserveDeviceMB, handle->reserveHostMB,
              handle->optimizations == CUPTI_CHECKPOINT_OPT_TRANSFER ? "changes" : "all");
  const CUptiResult result = planted_result("STANDIN_SAVE_RESULT");
  if (result == CUPTI_SUCCESS)
    handle->pPriv = new Saved{standin_device()->context_id, standin_device()->memory};
  return result;
}

CUptiResult cuptiCheckpointRestore(CUpti_Checkpoint* const handle) {
  require_quiet_context(*handle);
  std::puts("restore");
  standin_device()->memory = saved_in(*handle)->memory;
  return planted_result("STANDIN_RESTORE_RESULT");
}

CUptiResult cuptiCheckpointFree(CUpti_Checkpoint* const handle) {
  std::puts("free");
  delete saved_in(*handle);
  handle->pPriv = nullptr;
  return CUPTI_SUCCESS;
}

}  // namespace NV::Cupti::Checkpoint
