// A graph of 10 kernels, replayed 50 times. Its flaw is to be instantiated again for every replay.
// Half of the kernels are captured in the range "forward", and half in "backward".
// Mended, it is instantiated once.

#include <utility>

#include "example.cuh"

int main(int argc, char** argv) {
  constexpr int kKernelsPerRange = 5;
  constexpr unsigned long long kNanoseconds = 20'000;
  Example example(argc, argv);
  cudaStream_t stream;
  cudaGraph_t graph;
  check(cudaStreamCreate(&stream));
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  for (const char* range : {"forward", "backward"}) {
    nvtxRangePushA(range);
    for (int kernel = 0; kernel < kKernelsPerRange; ++kernel)
      spin<<<1, 32, 0, stream>>>(kNanoseconds);
    nvtxRangePop();
  }
  check(cudaStreamEndCapture(stream, &graph));

  example.start();
  cudaGraphExec_t executable = nullptr;
  for (int replay = 0; replay < 50; ++replay) {
    if (executable == nullptr) check(cudaGraphInstantiateWithFlags(&executable, graph, 0));
    check(cudaGraphLaunch(executable, stream));
    check(cudaStreamSynchronize(stream));
    if (!example.is_mended()) check(cudaGraphExecDestroy(std::exchange(executable, nullptr)));
    example.count_kernels(2 * kKernelsPerRange, kNanoseconds);
  }
  example.finish();
}
