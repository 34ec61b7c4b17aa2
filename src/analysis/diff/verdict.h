#pragma once

// A comparison in words and tables.

#include <optional>
#include <string>

#include "analysis/diff/comparison.h"

namespace kernlane {

// One sentence on why the gate holds or fails.
std::string describe_gate(const Comparison& comparison, double limit_percent);

// The result, what was compared, and how far to trust it.
ResultTable verdict_table(const Comparison& comparison, std::optional<double> limit_percent);

// That, and then the changes. The tables point into the comparison.
Document diff_document(const Comparison& comparison, std::optional<double> limit_percent,
                       std::optional<size_t> top);

}  // namespace kernlane
