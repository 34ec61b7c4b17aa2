#pragma once

// The values of hardware counters in one form, whichever tables or tracks the trace has them in.

#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "analysis/scope.h"
#include "model/metric_values.h"

namespace kernlane {

using QuantityId = Id<struct QuantityTag>;
using OccasionId = Id<struct OccasionTag>;

// A metric or an event. Those that are alike in several files are one.
struct Quantity {
  std::string name;
  std::string unit;
  ValueKind kind = ValueKind::kDouble;
  bool is_event = false;
  bool is_raw = false;  // Its kind is unknown, so its values are only bits.
  auto operator<=>(const Quantity&) const = default;
};

// What values were measured on: a launch, a run of a range, or a whole GPU that was sampled.
struct Occasion {
  enum class Kind : uint8_t { kDevice, kRange, kKernel };
  Kind kind = Kind::kKernel;
  std::string_view name;  // As the user wants it. Empty for most GPUs.
  ProcessId process;
  uint32_t ordinal = kNoNumber;  // Of its GPU.
  uint32_t correlation = 0;
  GpuOpId op;     // None unless it is a kernel that the timeline has.
  TimeSpan time;  // When it ran or, without `op`, was launched. Empty if that is not known.

  Nanos duration() const { return op.valid() || kind == Kind::kRange ? time.duration() : 0; }
};
std::string_view name_of(Occasion::Kind kind);

struct Measurement {
  OccasionId occasion;
  QuantityId quantity;
  MetricValue value;
  uint32_t instance = kNoNumber;  // The SM or other unit, unless the value is of all.
  std::optional<Nanos> sampled_at = std::nullopt;
};

class Measurements {
 public:
  static Needs needs();

  // --name chooses a value by the name of its occasion or, with kAnyName, of its quantity too.
  enum class Choice : uint8_t { kAnyName, kKernelsByName };
  using Visit = std::function<void(const Measurement&)>;

  Measurements() = default;
  Measurements(const Measurements&) = delete;
  Measurements& operator=(const Measurements&) = delete;
  ~Measurements() = default;

  // Visits the chosen values. There can be millions, so it keeps only what they refer to.
  void read(const Scope& scope, Choice choice, const Visit& visit);

  const Occasion& operator[](OccasionId id) const { return occasions_[id.value]; }
  const Quantity& operator[](QuantityId id) const { return quantities_[id.value]; }

 private:
  class Reader;

  std::vector<Occasion> occasions_;
  std::deque<Quantity> quantities_;  // Their names stay in place.
  StringPool names_;
};

// A whole number keeps every digit.
Cell number_cell(long double value, ValueKind kind);
long double exact_value(const Value& value);
inline Cell optional_number(uint32_t number) {
  return number == kNoNumber ? Cell{} : Cell{int64_t{number}};
}

}  // namespace kernlane
