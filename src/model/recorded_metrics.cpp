#include "model/recorded_metrics.h"

#include <cmath>

#include "model/names.h"

namespace kernlane {

MetricValue LegacyForm::value_of(const metric::OfKernel& row) const {
  if (row.collected != 1 || !std::isfinite(row.value)) return {0.0, ValueState::kMissing};
  if (kind == ValueKind::kDouble || kind == ValueKind::kPercent) return {row.value};
  const double whole = std::round(row.value);
  if (whole < 0) return {0.0, ValueState::kMissing};
  if (whole >= 0x1p64) return {0.0, ValueState::kOverflowed};
  return {static_cast<uint64_t>(whole)};
}

LegacyForm legacy_form(const metric::Name& name) {
  if (name.isEvent != 0) return {find_event_id(name.name), ValueKind::kUint64, true};
  const std::optional<uint32_t> id = find_metric_id(name.name);
  return {id, id ? describe_metric(*id).kind : recorded_kind(name.kind), false};
}

}  // namespace kernlane
