#include "analysis/accumulator.h"
#include "analysis/reports.h"
#include "analysis/sizes.h"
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

class Transfers final : public Accumulator {
 public:
  explicit Transfers(const Scope& scope) : Accumulator(scope, Tally::Of::kStreams) {}

  void add(const RangeShares& /*shares*/) override {
    const GpuOps& ops = scope_.trace.gpu_ops;
    const Copies& copies = scope_.trace.copies;
    for (const CopyId copy : copies.ids()) {
      const GpuOpId op = copies.op[copy];
      if (ops.kind[op] != OpKind::kMemcpy || !scope_.gpu_ops().contains(op)) continue;
      const Tally::Subject subject{ops.name[op], static_cast<uint32_t>(copies.from_memory[copy]),
                                   static_cast<uint32_t>(copies.to_memory[copy])};
      entry_for(sizes_, tally_.add(subject, tally_.place_of(op), ops.end[op] - ops.start[op]))
          .add(copies.bytes[copy]);
    }
  }

  ResultTable finish() override {
    ResultTable table = tally_.make_table("transfers", "Transfers", "The trace has no copies.");
    table.add_fields({{"name", "Name", Unit::kLabel},
                      {"source_memory", "From", Unit::kText, Priority::kVital},
                      {"destination_memory", "To", Unit::kText, Priority::kVital},
                      {"host_memory", "Host memory", Unit::kText, Priority::kDataOnly}});
    add_statistics_fields(table);
    Sizes::add_fields(table);
    for (const Tally::Group& group : tally_.finish()) {
      const auto from = static_cast<MemoryKind>(group.subject.first);
      const auto to = static_cast<MemoryKind>(group.subject.second);
      tally_.add_place(table, group.place);
      table.add_cells({scope_.text(group.subject.name), text_cell(name_of(from)),
                       text_cell(name_of(to)), host_memory(from, to)});
      add_statistics(table, group);
      sizes_[group.number].add_cells(table, group.statistics.total);
    }
    return table;
  }

 private:
  std::vector<Sizes> sizes_;
};

}  // namespace

std::unique_ptr<Accumulator> accumulate_transfers(const Scope& scope) {
  return std::make_unique<Transfers>(scope);
}

ResultTable transfers_report(const Scope& scope) { return Transfers(scope).of_all(); }

}  // namespace kernlane
