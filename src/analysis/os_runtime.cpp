#include "analysis/accumulator.h"
#include "analysis/reports.h"

namespace kernlane {
namespace {

class OsCallTimes final : public Accumulator {
 public:
  explicit OsCallTimes(const Scope& scope) : Accumulator(scope, Tally::Of::kThreads) {}

  void add(const RangeShares& shares) override {
    const Ranges& ranges = scope_.trace.ranges;
    scope_.ranges().for_each([&](RangeId range) {
      if (ranges.kind[range] != RangeKind::kOsCall || !shares.is_counted(range)) return;
      tally_.add({ranges.name[range]}, tally_.place_of(ranges.thread[range]),
                 ranges.end[range] - ranges.start[range]);
    });
  }

  ResultTable finish() override {
    return plain_table(scope_, tally_, "os-runtime", "OS runtime calls",
                       "The trace has no OS runtime calls. They come from `nsys profile -t osrt`.");
  }
};

}  // namespace

std::unique_ptr<Accumulator> accumulate_os_runtime(const Scope& scope) {
  return std::make_unique<OsCallTimes>(scope);
}

ResultTable os_runtime_report(const Scope& scope) { return OsCallTimes(scope).of_all(); }

}  // namespace kernlane
