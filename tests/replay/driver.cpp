// A stand-in for the context calls of libcuda.so.1.

#include <cstdio>
#include <utility>

#include "device.h"

Device* standin_device() {
  static Device device;
  return &device;
}

CUresult cuCtxGetCurrent(CUcontext* pctx) {
  *pctx = standin_device()->current;
  return CUDA_SUCCESS;
}

// NOLINTNEXTLINE(readability-identifier-naming): the header's name.
CUresult cuCtxGetId(CUcontext /*ctx*/, unsigned long long* ctxId) {
  *ctxId = standin_device()->context_id;
  return *ctxId != 0 ? CUDA_SUCCESS : CUDA_ERROR_CONTEXT_IS_DESTROYED;
}

CUresult cuCtxSynchronize() {
  Device& device = *standin_device();
  if (device.is_capturing) return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
  std::puts("wait");
  device.memory += std::exchange(device.in_flight, 0);
  return CUDA_SUCCESS;
}
