// Reads allocations, and the migrations and faults of unified memory.

#include "formats/nsys/memory.h"

#include "model/core_tables.h"

namespace kernlane::nsys {
namespace {

using activity::UnifiedMemoryCounter;

constexpr std::string_view kAllocations = "CUDA_GPU_MEMORY_USAGE_EVENTS";
constexpr std::string_view kCpuFaults = "CUDA_UM_CPU_PAGE_FAULT_EVENTS";
constexpr std::string_view kGpuFaults = "CUDA_UM_GPU_PAGE_FAULT_EVENTS";

uint64_t unsigned_in(const Record& row, std::string_view column) {
  return static_cast<uint64_t>(row.integer(column));
}

UnifiedMemoryCounter counter_of(Pass& pass, const Record& row, DeviceEventKind kind) {
  const TimeSpan times = has_duration(kind) ? pass.times(row) : TimeSpan{pass.instant(row), 0};
  return {.counterKind = static_cast<uint32_t>(kind),
          .value = unsigned_in(row, "value"),
          .start = times.start,
          .end = times.end,
          .address = unsigned_in(row, "address"),
          .srcId = row.word("deviceId"),
          .dstId = row.word("deviceId"),
          .processId = pass.processes.of(row.integer("globalPid")),
          .flags = row.word("flags")};
}

void read_faults(Pass& pass) {
  pass.tables.claim(kCpuFaults, {"start"});
  pass.tables.claim(kGpuFaults, {"start", "end"});
  if (!pass.wants<UnifiedMemoryCounter>()) return;
  const Picks picks = {"start",
                       "end",
                       "globalPid",
                       "deviceId",
                       "address",
                       {"originalFaultPc", "value"},
                       {"numberOfPageFaults", "value"},
                       {"faultAccessType", "flags"}};
  pass.tables.for_each(kCpuFaults, picks, [&](const Record& row) {
    pass.writer.add(counter_of(pass, row, DeviceEventKind::kCpuFault));
  });
  pass.tables.for_each(kGpuFaults, picks, [&](const Record& row) {
    pass.writer.add(counter_of(pass, row, DeviceEventKind::kGpuFaults));
  });
}

void read_allocations(Pass& pass) {
  pass.tables.claim(kAllocations, {"start", "bytes", "memoryOperationType"});
  if (!pass.wants<activity::Memory2>()) return;
  const Picks picks = {"start",
                       "globalPid",
                       "deviceId",
                       "contextId",
                       "streamId",
                       "address",
                       "pc",
                       "bytes",
                       "memKind",
                       "memoryOperationType",
                       "correlationId",
                       {"name", Storage::kText}};
  pass.tables.for_each(kAllocations, picks, [&](const Record& row) {
    pass.writer.add(activity::Memory2{
        .memoryOperationType = row.word("memoryOperationType") + 1,  // CUPTI counts from 1.
        .memoryKind = cupti_memory_kind(row.integer("memKind", -1)),
        .correlationId = row.word("correlationId"),
        .address = unsigned_in(row, "address"),
        .bytes = unsigned_in(row, "bytes"),
        .timestamp = pass.instant(row),
        .PC = unsigned_in(row, "pc"),
        .processId = pass.processes.of(row.integer("globalPid")),
        .deviceId = row.word("deviceId", kNoNumber),
        .contextId = row.word("contextId"),
        .streamId = row.word("streamId", kNoNumber),
        .name = pass.strings.of_text(row.text("name"))});
  });
}

}  // namespace

void read_migrations(Pass& pass) {
  if (!pass.wants<UnifiedMemoryCounter>()) return;
  const Picks picks = {"start",
                       "end",
                       "globalPid",
                       "deviceId",
                       "copyKind",
                       "srcDeviceId",
                       "dstDeviceId",
                       {"bytes", "value"},
                       {"virtualAddress", "address"},
                       {"migrationCause", "flags"}};
  pass.tables.for_each(kCopies, picks, [&](const Record& row) {
    const int64_t kind = row.integer("copyKind");
    if (kind == kMigrationToDevice) {
      pass.writer.add(counter_of(pass, row, DeviceEventKind::kHostToDevice));
    } else if (kind == kMigrationToHost) {
      pass.writer.add(counter_of(pass, row, DeviceEventKind::kDeviceToHost));
    } else if (kind == kMigrationBetweenDevices) {
      UnifiedMemoryCounter counter = counter_of(pass, row, DeviceEventKind::kDeviceToDevice);
      counter.srcId = row.word("srcDeviceId", counter.srcId);
      counter.dstId = row.word("dstDeviceId", counter.dstId);
      pass.writer.add(counter);
    }
  });
}

void read_memory(Pass& pass) {
  read_faults(pass);
  read_allocations(pass);
}

}  // namespace kernlane::nsys
