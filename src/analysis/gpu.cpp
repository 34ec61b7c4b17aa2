#include "analysis/reports.h"
#include "analysis/tally.h"
#include "model/names.h"

namespace kernlane {

ResultTable gpu_report(const Scope& scope) {
  const GpuOps& ops = scope.trace.gpu_ops;
  Tally tally(scope, Tally::Of::kStreams);
  std::vector<int64_t> from_device;
  scope.gpu_ops().for_each([&](GpuOpId op) {
    const size_t group = tally.add({scope.shown_name(op), static_cast<uint32_t>(ops.kind[op])},
                                   tally.place_of(op), ops.end[op] - ops.start[op]);
    if (ops.launched_by_device[op]) ++entry_for(from_device, group);
  });

  ResultTable table =
      tally.make_table("gpu", "GPU work", "The trace has no kernels, copies or sets.");
  table.add_fields(
      {{"kind", "Kind", Unit::kText, Priority::kDataOnly}, {"name", "Name", Unit::kSymbol}});
  add_statistics_fields(table);
  table.add_fields({{"device_launched", "From GPU", Unit::kCount, Priority::kHigh}});
  for (const Tally::Group& group : tally.finish()) {
    tally.add_place(table, group.place);
    table.add_cells(
        {name_of(static_cast<OpKind>(group.subject.first)), scope.text(group.subject.name)});
    add_statistics(table, group);
    table.add_cells({entry_for(from_device, group.number)});
  }
  return table;
}

}  // namespace kernlane
