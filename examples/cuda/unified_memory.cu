// 10 kernels on managed memory that the host touches between them, so every page goes back and
// forth. Mended, the GPU does that touching. Record it with --trace +unified-memory.

#include "example.cuh"

constexpr size_t kCount = 4 << 20;
constexpr size_t kPerPage = 1024;

__global__ void increment(int* values) { ++values[blockIdx.x * size_t{blockDim.x} + threadIdx.x]; }

__global__ void touch(int* values, int step) {
  values[(blockIdx.x * size_t{blockDim.x} + threadIdx.x) * kPerPage] = step;
}

int main(int argc, char** argv) {
  Example example(argc, argv);
  Example::load(increment);
  int* values = nullptr;
  check(cudaMallocManaged(&values, kCount * sizeof(int)));
  // Both start with the pages on the GPU.
  touch<<<kCount / kPerPage / 256, 256>>>(values, 0);
  example.count_kernels(1, 0);
  example.start();
  for (int step = 0; step < 10; ++step) {
    if (example.is_mended()) {
      touch<<<kCount / kPerPage / 256, 256>>>(values, step);
    } else {
      for (size_t index = 0; index < kCount; index += kPerPage) values[index] = step;
    }
    increment<<<kCount / 256, 256>>>(values);
    example.count_kernels(example.is_mended() ? 2 : 1, 0);
    check(cudaDeviceSynchronize());
  }
  example.finish();
  check(cudaFree(values));
}
