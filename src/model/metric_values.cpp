#include "model/metric_values.h"

#include <cmath>

#include "model/names.h"

namespace kernlane {

MetricInfo describe_metric(uint32_t id) {
  const std::optional<LegacyMetric> metric = find_metric(id);
  return {metric_name(id), metric ? metric->kind : ValueKind::kUint64, metric.has_value()};
}

MetricInfo describe_event(uint32_t id) {
  std::string name = event_name(id);
  // Only the stand-in for a name has a space.
  const bool is_known = name.find(' ') == std::string::npos;
  return {std::move(name), ValueKind::kUint64, is_known};
}

MetricValue decode_metric(ValueKind kind, std::string_view blob, uint32_t flags) {
  constexpr uint32_t kOverflowed = 1;
  constexpr uint32_t kInvalid = 2;
  const Value value = decode_value(kind, blob);
  if ((flags & kOverflowed) != 0) return {value, ValueState::kOverflowed};
  const bool is_missing =
      (flags & kInvalid) != 0 || blob.size() < sizeof(uint64_t) || !std::isfinite(as_real(value));
  return {value, is_missing ? ValueState::kMissing : ValueState::kValid};
}

MetricValue decode_event(uint64_t value) {
  if (value == UINT64_MAX) return {value, ValueState::kOverflowed};
  return {value, value == UINT64_MAX - 1 ? ValueState::kMissing : ValueState::kValid};
}

double as_real(const Value& value) {
  return std::visit([](auto number) { return static_cast<double>(number); }, value);
}

std::string_view unit_of(ValueKind kind) {
  switch (kind) {
    case ValueKind::kPercent:
      return "%";
    case ValueKind::kThroughput:
      return "bytes/s";
    case ValueKind::kUtilizationLevel:
      return "level";
    default:
      return "";
  }
}

std::string_view level_name(uint64_t level) {
  if (level == 0) return "Idle";
  if (level <= 3) return "Low";
  if (level <= 6) return "Mid";
  return level <= 9 ? "High" : "Max";
}

ValueKind recorded_kind(uint32_t kind) {
  constexpr uint32_t kLevel = 4;
  if (kind == kLevel) return ValueKind::kUtilizationLevel;
  return kind < kLevel ? static_cast<ValueKind>(kind) : ValueKind::kDouble;
}

}  // namespace kernlane
