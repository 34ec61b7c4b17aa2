// 20 kernels, each between two copies through pageable memory, which the driver must stage.
// Mended, the memory is pinned.

#include <vector>

#include "example.cuh"

int main(int argc, char** argv) {
  Example example(argc, argv);
  std::vector<char> host(32 << 20, 1);
  if (example.is_mended())
    check(cudaHostRegister(host.data(), host.size(), cudaHostRegisterDefault));
  void* device = nullptr;
  check(cudaMalloc(&device, host.size()));
  example.start();
  for (int step = 0; step < 20; ++step) {
    nvtxRangePushA("step");
    example.copy(device, host.data(), host.size());
    example.launch(500'000);
    example.copy(host.data(), device, host.size());
    nvtxRangePop();
  }
  example.finish();
  check(cudaFree(device));
  if (example.is_mended()) check(cudaHostUnregister(host.data()));
}
