// 10 kernels on managed memory that the host touches between them, so every page goes back and
// forth. Record it with --trace +unified-memory.

#include "example.cuh"

__global__ void increment(int* values, size_t count) {
  const size_t index = blockIdx.x * size_t{blockDim.x} + threadIdx.x;
  if (index < count) ++values[index];
}

int main() {
  constexpr size_t kCount = 4 << 20;
  Example example;
  int* values = nullptr;
  check(cudaMallocManaged(&values, kCount * sizeof(int)));
  for (int step = 0; step < 10; ++step) {
    for (size_t index = 0; index < kCount; index += 1024) values[index] = step;
    increment<<<kCount / 256, 256>>>(values, kCount);
    example.count_kernels(1, 0);
    check(cudaDeviceSynchronize());
  }
  example.finish();
  check(cudaFree(values));
}
