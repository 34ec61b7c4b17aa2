// Kernels whose bytes, operations and hottest line are known, to check hardware counters against.
// It prints them as JSON. Try `kernlane record --metrics roofline`, or `--pc-sampling`.

#include <algorithm>

#include "example.cuh"

constexpr unsigned kBlock = 256;
constexpr unsigned kThreads = 4096 * kBlock;
constexpr int kTurns = 4096;

__device__ unsigned thread_number() { return blockIdx.x * blockDim.x + threadIdx.x; }

extern "C" __global__ void copy_bytes(const float4* from, float4* to) {
  to[thread_number()] = from[thread_number()];
}

// The factor is an argument, so that the compiler cannot shorten the loop. Each thread has a value
// of its own, or a GPU with a uniform datapath could do the work once for a warp.
template <class Real>
__device__ void multiply_add(Real* results, Real factor) {
  Real value = static_cast<Real>(threadIdx.x);
  for (int turn = 0; turn < kTurns; ++turn) value = value * factor + factor;
  results[thread_number()] = value;
}

extern "C" __global__ void fp32_flops(float* results, float factor) {
  multiply_add(results, factor);
}

extern "C" __global__ void fp64_flops(double* results, double factor) {
  multiply_add(results, factor);
}

// The second of its three loops does nine tenths of the work.
extern "C" __global__ void hot_line(float* results, float factor, int* line) {
  auto value = static_cast<float>(threadIdx.x);
  for (int turn = 0; turn < kTurns; ++turn) value = value * factor + 1;
  constexpr int kHotLine = __LINE__ + 1;
  for (int turn = 0; turn < 18 * kTurns; ++turn) value = value * factor + 2;
  for (int turn = 0; turn < kTurns; ++turn) value = value * factor + 3;
  results[thread_number()] = value;
  *line = kHotLine;
}

// So many that what stays in the L2 cache is under 3% of them.
size_t bytes_to_copy() {
  constexpr size_t kMiB = 1 << 20;
  int cache_bytes = 0;
  check(cudaDeviceGetAttribute(&cache_bytes, cudaDevAttrL2CacheSize, 0));
  return std::max<size_t>(256, 40 * (cache_bytes / kMiB + 1)) * kMiB;
}

int main() {
  const size_t bytes = bytes_to_copy();
  float4* from = nullptr;
  float4* to = nullptr;
  double* results = nullptr;
  int* line = nullptr;
  check(cudaMalloc(&from, bytes));
  check(cudaMalloc(&to, bytes));
  check(cudaMalloc(&results, kThreads * sizeof(double)));
  check(cudaMalloc(&line, sizeof(int)));
  check(cudaMemset(from, 1, bytes));

  copy_bytes<<<bytes / sizeof(float4) / kBlock, kBlock>>>(from, to);
  // Or each replay of the other kernels would have these to save.
  check(cudaFree(from));
  check(cudaFree(to));
  fp32_flops<<<kThreads / kBlock, kBlock>>>(reinterpret_cast<float*>(results), 0.5F);
  fp64_flops<<<kThreads / kBlock, kBlock>>>(results, 0.5);
  hot_line<<<kThreads / kBlock, kBlock>>>(reinterpret_cast<float*>(results), 0.5F, line);
  check(cudaGetLastError());

  int hottest = 0;
  check(cudaMemcpy(&hottest, line, sizeof hottest, cudaMemcpyDeviceToHost));
  std::printf("{\"bytes\": %zu, \"flops\": %llu, \"hot_line\": %d}\n", bytes,
              2ULL * kTurns * kThreads, hottest);
  check(cudaFree(results));
  check(cudaFree(line));
}
