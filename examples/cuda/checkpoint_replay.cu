// Replays a kernel that overwrites its input, so that each pass computes the same. Each pass is the
// range "pass", which lets `kernlane record --metrics LIST --per-range pass` spread its counters
// over them.
// Usage: checkpoint_replay [PASSES [LIBCHECKPOINT]]

#include <kernlane/replay.h>

#include <vector>

#include "example.cuh"

constexpr unsigned kCount = 1 << 20;

__global__ void double_and_add_one(float* values) {
  float& value = values[blockIdx.x * blockDim.x + threadIdx.x];
  value = fmaf(value, 2.0F, 1.0F);
}

int main(int argc, char** argv) {
  const size_t passes = argc > 1 ? std::strtoul(argv[1], nullptr, 10) : 4;
  kernlane::CheckpointOptions options;
  if (argc > 2) options.library = argv[2];

  std::vector<float> host(kCount, 1.0F);
  float* values = nullptr;
  check(cudaSetDevice(0));
  Example::load(double_and_add_one);  // Loading it in a pass would allocate.
  check(cudaMalloc(&values, kCount * sizeof(float)));
  check(cudaMemcpy(values, host.data(), kCount * sizeof(float), cudaMemcpyHostToDevice));

  // Every element is 3 after each pass. Without the checkpoint it would be 3, 7, 15 and so on.
  size_t right_passes = 0;
  const auto run_pass = [&](size_t /*pass*/) {
    nvtxRangePushA("pass");
    double_and_add_one<<<kCount / 256, 256>>>(values);
    nvtxRangePop();
    check(cudaMemcpy(host.data(), values, kCount * sizeof(float), cudaMemcpyDeviceToHost));
    right_passes += host == std::vector<float>(kCount, 3.0F) ? 1 : 0;
  };
  try {
    kernlane::replay(passes, run_pass, options);
  } catch (const kernlane::ReplayError& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
  std::printf("{\"passes\": %zu, \"right_passes\": %zu, \"warps\": %u}\n", passes, right_passes,
              kCount / 32);
  check(cudaFree(values));
}
