#pragma once

#include <optional>

#include "model/record_stream.h"
#include "nvprof/flags.h"
#include "nvprof/page.h"

namespace kernlane::cli {

// The critical path in the layout of nvprof's --dependency-analysis. With a pid, of that process.
void print_dependency_analysis(const RecordSupply& supply, const nvprof::Flags& flags,
                               std::optional<uint32_t> pid, nvprof::Page& page);

}  // namespace kernlane::cli
