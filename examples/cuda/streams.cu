// 25 rounds of a kernel on each of four streams. One more on the default stream in each round makes
// all four wait for it and for each other. Mended, it goes on one of the four.

#include <nvtx3/nvToolsExtCudaRt.h>

#include <string>

#include "example.cuh"

int main(int argc, char** argv) {
  Example example(argc, argv);
  cudaStream_t streams[4];
  for (int index = 0; index < 4; ++index) {
    check(cudaStreamCreate(&streams[index]));
    nvtxNameCudaStreamA(streams[index], ("worker " + std::to_string(index)).c_str());
  }
  example.start();
  for (int round = 0; round < 25; ++round) {
    for (int index = 0; index < 4; ++index)
      example.launch(index == round % 4 ? 800'000 : 100'000, streams[index]);
    example.launch(50'000, example.is_mended() ? streams[round % 4] : nullptr);
  }
  example.finish();
}
