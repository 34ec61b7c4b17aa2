#pragma once

#include <string>

#include "analysis/scope.h"

namespace kernlane {

ResultTable metrics_report(const Scope& scope);
ResultTable events_report(const Scope& scope);
ResultTable metric_trace_report(const Scope& scope);
ResultTable kernels_report(const Scope& scope);

// A sentence on which reports show the trace's hardware counters. Empty if it has none. It needs
// Needs::row_counts, and the details of metric::Name.
std::string point_to_counters(const Trace& trace);

}  // namespace kernlane
