// Imports allocations: from MEMORY, a row each, or from MEMORY2, a row for each end.

#include <set>

#include "model/activity.h"
#include "model/import/importer.h"
#include "model/loss_kinds.h"
#include "model/names.h"
#include "model/pairing.h"

namespace kernlane {
namespace {

using activity::Memory;
using activity::Memory2;

class AllocationImporter final : public Importer {
 public:
  using Importer::Importer;

  Wanted wanted(const TableSchema& table) const override {
    return is_one_of<Memory, Memory2>(table) ? Wanted::everything() : Wanted{};
  }

  void consume(const Batch& batch) override {
    if (batch.schema == &Memory::schema) {
      for (const Memory& row : Rows<Memory>(batch)) {
        whole_.push_back(describe(batch.source, row, row.start, row.end == 0 ? kNever : row.end));
      }
      return;
    }
    paired_sources_.insert(batch.source);
    for (const Memory2& row : Rows<Memory2>(batch)) {
      edges_.push_back(edge_of(batch.source, static_cast<uint32_t>(opened_.size()), row));
      if (edges_.back().opens)
        opened_.push_back(describe(batch.source, row, row.timestamp, kNever));
    }
  }

  void finish() override {
    pair_edges(std::move(edges_), [&](const Edge* open, const Edge* close) {
      if (open == nullptr) return trace_.losses.add(loss::kUnpairedRelease);
      Allocations::Row row = opened_[open->row];
      if (close != nullptr) row.end = close->time;
      add(row);
    });
    // A source with both tables describes each allocation twice.
    for (const Allocations::Row& row : whole_) {
      if (!paired_sources_.contains(trace_.processes.source[row.process])) add(row);
    }
  }

 private:
  template <class Row>
  Allocations::Row describe(SourceId source, const Row& row, Nanos start, Nanos end) {
    const MemoryKind kind = memory_kind(row.memoryKind);
    const ProcessId process =
        row.processId != 0 ? registry_.process(source, row.processId) : registry_.process(source);
    const bool on_host =
        kind == MemoryKind::kPageable || kind == MemoryKind::kPinned || row.deviceId == kNoNumber;
    return {start,       end,
            kind,        registry_.string(source, row.name),
            process,     on_host ? DeviceId{} : registry_.device(process, row.deviceId),
            row.address, as_size(row.bytes)};
  }

  // The span is shifted already, and the rows are not yet.
  Nanos start_of_trace(ProcessId process) const {
    if (trace_.span.empty()) return 1;
    const Nanos shift = trace_.sources[trace_.processes.source[process].value].shift;
    return std::max<Nanos>(1, saturating_add(trace_.span.start, -shift));
  }

  void add(Allocations::Row row) {
    // Memory from before tracing began has no start, but it counts toward the peak.
    if (row.start == 0) row.start = std::min(start_of_trace(row.process), row.end);
    if (is_timed(row.start, row.end)) trace_.allocations.append(row);
  }

  std::vector<Allocations::Row> whole_;
  std::vector<Allocations::Row> opened_;
  std::vector<Edge> edges_;
  std::set<SourceId> paired_sources_;
};

}  // namespace

std::unique_ptr<Importer> make_allocation_importer(const Importer::Context& context) {
  return std::make_unique<AllocationImporter>(context);
}

}  // namespace kernlane
