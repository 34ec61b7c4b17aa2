// 100 kernels, each with a buffer that is allocated for it and freed again. Mended, they share one.

#include "example.cuh"

int main(int argc, char** argv) {
  constexpr size_t kBytes = 256 << 20;
  Example example(argc, argv);
  void* buffer = nullptr;
  if (example.is_mended()) check(cudaMalloc(&buffer, kBytes));
  example.start();
  for (int step = 0; step < 100; ++step) {
    nvtxRangePushA("step");
    if (!example.is_mended()) check(cudaMalloc(&buffer, kBytes));
    example.launch(200'000);
    if (!example.is_mended()) check(cudaFree(buffer));
    nvtxRangePop();
  }
  example.finish();
  if (example.is_mended()) check(cudaFree(buffer));
}
