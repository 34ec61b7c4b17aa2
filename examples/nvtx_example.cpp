// A small pipeline on the CPU, marked with NVTX. It needs no GPU:
//
//     kernlane record -- nvtx-example
//
// Two workers take 10 batches each through "generate", "sort" and "checksum". Sorting dominates.

#include <nvtx3/nvToolsExt.h>

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <future>
#include <numeric>
#include <random>
#include <vector>

namespace {

class Range {
 public:
  explicit Range(const char* name) { nvtxRangePushA(name); }
  Range(const Range&) = delete;
  Range& operator=(const Range&) = delete;
  ~Range() { nvtxRangePop(); }
};

uint64_t work(unsigned seed) {
  std::mt19937 random(seed);
  std::vector<uint64_t> values(100'000);
  uint64_t checksum = 0;
  for (int batch = 0; batch < 10; ++batch) {
    {
      const Range range("generate");
      std::ranges::generate(values, std::ref(random));
    }
    {
      const Range range("sort");
      std::ranges::sort(values);
    }
    const Range range("checksum");
    checksum = std::accumulate(values.begin(), values.end(), checksum,
                               [](uint64_t sum, uint64_t value) { return (sum * 31) + value; });
  }
  return checksum;
}

}  // namespace

int main() {
  auto other = std::async(std::launch::async, work, 1);
  const uint64_t checksum = work(2) ^ other.get();
  std::printf("checksum %016llx\n", static_cast<unsigned long long>(checksum));
}
