// 40 kernels, each after the copy of its input, all on one stream. Mended, two streams take turns,
// so that one copies while the other computes.

#include "example.cuh"

int main(int argc, char** argv) {
  constexpr size_t kBytes = 16 << 20;
  Example example(argc, argv);
  char* host = nullptr;
  char* device = nullptr;
  cudaStream_t streams[2];
  cudaEvent_t computed;
  check(cudaMallocHost(&host, kBytes));
  check(cudaMalloc(&device, 2 * kBytes));
  for (cudaStream_t& stream : streams) check(cudaStreamCreate(&stream));
  check(cudaEventCreateWithFlags(&computed, cudaEventDisableTiming));
  example.start();
  for (int step = 0; step < 40; ++step) {
    const int turn = example.is_mended() ? step % 2 : 0;
    nvtxRangePushA("step");
    example.copy(device + turn * kBytes, host, kBytes, streams[turn]);
    // The kernels stay in line, as those that fill a GPU would.
    if (example.is_mended()) check(cudaStreamWaitEvent(streams[turn], computed));
    example.launch(1'500'000, streams[turn]);
    if (example.is_mended()) check(cudaEventRecord(computed, streams[turn]));
    nvtxRangePop();
  }
  example.finish();
  check(cudaFree(device));
  check(cudaFreeHost(host));
}
