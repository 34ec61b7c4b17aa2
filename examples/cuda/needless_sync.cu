// 200 kernels, each waited for at once, though the host's own work does not need its result.

#include <thread>

#include "example.cuh"

int main() {
  Example example;
  for (int step = 0; step < 200; ++step) {
    nvtxRangePushA("step");
    example.launch(300'000);
    check(cudaDeviceSynchronize());
    nvtxRangePushA("host work");
    std::this_thread::sleep_for(std::chrono::microseconds(200));
    nvtxRangePop();
    nvtxRangePop();
  }
  example.finish();
}
