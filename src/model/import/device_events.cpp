// Imports what happens on a device without being launched: unified memory, preemption, readings.

#include <fmt/core.h>

#include <array>

#include "model/activity.h"
#include "model/blobs.h"
#include "model/import/importer.h"
#include "model/loss_kinds.h"
#include "model/names.h"

namespace kernlane {
namespace {

using namespace activity;
using Kind = DeviceEventKind;

// nvprof's names, by counterKind and by environmentKind.
constexpr std::array<std::string_view, 9> kUnifiedMemoryNames = {
    "[Unified Memory unknown]",         "[Unified Memory Memcpy HtoD]",
    "[Unified Memory Memcpy DtoH]",     "[Unified Memory CPU page faults]",
    "[Unified Memory GPU page faults]", "[Unified Memory page thrash]",
    "[Unified Memory page throttle]",   "[Unified Memory remote map]",
    "[Unified Memory Memcpy DtoD]"};
constexpr std::array<std::string_view, 5> kReadingNames = {
    "", "[SM/Memory Clock (MHz)]", "[Temperature (C)]", "[Power/Limit (mW)]", "[Fan Speed (%)]"};

class DeviceEventImporter final : public Importer {
 public:
  using Importer::Importer;

  Wanted wanted(const TableSchema& table) const override {
    return is_one_of<UnifiedMemoryCounter, Preemption, Environment>(table) ? Wanted::everything()
                                                                           : Wanted{};
  }

  void consume(const Batch& batch) override {
    if (batch.schema == &UnifiedMemoryCounter::schema) {
      for (const auto& row : Rows<UnifiedMemoryCounter>(batch))
        add_unified_memory(batch.source, row);
    } else if (batch.schema == &Preemption::schema) {
      for (const auto& row : Rows<Preemption>(batch)) add_preemption(batch.source, row);
    } else {
      for (const auto& row : Rows<Environment>(batch)) add_readings(batch.source, row);
    }
  }

  // A preemption names only its grid. The kernel with that grid tells the device.
  void finish() override {
    if (!has_preemptions_ || !needs_.grids) return;
    const GpuOps& ops = trace_.gpu_ops;
    DeviceEvents& events = trace_.device_events;
    const auto key_of = [](ProcessId process, int64_t grid) {
      return Key<3>{process.value, static_cast<uint32_t>(grid), static_cast<uint32_t>(grid >> 32)};
    };
    KeyMap<Key<3>, DeviceId> device_of_grid;
    for (const GpuOpId op : ops.ids()) {
      if (ops.kind[op] != OpKind::kKernel) continue;
      device_of_grid.get(key_of(trace_.devices.process[ops.device[op]], ops.grid_id[op]),
                         [&] { return ops.device[op]; });
    }
    for (const DeviceEventId event : events.ids()) {
      if (events.kind[event] != Kind::kPreemption) continue;
      events.device[event] = device_of_grid.get(key_of(events.process[event], events.amount[event]),
                                                [] { return DeviceId{}; });
    }
  }

 private:
  DeviceEvents::Row instant(SourceId source, Kind kind, std::string_view name, Nanos time) {
    return {.start = time,
            .end = time,
            .kind = kind,
            .name = trace_.strings.intern(name),
            .process = registry_.process(source)};
  }

  StringId cause(CuptiEnum which, uint32_t flags) {
    return flags == 0 ? StringId{} : trace_.strings.intern(enum_name(which, flags));
  }

  void add_unified_memory(SourceId source, const UnifiedMemoryCounter& row) {
    const uint32_t known_kind = row.counterKind < kUnifiedMemoryNames.size() ? row.counterKind : 0;
    const auto kind = static_cast<Kind>(known_kind);
    DeviceEvents::Row event = instant(source, kind, kUnifiedMemoryNames[known_kind], row.start);
    if (!is_timed(row.start, row.start)) return;
    if (row.processId != 0) event.process = registry_.process(source, row.processId);
    if (has_duration(kind)) {
      if (row.end <= row.start) return trace_.losses.add(loss::kUntimedRecord);
      event.end = row.end;
    }
    event.address = row.address;
    if (kind != Kind::kCpuFault && kind != Kind::kThrottling) event.amount = as_size(row.value);
    place_unified_memory(row, event);
    trace_.device_events.append(event);
  }

