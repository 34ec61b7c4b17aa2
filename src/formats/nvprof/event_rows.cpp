#include "formats/nvprof/event_rows.h"

#include <array>
#include <charconv>

#include "base/bytes.h"
#include "formats/sqlite/database.h"
#include "model/blobs.h"
#include "model/names.h"

namespace kernlane::nvprof {
namespace {

using enum IdKind;

constexpr size_t kRowsAtOnce = 4096;
constexpr uint32_t kPeerCopy = 10;
constexpr uint32_t kLastSyncType = 4;
constexpr uint32_t kLastOverheadKind = 8;

// CUPTI's number for a name, or 0 for "unknown".
uint32_t number_of(CuptiEnum which, uint32_t last, std::string_view name) {
  for (uint32_t value = 1; value <= last; ++value) {
    if (sqlite::same_name(enum_name(which, value), name)) return value;
  }
  return 0;
}

uint32_t overhead_kind(std::string_view name) {
  for (uint32_t upper = 0; upper <= kLastOverheadKind; ++upper) {
    const uint32_t kind = upper == 0 ? 1 : upper << 16;
    if (sqlite::same_name(overhead_name(kind), name)) return kind;
  }
  return 0;
}

// The "HtoD" of "[CUDA memcpy HtoD]".
std::string_view last_word(std::string_view name) {
  if (!name.starts_with("[CUDA ") || !name.ends_with(']')) return "";
  name.remove_suffix(1);
  return name.substr(name.rfind(' ') + 1);
}

uint32_t cupti_memory(uint32_t kind) { return static_cast<uint32_t>(memory_kind(kind)); }

}  // namespace

bool EventRows::takes(const TableSchema& table) {
  using namespace event;
  return is_one_of<Kernel, Copy, Set, Graph, Sync, EventRecord, Gpu, Call, Range, Overhead, Naming>(
      table);
}

template <class Row>
void EventRows::write(const Row& row) {
  Batch& batch = batches_[&Row::schema];
  if (batch.schema == nullptr) batch.reset(SourceId::at(0), Row::schema);
  append_row(batch, row);
  if (batch.rows < kRowsAtOnce) return;
  draft_.file.insert(batch);
  batch.clear();
}

void EventRows::finish() {
  name_streams();
  // In a fixed order, so that the same trace gives the same file.
  for (const TableSchema* table : declared_tables()) draft_.file.insert(batches_[table]);
  batches_.clear();
}

template <class Row, class Event>
Row EventRows::timed(Owner owner, const Event& event) {
  Row row;
  row.start = draft_.numbering.time(owner.source, event.start);
  row.end = draft_.numbering.time(owner.source, event.end);
  return row;
}

// nvprof's dependency analysis fails on a context or a stream that has no row of its own.
template <class Row, class Event>
void EventRows::place(Owner owner, const Event& event, Row& row) {
  Numbering& numbering = draft_.numbering;
  const uint32_t device = numbering.id(owner, kDevice, event.deviceId);
  if constexpr (requires { row.deviceId; }) row.deviceId = device;
  row.contextId = numbering.id(owner, kContext, event.contextId);
  row.streamId = numbering.id(owner, kStream, event.streamId);
  row.correlationId = numbering.id(owner, kCorrelation, event.correlationId);
  constexpr uint32_t kCuda = 1;
  if (device != kNoNumber && contexts_.insert(row.contextId).second)
    write(
        activity::Context{.contextId = row.contextId, .deviceId = device, .computeApiKind = kCuda});
  if (row.streamId != kNoNumber &&
      streams_.try_emplace({row.contextId, row.streamId}, device).second)
    write(activity::Stream{.contextId = row.contextId, .streamId = row.streamId});
}

template <class Row, class Event>
Row EventRows::gpu_work(Owner owner, const Event& event) {
  Row row = timed<Row>(owner, event);
  place(owner, event, row);
  if constexpr (requires { event.graphNodeId; }) row.graphNodeId = event.graphNodeId;
  if (event.start > 0 && event.end == event.start)
    ++draft_.altered["GPU operations that took no time, which readers of a profile drop"];
  return row;
}

void EventRows::add(Owner owner, const event::Kernel& kernel) {
  auto row = gpu_work<activity::ConcurrentKernel>(owner, kernel);
  const bool takes_mangled = mangled_ && kernel.mangledName.id != 0;
  row.name = draft_.strings.name(owner.source, takes_mangled ? kernel.mangledName : kernel.name);
  row.gridX = static_cast<int32_t>(kernel.gridX);
  row.gridY = static_cast<int32_t>(kernel.gridY);
  row.gridZ = static_cast<int32_t>(kernel.gridZ);
  row.blockX = static_cast<int32_t>(kernel.blockX);
  row.blockY = static_cast<int32_t>(kernel.blockY);
  row.blockZ = static_cast<int32_t>(kernel.blockZ);
  row.registersPerThread = kernel.registersPerThread;
  row.staticSharedMemory = static_cast<int32_t>(kernel.staticSharedMemory);
  row.dynamicSharedMemory = static_cast<int32_t>(kernel.dynamicSharedMemory);
  row.localMemoryPerThread = kernel.localMemoryPerThread;
  row.gridId = kernel.gridId;
  row.completed = row.end;
  write(row);
}

void EventRows::add(Owner owner, const event::Copy& copy) {
  const std::string_view direction = last_word(draft_.strings.text(owner.source, copy.name));
  const uint32_t kind = number_of(CuptiEnum::kCopyKind, kPeerCopy, direction);
  if (kind == 0 && direction != enum_name(CuptiEnum::kCopyKind, 0))
    ++draft_.altered["copies of a kind that CUPTI lacks, which became \"Unknown\""];
  const auto filled = [&](auto row) {
    row.copyKind = kind;
    row.bytes = copy.bytes;
    row.srcKind = cupti_memory(copy.srcKind);
    row.dstKind = cupti_memory(copy.dstKind);
    return row;
  };
  if (kind != kPeerCopy || copy.srcDeviceId == kNoNumber || copy.dstDeviceId == kNoNumber)
    return write(filled(gpu_work<activity::Memcpy>(owner, copy)));
  auto row = filled(gpu_work<activity::Memcpy2>(owner, copy));
  row.srcDeviceId = draft_.numbering.id(owner, kDevice, copy.srcDeviceId);
  row.dstDeviceId = draft_.numbering.id(owner, kDevice, copy.dstDeviceId);
  write(row);
}

void EventRows::add(Owner owner, const event::Set& set) {
  auto row = gpu_work<activity::Memset>(owner, set);
  row.bytes = set.bytes;
  row.memoryKind = cupti_memory(set.memoryKind);
  write(row);
}

void EventRows::add(Owner owner, const event::Graph& graph) {
  auto row = gpu_work<activity::GraphTrace>(owner, graph);
  const std::string_view number = last_word(draft_.strings.text(owner.source, graph.name));
  std::from_chars(number.data(), number.data() + number.size(), row.graphId);
  write(row);
}

void EventRows::add(Owner owner, const event::Sync& sync) {
  auto row = timed<activity::Synchronization>(owner, sync);
  place(owner, sync, row);
  row.type = number_of(CuptiEnum::kSynchronization, kLastSyncType,
                       draft_.strings.text(owner.source, sync.name));
  row.cudaEventId = sync.eventId;
  write(row);
}

void EventRows::add(Owner owner, const event::EventRecord& record) {
  activity::CudaEvent row{.eventId = record.eventId};
  place(owner, record, row);
  row.deviceId = 0;  // A column of a later Version. The context tells the device.
  write(row);
}

void EventRows::add(Owner owner, const event::Call& call) {
  const std::optional<Callback> callback =
      callbacks_.get(static_cast<uint64_t>(draft_.strings.name(owner.source, call.name).id),
                     [&] { return find_callback(draft_.strings.text(owner.source, call.name)); });
  if (!callback) {
    ++draft_.altered["API calls that are not CUDA's, which became ranges"];
    return add_marker({owner, call.threadId, call.start, call.end,
                       draft_.strings.name(owner.source, call.name), draft_.strings.id("api")});
  }
  if (!callback->is_known_to_nvprof()) ++draft_.altered[kNewCalls];
  const auto filled = [&](auto row) {
    row.cbid = callback->id;
    row.processId = draft_.numbering.pid(owner);
    row.threadId = draft_.numbering.id(owner, kThread, call.threadId);
    row.correlationId = draft_.numbering.id(owner, kCorrelation, call.correlationId);
    row.returnValue = call.returnValue;
    return row;
  };
  if (callback->kind == ApiKind::kRuntime)
    return write(filled(timed<activity::Runtime>(owner, call)));
  write(filled(timed<activity::Driver>(owner, call)));
}

void EventRows::add(Owner owner, const event::Range& range) {
  const RangeKind kind = range.kind <= static_cast<uint32_t>(RangeKind::kOsCall)
                             ? static_cast<RangeKind>(range.kind)
                             : RangeKind::kRange;
  // A marker has no kind, so its domain tells it.
  const bool is_nvtx = kind == RangeKind::kRange || kind == RangeKind::kMark;
  if (!is_nvtx)
    ++draft_.altered["operators, frames and calls of other libraries, which became ranges"];
  StringTable& strings = draft_.strings;
  add_marker({owner, range.threadId, range.start, range.end, strings.name(owner.source, range.name),
              is_nvtx ? strings.id(owner.source, range.domain) : strings.id(name_of(kind)),
              kind == RangeKind::kMark});
}

void EventRows::add_marker(const Marked& range) {
  if (range.start <= 0 || range.end < range.start) {
    ++draft_.left_out["ranges without valid times"];
    return;
  }
  constexpr uint32_t kInstant = 1;
  constexpr uint32_t kStart = 2;
  constexpr uint32_t kEnd = 4;
  Numbering& numbering = draft_.numbering;
  const std::array<uint32_t, 3> thread = {numbering.pid(range.owner),
                                          numbering.id(range.owner, kThread, range.thread), 0};
  activity::Marker row{.flags = range.is_instant ? kInstant : kStart,
                       .timestamp = numbering.time(range.owner.source, range.start),
                       .id = numbering.new_marker(),
                       .objectKind = static_cast<uint32_t>(ObjectKind::kThread),
                       .objectId = bytes_of(thread),
                       .name = range.name,
                       .domain = range.domain};
  write(row);
  if (range.is_instant) return;
  row.flags = kEnd;
  row.timestamp = numbering.time(range.owner.source, range.end);
  row.name = {};
  write(row);
}

void EventRows::add(Owner owner, const event::Overhead& overhead) {
  auto row = timed<activity::Overhead>(owner, overhead);
  const std::array<uint32_t, 3> process = {draft_.numbering.pid(owner), 0, 0};
  row.overheadKind = overhead_kind(draft_.strings.text(owner.source, overhead.name));
  if (row.overheadKind == 0) ++draft_.left_out["names of the profiler's overheads"];
  row.objectKind = static_cast<uint32_t>(ObjectKind::kProcess);
  row.objectId = bytes_of(process);
  write(row);
}

void EventRows::add(Owner owner, const event::Naming& naming) {
  add_name(owner, naming.objectKind, naming.number, draft_.strings.id(owner.source, naming.name));
}

void EventRows::add_name(Owner owner, uint32_t kind, int64_t number, field::String name) {
  Numbering& numbering = draft_.numbering;
  if (name.id == 0 || !numbering.has_records(owner)) return;
  std::array<uint32_t, 3> object{};
  switch (static_cast<ObjectKind>(kind)) {
    case ObjectKind::kProcess:
      object = {numbering.pid(owner), 0, 0};
      break;
    case ObjectKind::kThread:
      object = {numbering.pid(owner), numbering.id(owner, kThread, number), 0};
      break;
    case ObjectKind::kDevice:
      object = {numbering.id(owner, kDevice, number), 0, 0};
      break;
    case ObjectKind::kStream:
      stream_names_[numbering.id(owner, kStream, number)] = name;
      return;
    default:
      return;
  }
  write(activity::Name{.objectKind = kind, .objectId = bytes_of(object), .name = name});
}

// They wait until the streams' devices and contexts are known.
void EventRows::name_streams() {
  for (const auto& [place, device] : streams_) {
    const auto named = stream_names_.find(place.second);
    if (named == stream_names_.end()) continue;
    const std::array<uint32_t, 3> object = {device, place.first, place.second};
    write(activity::Name{.objectKind = static_cast<uint32_t>(ObjectKind::kStream),
                         .objectId = bytes_of(object),
                         .name = named->second});
  }
}

// The two tables differ only by the process.
void EventRows::add_devices(const Batch& batch) {
  const Rows<activity::Device> devices(batch);
  const auto pids = batch.integers("processId");
  for (size_t index = 0; index < batch.rows; ++index) {
    activity::Device row = devices[index];
    row.id =
        draft_.numbering.id({batch.source, static_cast<uint32_t>(pids[index])}, kDevice, row.id);
    row.name = draft_.strings.name(batch.source, row.name);
    if (devices_.insert(row.id).second) write(row);
  }
}

template <class... Event>
void EventRows::add_any_of(const Batch& batch) {
  const auto add_all = [&]<class Row>(const Row* /*type*/) {
    if (batch.schema != &Row::schema) return;
    for (const Row& row : Rows<Row>(batch)) add(Owner{batch.source, row.processId}, row);
  };
  (add_all(static_cast<const Event*>(nullptr)), ...);
}

void EventRows::add(const Batch& batch) {
  using namespace event;
  if (batch.schema == &Gpu::schema) return add_devices(batch);
  add_any_of<Kernel, Copy, Set, Graph, Sync, EventRecord, Call, Range, Overhead, Naming>(batch);
}

void EventRows::add_timeline(const Trace& trace) {
  const auto owner_of = [&](ProcessId process) {
    return Owner{trace.processes.source[process], trace.processes.pid[process]};
  };
  const auto id_of = [&](StringId text) { return draft_.strings.id(trace.strings[text]); };
  const Ranges& ranges = trace.ranges;
  for (const RangeId range : ranges.ids()) {
    const ThreadId thread = ranges.thread[range];
    add_marker({owner_of(trace.threads.process[thread]), trace.threads.tid[thread],
                ranges.start[range], ranges.end[range], id_of(ranges.name[range]),
                id_of(ranges.domain[range]), ranges.kind[range] == RangeKind::kMark});
  }
  for (const ProcessId process : trace.processes.ids()) {
    const Owner owner = owner_of(process);
    if (!draft_.numbering.facts(owner.source).names_process)
      add_name(owner, static_cast<uint32_t>(ObjectKind::kProcess), 0,
               id_of(trace.processes.command[process]));
  }
  if (trace.layers.size() != 0)
    draft_.left_out["layers' backends and connections"] += std::ssize(trace.layers);
}

}  // namespace kernlane::nvprof
