#pragma once

#include <memory>
#include <string>

#include "analysis/tally.h"
#include "model/packed/carried_ranges.h"

namespace kernlane {

// A report that can take a trace's events a slice at a time, and so needs no room for all of them.
class Accumulator {
 public:
  struct Words {
    std::string key;
    std::string title;
    std::string empty_reason;
  };

  Accumulator(const Scope& scope, Tally::Of places) : scope_(scope), tally_(scope, places) {}
  Accumulator(const Accumulator&) = delete;
  Accumulator& operator=(const Accumulator&) = delete;
  virtual ~Accumulator() = default;

  // Takes the rows that its scope has now.
  virtual void add(const RangeShares& shares) = 0;
  virtual ResultTable finish() = 0;

  // Between slices.
  void compact() { tally_.compact(); }

  // For a trace that is held whole.
  ResultTable of_all() {
    add({});
    return finish();
  }

 protected:
  const Scope& scope_;
  Tally tally_;
};

std::unique_ptr<Accumulator> accumulate_gpu(const Scope& scope);
std::unique_ptr<Accumulator> accumulate_transfers(const Scope& scope);
std::unique_ptr<Accumulator> accumulate_api(const Scope& scope);
// Without Arm NN's ranges, which have sections of their own.
std::unique_ptr<Accumulator> accumulate_ranges(const Scope& scope);
std::unique_ptr<Accumulator> accumulate_openacc(const Scope& scope);
std::unique_ptr<Accumulator> accumulate_openmp(const Scope& scope);
std::unique_ptr<Accumulator> accumulate_operators(const Scope& scope);
std::unique_ptr<Accumulator> accumulate_os_runtime(const Scope& scope);

}  // namespace kernlane