  // What srcId, dstId and flags mean depends on the kind.
  void place_unified_memory(const UnifiedMemoryCounter& row, DeviceEvents::Row& event) {
    const auto device = [&](uint32_t id) {
      return id == kNoNumber ? DeviceId{} : registry_.device(event.process, id);
    };
    switch (event.kind) {
      case Kind::kHostToDevice:
      case Kind::kDeviceToHost:
      case Kind::kDeviceToDevice:
        event.device = device(event.kind == Kind::kHostToDevice ? row.dstId : row.srcId);
        if (event.kind == Kind::kDeviceToDevice) event.peer = device(row.dstId);
        event.detail = cause(CuptiEnum::kMigrationCause, row.flags);
        break;
      case Kind::kCpuFault:
        event.on_cpu = true;
        event.detail = trace_.strings.intern(fmt::format("PC {:#x}", row.value));
        break;
      case Kind::kGpuFaults:
        event.device = device(row.srcId);
        event.detail = cause(CuptiEnum::kFaultAccess, row.flags);
        break;
      case Kind::kThrashing:
        event.on_cpu = (row.flags & 1U) != 0;
        event.contenders = row.srcId != 0 ? row.srcId : blob_u64(row.processors);
        for (uint32_t ordinal = 64; ordinal-- > 0;) {
          if (((event.contenders >> ordinal) & 1U) != 0) event.device = device(ordinal);
        }
        break;
      case Kind::kThrottling:
        event.on_cpu = (row.flags & 1U) != 0;
        if (!event.on_cpu) event.device = device(row.srcId);
        break;
      case Kind::kRemoteMap:
        event.device = device(row.srcId);
        event.peer = device(row.dstId);
        event.detail = cause(CuptiEnum::kRemoteMapCause, row.flags);
        break;
      default:
        event.device = device(row.srcId);
    }
  }

  void add_preemption(SourceId source, const Preemption& row) {
    if (!is_timed(row.timestamp, row.timestamp)) return;
    const std::string name =
        fmt::format("[Preemption {}]", enum_name(CuptiEnum::kPreemption, row.preemptionKind));
    DeviceEvents::Row event = instant(source, Kind::kPreemption, name, row.timestamp);
    event.amount = row.gridId;
    event.detail =
        trace_.strings.intern(fmt::format("block {},{},{}", row.blockX, row.blockY, row.blockZ));
    trace_.device_events.append(event);
    has_preemptions_ = true;
  }

  void add_readings(SourceId source, const Environment& row) {
    const std::vector<Reading> readings = decode_environment(row.environmentKind, row.data);
    if (readings.empty() || !is_timed(row.timestamp, row.timestamp)) return;
    DeviceEvents::Row event =
        instant(source, Kind::kReading, kReadingNames[row.environmentKind], row.timestamp);
    event.device = registry_.device(source, row.deviceId);
    std::string values = std::to_string(readings[0].value);
    if (readings.size() > 1) values += fmt::format("/{}", readings[1].value);
    event.detail = trace_.strings.intern(values);
    trace_.device_events.append(event);

    for (const Reading& reading : readings) {
      const StringId name = trace_.strings.intern(reading.name);
      const CounterId counter = counters_.get({event.device.value, name.value}, [&] {
        return trace_.counters.append({.process = event.process,
                                       .category = trace_.strings.intern(kEnvironmentCategory),
                                       .name = name,
                                       .unit = trace_.strings.intern(reading.unit),
                                       .counter_class = CounterClass::kAbsolute,
                                       .multiplier = 1,
                                       .device = event.device});
      });
      trace_.samples.append({row.timestamp, counter, static_cast<double>(reading.value)});
    }
  }

  KeyMap<Key<2>, CounterId> counters_;
  bool has_preemptions_ = false;
};

}  // namespace

std::unique_ptr<Importer> make_device_event_importer(const Importer::Context& context) {
  return std::make_unique<DeviceEventImporter>(context);
}

}  // namespace kernlane
