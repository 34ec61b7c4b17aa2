#pragma once

#include "counters/name_filter.h"
#include "counters/selection.h"
#include "result/table.h"

namespace kernlane::counters {

// What a selection stands for on `request.chip`, and how many passes it needs.
ResultTable passes_table(const CuptiLibrary& cupti, const SelectionRequest& request);

// All of nvprof's names, with their formulas.
ResultTable translations_table(const NameFilter& filter);

}  // namespace kernlane::counters
