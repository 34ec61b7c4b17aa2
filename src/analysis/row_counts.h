#pragma once

// What a trace loaded with Needs::row_counts tells without its rows.

#include <initializer_list>

#include "model/trace.h"

namespace kernlane {

int64_t count_rows(const Trace& trace, std::initializer_list<const TableSchema*> tables);

// Whether the profiler ran kernels one at a time, and perhaps repeatedly, to count in them.
bool has_measured_kernels(const Trace& trace);

}  // namespace kernlane
