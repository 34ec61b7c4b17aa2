#include "analysis/accumulator.h"
#include "analysis/reports.h"

namespace kernlane {
namespace {

class ApiTimes final : public Accumulator {
 public:
  explicit ApiTimes(const Scope& scope) : Accumulator(scope, Tally::Of::kThreads) {}

  void add(const RangeShares& /*shares*/) override {
    const ApiCalls& calls = scope_.trace.api_calls;
    scope_.api_calls().for_each([&](ApiCallId call) {
      tally_.add({calls.name[call]}, tally_.place_of(calls.thread[call]),
                 calls.end[call] - calls.start[call]);
    });
  }

  ResultTable finish() override {
    return plain_table(scope_, tally_, "api", "API calls", "The trace has no CUDA API calls.");
  }
};

}  // namespace

std::unique_ptr<Accumulator> accumulate_api(const Scope& scope) {
  return std::make_unique<ApiTimes>(scope);
}

ResultTable api_report(const Scope& scope) { return ApiTimes(scope).of_all(); }

}  // namespace kernlane
