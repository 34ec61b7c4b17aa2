// Gives the answers of the toolkit's occupancy calculator. The arguments describe a GPU, and each
// line of input a launch: its threads, registers, and static and dynamic shared memory. Each line
// of output has the blocks on an SM and the limiting factors.

#include <cuda_occupancy.h>

#include <iostream>
#include <string>
#include <vector>

int main(int count, char** words) {
  const std::vector<std::string> arguments(words + 1, words + count);
  if (arguments.size() != 6) return 2;
  cudaOccDeviceProp gpu;
  gpu.computeMajor = std::stoi(arguments[0]);
  gpu.computeMinor = std::stoi(arguments[1]);
  gpu.warpSize = 32;
  gpu.maxThreadsPerBlock = 1024;
  gpu.maxThreadsPerMultiprocessor = std::stoi(arguments[2]) * gpu.warpSize;
  gpu.regsPerMultiprocessor = std::stoi(arguments[3]);
  gpu.regsPerBlock = std::stoi(arguments[4]);
  gpu.sharedMemPerMultiprocessor = std::stoul(arguments[5]);
  gpu.sharedMemPerBlock = 49152;
  gpu.reservedSharedMemPerBlock = gpu.computeMajor >= 8 ? 1024 : 0;
  gpu.sharedMemPerBlockOptin = gpu.sharedMemPerMultiprocessor - gpu.reservedSharedMemPerBlock;
  gpu.numSms = 1;

  const cudaOccDeviceState state;
  cudaOccFuncAttributes kernel;
  kernel.maxThreadsPerBlock = gpu.maxThreadsPerBlock;
  kernel.shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN;
  int threads = 0;
  while (std::cin >> threads >> kernel.numRegs >> kernel.sharedSizeBytes >>
         kernel.maxDynamicSharedSizeBytes) {
    cudaOccResult result{};
    if (cudaOccMaxActiveBlocksPerMultiprocessor(&result, &gpu, &kernel, &state, threads,
                                                kernel.maxDynamicSharedSizeBytes) !=
        CUDA_OCC_SUCCESS)
      return 1;
    std::cout << result.activeBlocksPerMultiprocessor << ' ' << result.limitingFactors << '\n';
  }
  return 0;
}
