#include "analysis/accumulator.h"
#include "analysis/reports.h"
#include "model/names.h"

namespace kernlane {
namespace {

class GpuTimes final : public Accumulator {
 public:
  explicit GpuTimes(const Scope& scope) : Accumulator(scope, Tally::Of::kStreams) {}

  void add(const RangeShares& /*shares*/) override {
    const GpuOps& ops = scope_.trace.gpu_ops;
    scope_.gpu_ops().for_each([&](GpuOpId op) {
      const size_t group = tally_.add({scope_.shown_name(op), static_cast<uint32_t>(ops.kind[op])},
                                      tally_.place_of(op), ops.end[op] - ops.start[op]);
      if (ops.launched_by_device[op]) ++entry_for(from_device_, group);
    });
  }

  ResultTable finish() override {
    ResultTable table =
        tally_.make_table("gpu", "GPU work", "The trace has no kernels, copies or sets.");
    table.add_fields(
        {{"kind", "Kind", Unit::kText, Priority::kDataOnly}, {"name", "Name", Unit::kSymbol}});
    add_statistics_fields(table);
    table.add_fields({{"device_launched", "From GPU", Unit::kCount, Priority::kHigh}});
    for (const Tally::Group& group : tally_.finish()) {
      tally_.add_place(table, group.place);
      table.add_cells(
          {name_of(static_cast<OpKind>(group.subject.first)), scope_.text(group.subject.name)});
      add_statistics(table, group);
      table.add_cells({entry_for(from_device_, group.number)});
    }
    return table;
  }

 private:
  std::vector<int64_t> from_device_;
};

}  // namespace

std::unique_ptr<Accumulator> accumulate_gpu(const Scope& scope) {
  return std::make_unique<GpuTimes>(scope);
}

ResultTable gpu_report(const Scope& scope) { return GpuTimes(scope).of_all(); }

}  // namespace kernlane
