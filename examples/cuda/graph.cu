// A graph of 10 kernels, replayed 50 times. Its flaw is to be instantiated again for every replay.
// Half of the kernels are captured in the range "forward", and half in "backward".

#include "example.cuh"

int main() {
  constexpr int kKernelsPerRange = 5;
  constexpr unsigned long long kNanoseconds = 20'000;
  Example example;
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

  for (int replay = 0; replay < 50; ++replay) {
    cudaGraphExec_t executable;
    check(cudaGraphInstantiateWithFlags(&executable, graph, 0));
    check(cudaGraphLaunch(executable, stream));
    check(cudaStreamSynchronize(stream));
    check(cudaGraphExecDestroy(executable));
    example.count_kernels(2 * kKernelsPerRange, kNanoseconds);
  }
  example.finish();
}
