// The times of Arm NN's layers and inferences.

#include "analysis/networks.h"
#include "analysis/reports.h"
#include "analysis/tally.h"

namespace kernlane {
namespace {

// A GUID means something only in its process, so that is named even if rows are not grouped by it.
class Owners {
 public:
  Owners(const Scope& scope, ResultTable& table)
      : scope_(scope), table_(table), is_grouped_(table.group_fields != 0) {
    if (!is_grouped_) table.add_fields({process_field(scope), origin_field(scope)});
    table.add_fields({kRuntimeField, {"network", "Network", Unit::kId, Priority::kVital}});
  }

  void add_cells(RuntimeId runtime, NetworkId network) const {
    const ProcessId process = scope_.trace.runtimes.process[runtime];
    if (!is_grouped_) table_.add_cells({scope_.pid(process), scope_.origin(process)});
    table_.add_cells({runtime_cell(scope_, runtime), network_cell(scope_, network)});
  }

 private:
  const Scope& scope_;
  ResultTable& table_;
  bool is_grouped_;
};

}  // namespace

ResultTable layers_report(const Scope& scope) {
  const Trace& trace = scope.trace;
  const Ranges& ranges = trace.ranges;
  Tally tally(scope, Tally::Of::kThreads);
  for (const ExecutionId execution : trace.executions.ids()) {
    const RangeId range = trace.executions.range[execution];
    if (!scope.ranges().contains(range)) continue;
    const WorkloadId workload = trace.executions.workload[execution];
    tally.add({ranges.name[range], trace.workloads.layer[workload].value,
               trace.workloads.backend[workload].value},
              tally.place_of(ranges.thread[range]), ranges.end[range] - ranges.start[range]);
  }

  ResultTable table = tally.make_table("layers", "Layers", why_no_layers(trace));
  const Owners owners(scope, table);
  table.add_fields({{"layer", "Layer", Unit::kLabel},
                    {"guid", "GUID", Unit::kId, Priority::kDataOnly},
                    {"backend", "Backend", Unit::kText, Priority::kHigh}});
  add_statistics_fields(table);
  for (const Tally::Group& group : tally.finish()) {
    const LayerId layer{group.subject.first};
    tally.add_place(table, group.place);
    owners.add_cells(trace.layers.runtime[layer], trace.layers.network[layer]);
    table.add_cells({scope.text(group.subject.name), guid_cell(trace.layers.guid[layer]),
                     scope.text(StringId{group.subject.second})});
    add_statistics(table, group);
  }
  return table;
}

ResultTable inferences_report(const Scope& scope) {
  const Trace& trace = scope.trace;
  const Ranges& ranges = trace.ranges;
  Tally tally(scope, Tally::Of::kThreads);
  std::vector<std::vector<Nanos>> latencies;
  for (const InferenceId inference : trace.inferences.ids()) {
    const RangeId range = trace.inferences.range[inference];
    if (!scope.ranges().contains(range)) continue;
    const Nanos latency = ranges.end[range] - ranges.start[range];
    const size_t group = tally.add({ranges.name[range], trace.inferences.network[inference].value,
                                    trace.inferences.runtime[inference].value},
                                   tally.place_of(ranges.thread[range]), latency);
    entry_for(latencies, group).push_back(latency);
  }

  ResultTable table = tally.make_table("inferences", "Inferences", why_no_layers(trace));
  const Owners owners(scope, table);
  add_statistics_fields(table);
  for (Field& field : table.fields) {
    if (field.key == "median_ns") field.priority = Priority::kEssential;
    if (field.key == "percent")
      field = {field.key, field.heading, Unit::kPercent, Priority::kLowest};
  }
  table.add_fields({{"p95_ns", "p95", Unit::kNanos}, {"p99_ns", "p99", Unit::kNanos}});
  for (const Tally::Group& group : tally.finish()) {
    tally.add_place(table, group.place);
    owners.add_cells(RuntimeId{group.subject.second}, NetworkId{group.subject.first});
    add_statistics(table, group);
    table.add_cells(
        {percentile_of(latencies[group.number], 95), percentile_of(latencies[group.number], 99)});
  }
  return table;
}

}  // namespace kernlane
