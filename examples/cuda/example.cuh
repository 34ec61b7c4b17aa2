#pragma once

// What the examples share. Each counts what it asks of the GPU and prints that as JSON, so that a
// recording can be checked against the program's own word. One that has a flaw does the same work
// without it if its last argument is "mended".

#include <cuda_runtime.h>
#include <nvtx3/nvToolsExt.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string_view>

inline void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  std::fprintf(stderr, "CUDA failed: %s\n", cudaGetErrorString(status));
  std::exit(1);
}

// Runs for at least a known time, by the GPU's own clock.
__global__ void spin(unsigned long long nanoseconds) {
  const auto now = [] {
    unsigned long long time;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
    return time;
  };
  for (const unsigned long long start = now(); now() - start < nanoseconds;) {
  }
}

class Example {
 public:
  // Starts CUDA and loads the kernel, so that neither is in the measured time.
  Example(int argc, char** argv)
      : is_mended_(argc > 1 && std::string_view(argv[argc - 1]) == "mended") {
    load(spin);
  }

  template <class Kernel>
  static void load(Kernel* kernel) {
    cudaFuncAttributes attributes;
    check(cudaFuncGetAttributes(&attributes, kernel));
  }

  bool is_mended() const { return is_mended_; }

  // The range "measured" lasts from here to finish().
  void start() {
    check(cudaDeviceSynchronize());
    nvtxRangePushA("measured");
    start_ = Clock::now();
  }

  void launch(unsigned long long nanoseconds, cudaStream_t stream = nullptr) {
    spin<<<1, 32, 0, stream>>>(nanoseconds);
    count_kernels(1, nanoseconds);
  }

  void count_kernels(long long count, unsigned long long nanoseconds_each) {
    kernels_ += count;
    kernel_ns_ += count * nanoseconds_each;
  }

  void copy(void* to, const void* from, size_t bytes, cudaStream_t stream = nullptr) {
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream));
    ++copies_;
  }

  void finish() const {
    check(cudaGetLastError());
    check(cudaDeviceSynchronize());
    nvtxRangePop();
    std::printf("{\"kernels\": %lld, \"copies\": %lld, \"kernel_ns\": %llu, \"seconds\": %.6f}\n",
                kernels_, copies_, kernel_ns_,
                std::chrono::duration<double>(Clock::now() - start_).count());
    std::fflush(stdout);
  }

 private:
  using Clock = std::chrono::steady_clock;
  bool is_mended_;
  Clock::time_point start_;
  long long kernels_ = 0;
  long long copies_ = 0;
  unsigned long long kernel_ns_ = 0;
};
