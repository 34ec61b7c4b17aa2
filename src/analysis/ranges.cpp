// The reports on named stretches of host time: NVTX ranges, OpenACC and OpenMP.

#include <algorithm>
#include <tuple>

#include "analysis/launched_work.h"
#include "analysis/nesting.h"
#include "analysis/reports.h"
#include "analysis/tally.h"

namespace kernlane {
namespace {

// The first of the kinds decides the columns.
ResultTable range_table(const Scope& scope, std::initializer_list<RangeKind> kinds, std::string key,
                        std::string title, std::string empty_reason) {
  const Ranges& ranges = scope.trace.ranges;
  const bool has_domains = *kinds.begin() == RangeKind::kRange;
  const bool is_exclusive = *kinds.begin() == RangeKind::kOpenAcc;
  const auto nesting =
      is_exclusive ? std::optional(Nesting(scope.trace, RangeKind::kOpenAcc)) : std::nullopt;
  Tally tally(scope, Tally::Of::kThreads);
  const LaunchedWork launched(scope);
  std::vector<std::vector<RangeId>> with_work;
  std::vector<Nanos> inclusive;
  scope.ranges().for_each([&](RangeId range) {
    if (std::ranges::find(kinds, ranges.kind[range]) == kinds.end()) return;
    const Nanos duration = ranges.end[range] - ranges.start[range];
    const size_t group = tally.add({ranges.name[range], ranges.domain[range].value},
                                   tally.place_of(ranges.thread[range]),
                                   nesting ? nesting->self_time(range) : duration);
    if (launched.has_any(range)) entry_for(with_work, group).push_back(range);
    Nanos& total = entry_for(inclusive, group);
    total = saturating_add(total, duration);
  });

  ResultTable table = tally.make_table(std::move(key), std::move(title), std::move(empty_reason));
  if (has_domains) table.add_fields({{"domain", "Domain", Unit::kText, Priority::kHigh}});
  table.add_fields({{"name", "Name", Unit::kLabel}});
  add_statistics_fields(table);
  if (is_exclusive)
    table.add_fields({{"inclusive_ns", "Inclusive", Unit::kNanos, Priority::kMedium}});
  table.add_fields({{"gpu_ops", "GPU ops", Unit::kCount, Priority::kMedium},
                    {"gpu_ns", "GPU time", Unit::kNanos, Priority::kVital}});
  for (const Tally::Group& group : tally.finish()) {
    tally.add_place(table, group.place);
    if (has_domains) table.add_cells({scope.trace.strings[StringId{group.subject.first}]});
    table.add_cells({scope.trace.strings[group.subject.name]});
    add_statistics(table, group);
    if (is_exclusive) table.add_cells({inclusive[group.number]});
    const GpuWork work = launched.of(entry_for(with_work, group.number));
    table.add_cells({work.operations, work.duration});
  }
  return table;
}

}  // namespace

ResultTable ranges_report(const Scope& scope) {
  using enum RangeKind;
  return range_table(scope, {kRange, kNetwork, kInference, kLayer}, "ranges", "Ranges",
                     "The trace has no ranges.");
}

ResultTable ranges_digest(const Scope& scope) {
  return range_table(scope, {RangeKind::kRange}, "ranges", "Ranges", "The trace has no ranges.");
}

ResultTable openacc_report(const Scope& scope) {
  return range_table(scope, {RangeKind::kOpenAcc}, "openacc", "OpenACC (exclusive time)",
                     "The trace has no OpenACC records.");
}

ResultTable openmp_report(const Scope& scope) {
  return range_table(scope, {RangeKind::kOpenMp}, "openmp", "OpenMP (inclusive time)",
                     "The trace has no OpenMP records.");
}

}  // namespace kernlane
