#include <algorithm>

#include "analysis/ranks/rank_names.h"
#include "analysis/ranks/rank_tables.h"
#include "analysis/ranks/standings.h"

namespace kernlane {
namespace {

// A rank whose trace holds no GPU work has a row too, with no device.
std::vector<std::pair<ProcessId, DeviceId>> list_rows(const Scope& scope,
                                                      std::span<const Breakdown> breakdowns) {
  const Trace& trace = scope.trace;
  std::vector<std::pair<ProcessId, DeviceId>> rows;
  std::vector<bool> has_row(trace.processes.size());
  for (const Breakdown& work : breakdowns)
    has_row[rows.emplace_back(trace.devices.process[work.device], work.device).first.value] = true;
  for (const ProcessId process : trace.processes.ids()) {
    if (!has_row[process.value] && trace.processes.rank[process] != kNoNumber &&
        !scope.is_filtered())
      rows.emplace_back(process, DeviceId{});
  }
  std::ranges::sort(rows, {},
                    [&](const auto& row) { return rank_order(trace, row.first, row.second); });
  return rows;
}

// By lane, how many others that communicate are put on its clock.
std::vector<size_t> count_followers(const Traffic& traffic, std::span<const LaneClock> clocks) {
  std::vector<size_t> followers(clocks.size());
  for (size_t lane = 0; lane < clocks.size(); ++lane) {
    if (clocks[lane].reference != lane && !traffic.lanes[lane].exchanges.empty())
      ++followers[clocks[lane].reference];
  }
  return followers;
}

void add_standing(ResultTable& table, const Standing& standing) {
  const auto if_matched = [&](int64_t value) { return standing.matched != 0 ? value : Cell{}; };
  table.add_cells({standing.work.span, standing.work.compute, standing.work.idle(),
                   standing.collectives, standing.matched, if_matched(standing.waiting),
                   if_matched(standing.transfer), if_matched(standing.lateness),
                   if_matched(standing.came_last),
                   text_cell(standing.is_straggler ? "straggler" : "")});
}

}  // namespace

ResultTable ranks_table(const Scope& scope, std::span<const Breakdown> breakdowns,
                        const Traffic& traffic) {
  const Meetings meetings(traffic);
  const std::vector<Standing> standings = find_standings(meetings, breakdowns);
  const std::vector<size_t> followers = count_followers(traffic, meetings.clocks);

  ResultTable table;
  table.key = "ranks";
  table.title = "Ranks";
  table.empty_reason = "The trace has no kernels, copies or sets.";
  add_rank_fields(scope, table);
  table.add_fields({{"span_ns", "Span", Unit::kNanos, Priority::kLowest},
                    {"compute_ns", "Compute", Unit::kNanos, Priority::kMedium},
                    {"idle_ns", "Idle", Unit::kNanos, Priority::kLow},
                    {"collectives", "Collectives", Unit::kCount, Priority::kLow},
                    {"matched", "Matched", Unit::kCount, Priority::kLowest},
                    {"waiting_ns", "Waiting", Unit::kNanos, Priority::kVital},
                    {"transfer_ns", "Transfer", Unit::kNanos, Priority::kVital},
                    {"late_ns", "Late by", Unit::kNanos, Priority::kVital},
                    {"came_last", "Last", Unit::kCount, Priority::kHigh},
                    {"verdict", "Verdict", Unit::kText, Priority::kHigh},
                    {"clock_offset_ns", "Offset", Unit::kNanos, Priority::kVital},
                    {"clock_error_ns", "Error", Unit::kNanos, Priority::kVital},
                    {"clock_origin", "Clock of", Unit::kText, Priority::kDataOnly}});
  for (const auto& [process, device] : list_rows(scope, breakdowns)) {
    add_rank_cells(scope, table, process, device);
    add_standing(table, device.valid() ? standings[device.value] : Standing{});
    const LaneClock clock = device.valid() ? meetings.clocks[device.value] : LaneClock{};
    if (device.valid() && followers[clock.reference] != 0) {
      table.add_cells({clock.offset, clock.error,
                       scope.origin(scope.trace.devices.process[DeviceId::at(clock.reference)])});
    } else {
      table.add_cells({Cell{}, Cell{}, Cell{}});
    }
  }
  table.notes = meetings.caveats(scope, traffic);
  if (meetings.all.empty() && table.row_count() != 0)
    table.notes.emplace_back("There are no communication kernels to compare ranks by.");
  if (std::string verdict = describe_stragglers(scope, standings); !verdict.empty())
    table.notes.push_back(std::move(verdict));
  return table;
}

}  // namespace kernlane
