#pragma once

// The documents of several tables.

#include <span>
#include <string>
#include <vector>

#include "analysis/scope.h"
#include "model/input_info.h"

namespace kernlane {

Needs summary_needs();
// The run, its losses, and each table that has data.
Document summarize(const Scope& scope, std::span<const InputInfo> files);

Needs info_needs();
// What the files hold: formats, processes, devices, row counts and losses.
Document describe_inputs(const Scope& scope, std::span<const InputInfo> files);

// A sentence for each source that seems to repeat an earlier one, as a profile and its conversion
// do.
std::vector<std::string> find_repeated_sources(const Trace& trace);

}  // namespace kernlane
