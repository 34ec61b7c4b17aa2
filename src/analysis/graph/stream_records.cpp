#include "analysis/graph/stream_records.h"

#include "model/event_tables.h"

namespace kernlane::causal {
namespace {

// CUPTI numbers the default stream of a process's first context so.
constexpr uint32_t kUsualDefaultStream = 7;

}  // namespace

Needs StreamRecords::needs(Needs others) {
  for (const TableSchema* table :
       {&activity::Context::schema, &activity::Stream::schema, &activity::CudaEvent::schema,
        &event::EventRecord::schema, &event::Sync::schema}) {
    if (std::ranges::find(others.details, table) == others.details.end())
      others.details.push_back(table);
  }
  return others;
}

StreamRecords::StreamRecords(const Schedule& schedule) {
  const Trace& trace = schedule.trace;
  tsl::robin_map<Key<2>, ProcessId, KeyHash> by_pid;
  for (const ProcessId process : trace.processes.ids())
    by_pid[{trace.processes.source[process].value, trace.processes.pid[process]}] = process;
  const auto owner = [&](SourceId source, uint32_t pid = event::kOwnProcess) {
    const auto found = by_pid.find({source.value, pid});
    const bool is_named = pid != event::kOwnProcess && found != by_pid.end();
    return schedule.owning_process(is_named ? found->second : trace.sources[source.value].process)
        .value;
  };

  trace.for_each_detail<activity::Stream>([&](SourceId source, const activity::Stream& row) {
    if (row.flag <= static_cast<uint32_t>(Mode::kDefault))
      modes_[{owner(source), row.streamId}] = static_cast<Mode>(row.flag);
  });
  trace.for_each_detail<activity::Context>([&](SourceId source, const activity::Context& row) {
    if (row.nullStreamId != 0) modes_[{owner(source), row.nullStreamId}] = Mode::kDefault;
  });
  // PyTorch names an event's stream only where the event is waited for.
  trace.for_each_detail<event::Sync>([&](SourceId source, const event::Sync& row) {
    if (row.eventCorrelationId != 0 && row.eventStreamId != kNoNumber) {
      event_records_[{owner(source, row.processId), row.eventCorrelationId}] = {row.eventStreamId,
                                                                                row.eventId};
    }
  });
  trace.for_each_detail<activity::CudaEvent>([&](SourceId source, const activity::CudaEvent& row) {
    event_records_[{owner(source), row.correlationId}] = {row.streamId, row.eventId};
  });
  trace.for_each_detail<event::EventRecord>([&](SourceId source, const event::EventRecord& row) {
    event_records_[{owner(source, row.processId), row.correlationId}] = {row.streamId, row.eventId};
  });
  const Syncs& syncs = trace.syncs;
  for (const SyncId sync : syncs.ids()) {
    if (syncs.correlation[sync] != 0)
      syncs_[{schedule.owning_process(syncs.process[sync]).value, syncs.correlation[sync]}] = sync;
  }
}

StreamRecords::Mode StreamRecords::mode_of(ProcessId owner, uint32_t stream) const {
  const auto found = modes_.find({owner.value, stream});
  if (found != modes_.end()) return found->second;
  return stream == kUsualDefaultStream ? Mode::kDefault : Mode::kUnknown;
}

std::optional<StreamRecords::EventRecord> StreamRecords::event_record(ProcessId owner,
                                                                      uint32_t correlation) const {
  const auto found = event_records_.find({owner.value, correlation});
  return found == event_records_.end() ? std::nullopt : std::optional(found->second);
}

SyncId StreamRecords::sync(ProcessId owner, uint32_t correlation) const {
  const auto found = syncs_.find({owner.value, correlation});
  return found == syncs_.end() ? SyncId{} : found->second;
}

}  // namespace kernlane::causal
