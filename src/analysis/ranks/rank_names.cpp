#include "analysis/ranks/rank_names.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/parse.h"
#include "base/units.h"

namespace kernlane {
namespace {

int64_t stated_world_size(const Trace& trace) {
  int64_t largest = 0;
  for (const Source& source : trace.sources) {
    if (const auto size = source.properties.find("world_size"); size != source.properties.end())
      largest = std::max<int64_t>(largest, parse_whole<uint32_t>(size->second).value_or(0));
  }
  return largest;
}

}  // namespace

void add_rank_fields(const Scope& scope, ResultTable& table) {
  const auto& ranks = scope.trace.processes.rank;
  const std::set<uint32_t> distinct(ranks.begin(), ranks.end());
  const bool has_ranks = distinct.size() > distinct.count(kNoNumber);
  Field process = process_field(scope);
  Field origin = origin_field(scope);
  if (distinct.size() == ranks.size() && !distinct.contains(kNoNumber)) {
    process.priority = Priority::kDataOnly;
    origin.priority = std::max(origin.priority, Priority::kLowest);
  }
  table.add_fields(
      {process,
       origin,
       {"rank", "Rank", Unit::kId, has_ranks ? Priority::kEssential : Priority::kDataOnly},
       {"device", "GPU", Unit::kId}});
}

void add_rank_cells(const Scope& scope, ResultTable& table, ProcessId process, DeviceId device) {
  table.add_cells({scope.pid(process), scope.origin(process), rank_cell(scope.trace, process),
                   scope.ordinal(device)});
}

Cell rank_cell(const Trace& trace, ProcessId process) {
  const uint32_t rank = trace.processes.rank[process];
  return rank == kNoNumber ? Cell{} : Cell{int64_t{rank}};
}

std::string name_rank(const Scope& scope, DeviceId device) {
  const Trace& trace = scope.trace;
  const ProcessId process = trace.devices.process[device];
  if (const uint32_t rank = trace.processes.rank[process]; rank != kNoNumber)
    return fmt::format("rank {}", rank);
  std::string gpu = fmt::format("GPU {}", trace.devices.ordinal[device]);
  if (scope.has_several_origins())
    return fmt::format("{} of {}", gpu, trace.sources[trace.processes.source[process].value].name);
  if (trace.processes.size() > 1 && trace.processes.pid[process] != kNoNumber)
    return fmt::format("{} of process {}", gpu, trace.processes.pid[process]);
  return gpu;
}

std::string list_some(const std::vector<std::string>& names) {
  constexpr size_t kMostNamed = 12;
  if (names.size() < 2) return names.empty() ? "" : names.front();
  const size_t first = std::min(names.size() - 1, kMostNamed);
  return fmt::format(
      "{} and {}", fmt::join(std::span(names).first(first), ", "),
      first + 1 == names.size() ? names.back() : fmt::format("{} more", names.size() - first));
}

std::string describe_missing_ranks(const Trace& trace) {
  std::set<int64_t> present(trace.processes.rank.begin(), trace.processes.rank.end());
  present.erase(kNoNumber);
  if (present.size() < 2) return "";
  const int64_t size = std::max(stated_world_size(trace), *present.rbegin() + 1);
  const int64_t missing = size - std::ssize(present);
  if (missing == 0) return "";

  present.insert(size);
  std::vector<std::string> gaps;
  for (int64_t next = 0; const int64_t rank : present) {
    if (rank == next + 1) gaps.push_back(std::to_string(next));
    if (rank > next + 1) gaps.push_back(fmt::format("{}-{}", next, rank - 1));
    next = rank + 1;
  }
  return fmt::format("No trace of {} {}: {} of {} are here.", missing == 1 ? "rank" : "ranks",
                     list_some(gaps), format_count(size - missing), count_of(size, "rank"));
}

}  // namespace kernlane
