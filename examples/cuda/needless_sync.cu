// 200 kernels, each waited for at once, though the host's own work does not need its result.
// Mended, it waits only at the end.

#include <thread>

#include "example.cuh"

int main(int argc, char** argv) {
  Example example(argc, argv);
  example.start();
  for (int step = 0; step < 200; ++step) {
    nvtxRangePushA("step");
    example.launch(300'000);
    if (!example.is_mended()) check(cudaDeviceSynchronize());
    nvtxRangePushA("host work");
    std::this_thread::sleep_for(std::chrono::microseconds(200));
    nvtxRangePop();
    nvtxRangePop();
  }
  example.finish();
}
