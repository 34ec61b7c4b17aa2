// 10,000 kernels that are shorter than their launches, so the GPU is mostly idle. Mended, a graph
// launches 100 at a time.
// Usage: launch_bound [mended | LAUNCHES [kill]]. With "kill" it ends by SIGKILL.

#include <csignal>

#include "example.cuh"

constexpr int kLaunches = 10'000;
constexpr int kKernelsPerGraph = 100;

void launch_by_graph(Example& example) {
  cudaStream_t stream;
  cudaGraph_t graph;
  cudaGraphExec_t executable;
  check(cudaStreamCreate(&stream));
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  for (int kernel = 0; kernel < kKernelsPerGraph; ++kernel) spin<<<1, 32, 0, stream>>>(0);
  check(cudaStreamEndCapture(stream, &graph));
  check(cudaGraphInstantiateWithFlags(&executable, graph, 0));
  example.start();
  for (int launched = 0; launched < kLaunches; launched += kKernelsPerGraph) {
    check(cudaGraphLaunch(executable, stream));
    example.count_kernels(kKernelsPerGraph, 0);
  }
}

int main(int argc, char** argv) {
  Example example(argc, argv);
  if (example.is_mended()) {
    launch_by_graph(example);
  } else {
    const int launches = argc > 1 ? std::atoi(argv[1]) : kLaunches;
    example.start();
    for (int launch = 0; launch < launches; ++launch) example.launch(0);
  }
  example.finish();
  if (argc > 2) std::raise(SIGKILL);
}
