#pragma once

// One view of what is known about single instructions, whether nvprof's source-level tables or
// those of instruction_tables.h hold it.

#include <functional>
#include <optional>

#include "base/key_map.h"
#include "model/trace.h"

namespace kernlane {

struct Launch {
  SourceId source;
  uint32_t correlation = 0;  // 0 if it is not known, as under continuous sampling.
  uint32_t device = kNoNumber;
};

// Its names are those of Instructions::names().
struct Instruction {
  StringId function;  // Mangled.
  uint64_t offset = 0;
  StringId file;  // None without line information.
  uint32_t line = 0;
  uint32_t function_index = 0;
  uint64_t cubin_crc = 0;
  std::string_view cubin;  // nvprof has this in place of the CRC, if MODULE was loaded too.
};

struct StallSamples {
  StringId reason;
  int64_t samples = 0;
  int64_t not_issued = 0;
};

// What the sampler says that it took. The first counts the other two as well.
struct SamplerTotals {
  int64_t total = 0;
  int64_t dropped = 0;
  int64_t non_user = 0;
  int64_t period = 0;  // In cycles, or 0.
};

enum class Counted : uint8_t {
  kExecuted,
  kThreads,
  kActiveThreads,
  kBranches,
  kUniformBranches,
  kDivergentBranches,
  kGlobalAccesses,
  kGlobalTransactions,
  kGlobalIdeal,
  kSharedAccesses,
  kSharedTransactions,
  kSharedIdeal,
  kOther  // A SASS metric that is none of these.
};

class Instructions {
 public:
  static Needs needs_of_samples();
  static Needs needs_of_counts_too();
  explicit Instructions(const Trace& trace);

  template <class... Value>
  using Visit = std::function<void(const Launch&, const Value&...)>;
  void for_each_sample(const Visit<Instruction, StallSamples>& visit);
  void for_each_count(const Visit<Instruction, Counted, int64_t>& visit);
  void for_each_total(const Visit<SamplerTotals>& visit) const;

  const StringPool& names() const { return names_; }

 private:
  struct Line {
    StringId file;
    uint32_t number = 0;
  };
  template <size_t Parts, class Value>
  using Map = tsl::robin_map<Key<Parts>, Value, KeyHash>;

  void read_functions();
  void read_lines();
  StringId name(SourceId source, field::String string);
  Line line_of(SourceId source, field::String file, uint32_t number);
  template <class Row>
  Instruction in_function(SourceId source, const Row& row);
  template <class Row>
  Instruction in_cubin(SourceId source, const Row& row);

  const Trace& trace_;
  StringPool names_;
  Map<3, std::string_view> strings_;
  KeyMap<Key<3>, StringId> name_ids_;
  Map<2, Instruction> functions_;
  Map<2, Line> locators_;
  Map<3, Line> function_lines_;
  Map<4, Line> cubin_lines_;
};

}  // namespace kernlane
