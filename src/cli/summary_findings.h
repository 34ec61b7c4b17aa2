#pragma once

#include "analysis/filter.h"
#include "model/record_stream.h"
#include "result/table.h"

namespace kernlane::cli {

// The table that ends a summary. It loads the trace again, with all that a diagnosis needs, so a
// trace of many events gets only a pointer to `diagnose`.
ResultTable summary_findings(const RecordSupply& supply, const Question& question, int64_t events);

}  // namespace kernlane::cli
