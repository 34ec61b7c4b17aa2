#include "view/timeline/span_summary.h"

#include "base/key_map.h"

namespace kernlane::timeline {
namespace {

struct Total {
  std::string_view kind;
  std::string_view name;
  int64_t calls = 0;
  Nanos time = 0;
  Nanos longest = 0;
};

double share(Nanos time, TimeSpan span) {
  return 100 * static_cast<double>(time) / static_cast<double>(std::max<Nanos>(span.duration(), 1));
}

uint32_t kind_number(const Trace& trace, RecordRef ref) {
  if (ref.table == SliceTable::kGpuOps)
    return static_cast<uint32_t>(trace.gpu_ops.kind[{ref.record}]);
  return ref.table == SliceTable::kRanges ? static_cast<uint32_t>(trace.ranges.kind[{ref.record}])
                                          : 0;
}

std::vector<Total> add_up(const Index& index, TimeSpan span, bool on_gpu) {
  std::vector<Total> totals;
  KeyMap<Key<3>, size_t> places;
  for (const LaneId id : index.lane_ids()) {
    const LaneTrack& track = index.track_of(id);
    if ((track.table == SliceTable::kGpuOps) != on_gpu) continue;
    const Lane& lane = index.lane(id);
    for (const uint32_t record : lane.within(span)) {
      const RecordRef ref{track.table, record};
      const StringId name = index.name_of(ref);
      const Key<3> key{static_cast<uint32_t>(ref.table), kind_number(index.scope.trace, ref),
                       name.value};
      Total& total = totals[places.get(key, [&] {
        totals.push_back({index.kind_of(ref), index.scope.trace.strings[name]});
        return totals.size() - 1;
      })];
      const Nanos inside = lane.times().of(record).clipped_to(span).duration();
      ++total.calls;
      total.time = saturating_add(total.time, inside);
      total.longest = std::max(total.longest, inside);
    }
  }
  std::ranges::stable_sort(totals, std::greater(), &Total::time);
  return totals;
}

ResultTable names_table(const Index& index, TimeSpan span, bool on_gpu) {
  ResultTable table;
  table.key = on_gpu ? "gpu" : "host";
  table.title = on_gpu ? "GPU work" : "Calls, ranges and the rest";
  table.add_fields({{"kind", "Kind", Unit::kText},
                    {"name", "Name", on_gpu ? Unit::kSymbol : Unit::kLabel},
                    {"calls", "Count", Unit::kCount},
                    {"total_ns", "Time inside", Unit::kNanos},
                    {"percent", "Of the span", Unit::kShare},
                    {"max_ns", "Longest", Unit::kNanos}});
  for (const Total& total : add_up(index, span, on_gpu)) {
    table.add_cells(
        {total.kind, total.name, total.calls, total.time, share(total.time, span), total.longest});
  }
  return table;
}

ResultTable devices_table(const Index& index, TimeSpan span) {
  ResultTable table;
  table.key = "devices";
  table.title = "GPUs";
  table.add_fields({{"process", "Process", Unit::kText},
                    {"device", "GPU", Unit::kText},
                    {"busy_ns", "Busy", Unit::kNanos},
                    {"idle_ns", "Idle", Unit::kNanos},
                    {"percent", "Busy share", Unit::kShare}});
  for (const Group& group : index.groups()) {
    if (group.busy.records().empty()) continue;
    Nanos busy = 0;
    for (const uint32_t stretch : group.busy.within(span))
      busy += group.busy.times().of(stretch).clipped_to(span).duration();
    table.add_cells({table.keep(title_of(index.scope.trace, group.process)),
                     table.keep(group.title), busy, span.duration() - busy, share(busy, span)});
  }
  return table;
}

}  // namespace

Document summarise_span(const Index& index, TimeSpan span) {
  return {devices_table(index, span), names_table(index, span, true),
          names_table(index, span, false)};
}

}  // namespace kernlane::timeline
