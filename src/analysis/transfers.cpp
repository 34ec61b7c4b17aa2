#include "analysis/reports.h"
#include "analysis/sizes.h"
#include "analysis/tally.h"
#include "model/names.h"

namespace kernlane {
namespace {

// Pageable memory on either side makes the driver stage the copy.
Cell host_memory(MemoryKind from, MemoryKind to) {
  for (const MemoryKind kind : {MemoryKind::kPageable, MemoryKind::kPinned}) {
    if (from == kind || to == kind) return name_of(kind);
  }
  return {};
}

}  // namespace

ResultTable transfers_report(const Scope& scope) {
  const GpuOps& ops = scope.trace.gpu_ops;
  const Copies& copies = scope.trace.copies;
  Tally tally(scope, Tally::Of::kStreams);
  std::vector<Sizes> sizes;
  for (const CopyId copy : copies.ids()) {
    const GpuOpId op = copies.op[copy];
    if (ops.kind[op] != OpKind::kMemcpy || !scope.gpu_ops().contains(op)) continue;
    const Tally::Subject subject{ops.name[op], static_cast<uint32_t>(copies.from_memory[copy]),
                                 static_cast<uint32_t>(copies.to_memory[copy])};
    entry_for(sizes, tally.add(subject, tally.place_of(op), ops.end[op] - ops.start[op]))
        .add(copies.bytes[copy]);
  }

  ResultTable table = tally.make_table("transfers", "Transfers", "The trace has no copies.");
  table.add_fields({{"name", "Name", Unit::kLabel},
                    {"source_memory", "From", Unit::kText, Priority::kVital},
                    {"destination_memory", "To", Unit::kText, Priority::kVital},
                    {"host_memory", "Host memory", Unit::kText, Priority::kDataOnly}});
  add_statistics_fields(table);
  Sizes::add_fields(table);
  for (const Tally::Group& group : tally.finish()) {
    const auto from = static_cast<MemoryKind>(group.subject.first);
    const auto to = static_cast<MemoryKind>(group.subject.second);
    tally.add_place(table, group.place);
    table.add_cells({scope.text(group.subject.name), text_cell(name_of(from)),
                     text_cell(name_of(to)), host_memory(from, to)});
    add_statistics(table, group);
    sizes[group.number].add_cells(table, group.statistics.total);
  }
  return table;
}

}  // namespace kernlane
