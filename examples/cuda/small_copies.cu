// 20 kernels, each after 500 copies of 256 bytes. Mended, one copy takes them all.

#include "example.cuh"

int main(int argc, char** argv) {
  constexpr size_t kBytes = 500 * 256;
  Example example(argc, argv);
  char* host = nullptr;
  char* device = nullptr;
  check(cudaMallocHost(&host, kBytes));
  check(cudaMalloc(&device, kBytes));
  const size_t piece = example.is_mended() ? kBytes : 256;
  example.start();
  for (int step = 0; step < 20; ++step) {
    nvtxRangePushA("step");
    for (size_t at = 0; at < kBytes; at += piece) example.copy(device + at, host + at, piece);
    example.launch(200'000);
    nvtxRangePop();
  }
  example.finish();
  check(cudaFree(device));
  check(cudaFreeHost(host));
}
