// 10,000 kernels that are shorter than their launches, so the GPU is mostly idle.
// Usage: launch_bound [LAUNCHES [kill]]. With "kill" it ends by SIGKILL.

#include <csignal>

#include "example.cuh"

int main(int argc, char** argv) {
  const int launches = argc > 1 ? std::atoi(argv[1]) : 10000;
  Example example;
  nvtxRangePushA("tiny kernels");
  for (int launch = 0; launch < launches; ++launch) example.launch(0);
  nvtxRangePop();
  example.finish();
  if (argc > 2) std::raise(SIGKILL);
}
