// 20 kernels, each between two copies through pageable memory, which the driver must stage.

#include <vector>

#include "example.cuh"

int main() {
  Example example;
  std::vector<char> host(32 << 20, 1);
  void* device = nullptr;
  check(cudaMalloc(&device, host.size()));
  for (int step = 0; step < 20; ++step) {
    nvtxRangePushA("step");
    example.copy(device, host.data(), host.size());
    example.launch(500'000);
    example.copy(host.data(), device, host.size());
    nvtxRangePop();
  }
  example.finish();
  check(cudaFree(device));
}
