#pragma once

// Decodes the metric and event records of nvprof's profiles, which hold only an id and eight bytes.

#include <cstdint>
#include <string>
#include <string_view>

#include "model/blobs.h"

namespace kernlane {

struct MetricInfo {
  std::string name;
  // An id that is not listed has its number for a name, and its bytes read as a kUint64.
  ValueKind kind = ValueKind::kUint64;
  bool is_known = false;
};
MetricInfo describe_metric(uint32_t id);
MetricInfo describe_event(uint32_t id);

enum class ValueState : uint8_t { kValid, kOverflowed, kMissing };

struct MetricValue {
  Value value;  // It means nothing unless the state is kValid.
  ValueState state = ValueState::kValid;
};
// From the `value` and `flags` of any of the four tables of metrics.
MetricValue decode_metric(ValueKind kind, std::string_view blob, uint32_t flags);
// From the `value` of any of the four tables of events.
MetricValue decode_event(uint64_t value);

double as_real(const Value& value);

// "%", "bytes/s" or "level". Empty for a plain number.
std::string_view unit_of(ValueKind kind);
// "Idle", "Low", "Mid", "High" or "Max", for a utilisation level from 0 to 10.
std::string_view level_name(uint64_t level);

// The kind that a row of the MetricName table states.
ValueKind recorded_kind(uint32_t kind);

}  // namespace kernlane
