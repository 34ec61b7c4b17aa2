#pragma once

// A recording's metrics and events, as nvprof's profiles would hold them.

#include <optional>

#include "model/metric_tables.h"
#include "model/metric_values.h"

namespace kernlane {

struct LegacyForm {
  std::optional<uint32_t> id;  // If the name is one of nvprof's.
  ValueKind kind;
  bool is_event;

  MetricValue value_of(const metric::OfKernel& row) const;
};

LegacyForm legacy_form(const metric::Name& name);

}  // namespace kernlane
