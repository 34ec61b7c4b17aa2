#pragma once

// How the tables of a job's ranks name them and order them.

#include <string>
#include <tuple>
#include <vector>

#include "analysis/scope.h"

namespace kernlane {

// The columns `process`, `origin`, `rank` and `device`.
void add_rank_fields(const Scope& scope, ResultTable& table);
void add_rank_cells(const Scope& scope, ResultTable& table, ProcessId process, DeviceId device);
Cell rank_cell(const Trace& trace, ProcessId process);

// By rank where the trace gives one, and otherwise as the files came.
inline auto rank_order(const Trace& trace, ProcessId process, DeviceId device) {
  return std::tuple(trace.processes.rank[process], process,
                    device.valid() ? trace.devices.ordinal[device] : 0);
}

// "rank 3", or else what tells this GPU from the others: its file, its process or its number.
std::string name_rank(const Scope& scope, DeviceId device);

// "a, b and c", or the first few and how many more.
std::string list_some(const std::vector<std::string>& names);

// A sentence on the ranks that the job had and the trace lacks. Empty if there are none, or if the
// trace is that of a single rank.
std::string describe_missing_ranks(const Trace& trace);

}  // namespace kernlane
