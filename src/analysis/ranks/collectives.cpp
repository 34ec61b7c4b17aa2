#include <algorithm>
#include <map>
#include <optional>

#include "analysis/percent.h"
#include "analysis/ranks/rank_names.h"
#include "analysis/ranks/rank_tables.h"

namespace kernlane {
namespace {

// Collectives that did the same among equally many GPUs.
struct Series {
  const Errand* errand;
  int64_t ranks;
  Nanos start;
  int64_t calls = 0;
  Nanos waiting = 0;
  Nanos transfer = 0;
  std::map<DeviceId, std::pair<Nanos, int64_t>> last;  // Lateness, and how often.

  Nanos total() const { return saturating_add(waiting, transfer); }

  void add(const Meeting& meeting) {
    Nanos waited = 0;
    for (const Arrival& arrival : meeting) waited = saturating_add(waited, arrival.waiting);
    const Arrival& latest = meeting.back();
    ++calls;
    waiting = saturating_add(waiting, waited / ranks);
    // The last to arrive waits for nobody.
    transfer = saturating_add(transfer, latest.time.duration());
    if (latest.lateness == 0) return;
    auto& [lateness, count] = last[latest.device];
    lateness = saturating_add(lateness, latest.lateness);
    ++count;
  }
};

// A rank can lack the range that tells the size.
const Errand& fullest_errand(const Meeting& meeting) {
  return *std::ranges::max_element(meeting, {}, [](const Arrival& arrival) {
            const Errand& errand = *arrival.errand;
            return std::tie(errand.bytes, errand.group_size, errand.operation, errand.group);
          })->errand;
}

std::vector<Series> gather_series(const Meetings& meetings, bool is_each_apart) {
  std::vector<Series> all;
  std::map<std::pair<Errand, size_t>, size_t> places;
  for (const Meeting& meeting : meetings.all) {
    const Errand& errand = fullest_errand(meeting);
    const size_t place =
        is_each_apart ? all.size()
                      : places.try_emplace({errand, meeting.size()}, all.size()).first->second;
    if (place == all.size())
      all.push_back({&errand, std::ssize(meeting), meeting.front().time.start});
    all[place].add(meeting);
  }
  std::ranges::stable_sort(all, {}, [&](const Series& series) {
    return is_each_apart ? series.start : -series.total();
  });
  return all;
}

// What each link carries for a byte of the message, as NCCL's own tests reckon it.
std::optional<double> bus_factor(const Errand& errand) {
  const std::string& operation = errand.operation;
  if (operation == "broadcast" || operation == "reduce" || operation == "send_recv") return 1;
  if (errand.group_size < 2 || operation.empty()) return std::nullopt;
  const double others = 1 - (1 / static_cast<double>(errand.group_size));
  return operation == "all_reduce" ? 2 * others : others;
}

void add_bandwidth(ResultTable& table, const Series& series) {
  if (series.errand->bytes == 0 || series.transfer == 0) return table.add_cells({Cell{}, Cell{}});
  const double rate = static_cast<double>(series.errand->bytes) *
                      static_cast<double>(series.calls) * 1e9 /
                      static_cast<double>(series.transfer);
  const std::optional<double> factor = bus_factor(*series.errand);
  table.add_cells({rate, factor ? Cell{rate * *factor} : Cell{}});
}

void add_latest(const Scope& scope, ResultTable& table, const Series& series) {
  const auto latest =
      std::ranges::max_element(series.last, {}, [](const auto& entry) { return entry.second; });
  if (latest == series.last.end()) return table.add_cells({Cell{}, Cell{}, Cell{}, Cell{}});
  const auto [lateness, count] = latest->second;
  table.add_cells({table.keep(name_rank(scope, latest->first)),
                   rank_cell(scope.trace, scope.trace.devices.process[latest->first]), count,
                   lateness});
}

void add_fields(ResultTable& table, bool is_each_apart) {
  const auto if_apart = [&](Priority apart, Priority together) {
    return is_each_apart ? apart : together;
  };
  using enum Priority;
  table.add_fields({{"start_ns", "Start", Unit::kInstant, if_apart(kEssential, kDataOnly)},
                    {"operation", "Operation"},
                    {"group", "Group", Unit::kText, kLow},
                    {"group_size", "Group size", Unit::kCount, kDataOnly},
                    {"ranks", "Ranks", Unit::kCount, kHigh},
                    {"bytes", "Size", Unit::kBytes, kVital},
                    {"calls", "Calls", Unit::kCount, if_apart(kDataOnly, kEssential)},
                    {"total_ns", "Total", Unit::kNanos},
                    {"waiting_ns", "Waiting", Unit::kNanos, kVital},
                    {"waiting_percent", "Share waiting", Unit::kPercent, kLowest},
                    {"transfer_ns", "Transfer", Unit::kNanos, kHigh},
                    {"bytes_per_second", "Bandwidth", Unit::kBandwidth, kVital},
                    {"bus_bytes_per_second", "On the bus", Unit::kBandwidth, kMedium},
                    {"latest", "Latest", Unit::kText, kVital},
                    {"latest_rank", "", Unit::kId, kDataOnly},
                    {"came_last", "Times", Unit::kCount, if_apart(kDataOnly, kMedium)},
                    {"late_ns", "Late by", Unit::kNanos, kLow}});
}

}  // namespace

ResultTable collectives_table(const Scope& scope, const Traffic& traffic) {
  const Meetings meetings(traffic);
  const bool is_each_apart = scope.question.by.instance;
  ResultTable table;
  table.key = "collectives";
  table.title = "Collectives";
  table.empty_reason = "The trace has no communication kernels, such as NCCL's.";
  add_fields(table, is_each_apart);
  bool has_lower_bounds = false;
  for (const Series& series : gather_series(meetings, is_each_apart)) {
    const Errand& errand = *series.errand;
    table.add_cells({scope.instant(series.start),
                     table.keep(errand.operation.empty() ? "unknown" : errand.operation),
                     table.keep(errand.group), unless_zero(errand.group_size), series.ranks,
                     unless_zero(errand.bytes), series.calls, series.total()});
    if (series.ranks > 1) {
      table.add_cells(
          {series.waiting, percent_of(series.waiting, series.total()), series.transfer});
    } else {
      table.add_cells({Cell{}, Cell{}, Cell{}});
      has_lower_bounds = has_lower_bounds || errand.bytes != 0;
    }
    add_bandwidth(table, series);
    add_latest(scope, table, series);
  }
  table.notes = meetings.caveats(scope, traffic);
  if (has_lower_bounds) table.notes.back() += " Their bandwidth is a lower bound.";
  return table;
}

}  // namespace kernlane
