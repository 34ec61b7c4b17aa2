#pragma once

// All that the stand-in driver knows. The test's program changes it in place of CUDA's calls.

#include <cuda.h>

struct Device {
  CUcontext current = nullptr;
  unsigned long long context_id = 0;  // 0 once the context is destroyed.
  bool is_capturing = false;
  int memory = 0;
  int in_flight = 0;  // Added to `memory` when the context is synchronised.
};

extern "C" Device* standin_device();
