// Imports what else the host spends time on: OpenACC, OpenMP, synchronisation and the profiler.

#include <fmt/core.h>

#include "model/activity.h"
#include "model/blobs.h"
#include "model/import/importer.h"
#include "model/names.h"

namespace kernlane {
namespace {

using namespace activity;

class HostEventImporter final : public Importer {
 public:
  using Importer::Importer;

  Wanted wanted(const TableSchema& table) const override {
    const bool mine =
        is_one_of<OpenAccData, OpenAccLaunch, OpenAccOther, OpenMp, Synchronization, Overhead>(
            table);
    return mine ? Wanted::everything() : Wanted{};
  }

  void consume(const Batch& batch) override {
    if (batch.schema == &Synchronization::schema) {
      for (const auto& row : Rows<Synchronization>(batch)) add_sync(batch.source, row);
    } else if (batch.schema == &Overhead::schema) {
      for (const auto& row : Rows<Overhead>(batch)) add_overhead(batch.source, row);
    } else if (batch.schema == &OpenMp::schema) {
      for (const auto& row : Rows<OpenMp>(batch)) {
        add_range(batch.source, RangeKind::kOpenMp, row,
                  "omp_" + enum_name(CuptiEnum::kOpenMpEvent, row.eventKind));
      }
    } else {
      // The other two OpenACC tables only add columns to this one.
      const Rows<OpenAccOther> rows(batch);
      const auto subjects =
          batch.integers(batch.schema == &OpenAccLaunch::schema ? "kernelName" : "varName");
      for (size_t index = 0; index < batch.rows; ++index) {
        const OpenAccOther row = rows[index];
        add_range(batch.source, RangeKind::kOpenAcc, row,
                  openacc_name(batch.source, row, {subjects[index]}));
      }
    }
  }

 private:
  // As nvprof spells it: "acc_enqueue_launch@main.cpp:69 (main_69_gpu)".
  std::string openacc_name(SourceId source, const OpenAccOther& row, field::String subject) {
    std::string name = "acc_" + enum_name(CuptiEnum::kOpenAccEvent, row.eventKind);
    if (const auto path = trace_.strings[registry_.string(source, row.srcFile)]; !path.empty()) {
      name += fmt::format("@{}:{}", path.substr(path.rfind('/') + 1), row.lineNo);
    }
    if (const auto text = trace_.strings[registry_.string(source, subject)]; !text.empty()) {
      name += fmt::format(" ({})", text);
    }
    return name;
  }

  template <class Row>
  void add_range(SourceId source, RangeKind kind, const Row& row, const std::string& name) {
    if (!is_timed(row.start, row.end)) return;
    // Runtimes leave the process 0 until CUDA has started.
    const uint32_t pid =
        row.cuProcessId != 0 ? row.cuProcessId : trace_.processes.pid[registry_.process(source)];
    trace_.ranges.append({row.start,
                          row.end,
                          kind,
                          trace_.strings.intern(name),
                          {},
                          registry_.thread(source, pid, row.cuThreadId)});
  }

  void add_sync(SourceId source, const Synchronization& row) {
    if (!is_timed(row.start, row.end)) return;
    const StringId name = sync_names_.get(row.type, [&] {
      return trace_.strings.intern(enum_name(CuptiEnum::kSynchronization, row.type));
    });
    const StreamId stream = row.streamId == kNoNumber
                                ? StreamId{}
                                : registry_.stream(source, row.contextId, row.streamId);
    trace_.syncs.append({row.start,
                         row.end,
                         name,
                         registry_.process(source),
                         stream,
                         row.cudaEventId,
                         row.correlationId,
                         {},
                         0});
  }

  void add_overhead(SourceId source, const Overhead& row) {
    if (!is_timed(row.start, row.end)) return;
    const ObjectId owner = decode_object_id(row.objectKind, row.objectId);
    const ProcessId process =
        owner.process != 0 ? registry_.process(source, owner.process) : registry_.process(source);
    const StringId name = overhead_names_.get(
        row.overheadKind, [&] { return trace_.strings.intern(overhead_name(row.overheadKind)); });
    trace_.overheads.append({row.start, row.end, name, process});
  }

  KeyMap<uint64_t, StringId> sync_names_;
  KeyMap<uint64_t, StringId> overhead_names_;
};

}  // namespace

std::unique_ptr<Importer> make_host_event_importer(const Importer::Context& context) {
  return std::make_unique<HostEventImporter>(context);
}

}  // namespace kernlane
