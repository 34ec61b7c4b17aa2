// Prints the nanoseconds that two bare clock reads take, and that an NVTX push and pop take. The
// two alternate in rounds, and every round counts, so waits for the launcher are included.

#include <nvtx3/nvToolsExt.h>

#include <chrono>
#include <cstdio>
#include <ctime>

namespace {

constexpr int kRounds = 50;
constexpr int kRepeats = 100'000;

template <class Body>
double nanoseconds_each(const Body& body) {
  const auto start = std::chrono::steady_clock::now();
  for (int repeat = 0; repeat < kRepeats; ++repeat) body();
  return std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start)
             .count() /
         kRepeats;
}

}  // namespace

int main() {
  double clocks = 0;
  double ranges = 0;
  for (int round = 0; round < kRounds; ++round) {
    clocks += nanoseconds_each([] {
      timespec time{};
      clock_gettime(CLOCK_REALTIME, &time);
      clock_gettime(CLOCK_REALTIME, &time);
    });
    ranges += nanoseconds_each([] {
      nvtxRangePushA("aten::convolution_backward");
      nvtxRangePop();
    });
  }
  std::printf("%.1f %.1f %d\n", clocks / kRounds, ranges / kRounds, kRounds * kRepeats);
}
