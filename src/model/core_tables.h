#pragma once

// The tables that analyses read, whatever the format. Rows are in the order of the input, not of
// time. Times are on the source's clock, and no row ends before it starts.

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>

#include "base/time.h"
#include "model/column.h"
#include "model/ids.h"
#include "model/sampling.h"

namespace kernlane {

// For numbers that the vendor assigns, such as a context's.
inline constexpr uint32_t kNoNumber = UINT32_MAX;
// The end of an allocation that was never freed.
inline constexpr Nanos kNever = kLatest;
inline constexpr uint64_t kNoGuid = UINT64_MAX;
inline constexpr int64_t kNotCounted = -1;

// The domain of Arm NN's ranges, and the category of a GPU's sensors.
inline constexpr std::string_view kArmnnDomain = "Arm NN";
inline constexpr std::string_view kEnvironmentCategory = "Environment";

enum class OpKind : uint8_t { kKernel, kMemcpy, kMemset, kGraph };
enum class ApiKind : uint8_t { kRuntime, kDriver };
enum class RangeKind : uint8_t { kRange, kMark, kOpenAcc, kOpenMp, kNetwork, kInference, kLayer };
// In CUPTI's order.
enum class MemoryKind : uint8_t {
  kUnknown,
  kPageable,
  kPinned,
  kDevice,
  kArray,
  kManaged,
  kDeviceStatic,
  kManagedStatic,
  kNone
};
// The unified-memory kinds are in CUPTI's order.
enum class DeviceEventKind : uint8_t {
  kUnknown,
  kHostToDevice,
  kDeviceToHost,
  kCpuFault,
  kGpuFaults,
  kThrashing,
  kThrottling,
  kRemoteMap,
  kDeviceToDevice,
  kPreemption,
  kReading
};

constexpr bool is_unified_memory(DeviceEventKind kind) {
  return kind < DeviceEventKind::kPreemption;
}
constexpr bool is_migration(DeviceEventKind kind) {
  using enum DeviceEventKind;
  return kind == kHostToDevice || kind == kDeviceToHost || kind == kDeviceToDevice;
}
constexpr bool has_duration(DeviceEventKind kind) {
  return is_migration(kind) || kind == DeviceEventKind::kGpuFaults ||
         kind == DeviceEventKind::kThrottling;
}
constexpr bool has_size(DeviceEventKind kind) {
  return is_migration(kind) || kind == DeviceEventKind::kThrashing ||
         kind == DeviceEventKind::kRemoteMap;
}

using Dimensions = std::array<uint32_t, 3>;

// clang-format off
#define KERNLANE_PROCESSES(C) \
  C(SourceId, source) \
  C(uint32_t, pid)              /* kNoNumber if the source does not say */ \
  C(StringId, command)
#define KERNLANE_THREADS(C) \
  C(ProcessId, process) \
  C(int64_t, tid) \
  C(StringId, name)
// A device as one process sees it.
#define KERNLANE_DEVICES(C) \
  C(ProcessId, process) \
  C(uint32_t, ordinal) \
  C(StringId, name) \
  C(StringId, label)            /* The name that the program gave it */
#define KERNLANE_STREAMS(C) \
  C(ProcessId, process) \
  C(uint32_t, context) \
  C(uint32_t, number) \
  C(StringId, name)
#define KERNLANE_SHAPES(C) \
  C(Dimensions, grid) \
  C(Dimensions, block) \
  C(uint32_t, registers) \
  C(uint32_t, static_shared_bytes) \
  C(uint32_t, dynamic_shared_bytes) \
  C(uint32_t, local_bytes_per_thread)
#define KERNLANE_GPU_OPS(C) \
  C(Nanos, start) \
  C(Nanos, end) \
  C(OpKind, kind) \
  C(StringId, name)             /* Mangled */ \
  C(DeviceId, device) \
  C(bool, launched_by_device) \
  C(uint32_t, correlation)      /* Needs::links */ \
  C(ApiCallId, launch)          /* Needs::links */ \
  C(StreamId, stream)           /* Needs::streams */ \
  C(ShapeId, shape)             /* Needs::shapes */ \
  C(int64_t, grid_id)           /* Needs::grids; 0 if there is none */ \
  C(int64_t, parent_grid_id)    /* Needs::grids */
// The operations that move or set memory, in the order of GpuOps.
#define KERNLANE_COPIES(C) \
  C(GpuOpId, op)                /* Needs::copies, as are the rest */ \
  C(int64_t, bytes) \
  C(MemoryKind, from_memory) \
  C(MemoryKind, to_memory) \
  C(DeviceId, from_device)      /* Copies between peers only */ \
  C(DeviceId, to_device)
// The operations that a graph launch ran, in the order of GpuOps, if their capture was recorded.
#define KERNLANE_REPLAYS(C) \
  C(GpuOpId, op)                /* Needs::links, as are the rest */ \
  C(ThreadId, capture_thread) \
  C(Nanos, capture_time) \
  C(uint32_t, launch_position)  /* In Trace::launch_order; kNoNumber if it has no launch */
#define KERNLANE_API_CALLS(C) \
  C(Nanos, start) \
  C(Nanos, end) \
  C(ApiKind, kind) \
  C(StringId, name)             /* Without _vN, _ptsz and _ptds */ \
  C(ThreadId, thread) \
  C(uint32_t, correlation)      /* Needs::links */ \
  C(uint32_t, status)           /* Needs::statuses */
#define KERNLANE_RANGES(C) \
  C(Nanos, start) \
  C(Nanos, end) \
  C(RangeKind, kind) \
  C(StringId, name) \
  C(StringId, domain)           /* None for the default domain */ \
  C(ThreadId, thread)           /* The one that started it */ \
  C(uint32_t, first_launch)     /* Needs::links; a slice of Trace::launch_order */ \
  C(uint32_t, end_launch) \
  C(uint32_t, first_capture)    /* Needs::links; a slice of Trace::capture_order */ \
  C(uint32_t, end_capture)
#define KERNLANE_ARGUMENTS(C) \
  C(RangeId, range) \
  C(StringId, key) \
  C(StringId, value)
#define KERNLANE_SYNCS(C) \
  C(Nanos, start) \
  C(Nanos, end) \
  C(StringId, name) \
  C(ProcessId, process) \
  C(StreamId, stream) \
  C(uint32_t, event) \
  C(uint32_t, correlation)
// What happens on a device without being launched: unified memory, preemption, sensor readings.
#define KERNLANE_DEVICE_EVENTS(C) \
  C(Nanos, start) \
  C(Nanos, end) \
  C(DeviceEventKind, kind) \
  C(StringId, name) \
  C(ProcessId, process) \
  C(DeviceId, device)           /* None for the CPU. With a peer, this is the origin. */ \
  C(DeviceId, peer) \
  C(int64_t, amount)            /* Faults for kGpuFaults, the grid for kPreemption, else bytes */ \
  C(uint64_t, address) \
  C(uint64_t, contenders)       /* kThrashing: one bit for each device ordinal */ \
  C(bool, on_cpu) \
  C(StringId, detail)
#define KERNLANE_ALLOCATIONS(C) \
  C(Nanos, start) \
  C(Nanos, end)                 /* kNever if it was not freed */ \
  C(MemoryKind, kind) \
  C(StringId, name) \
  C(ProcessId, process) \
  C(DeviceId, device)           /* None for host memory */ \
  C(uint64_t, address) \
  C(int64_t, bytes)
#define KERNLANE_OVERHEADS(C) \
  C(Nanos, start) \
  C(Nanos, end) \
  C(StringId, name) \
  C(ProcessId, process)
// One connection of Arm NN. A process can have several, each with its own counters.
#define KERNLANE_RUNTIMES(C) \
  C(ProcessId, process) \
  C(uint32_t, number)           /* From 0 in its process */ \
  C(int64_t, inferences_run)    /* By Arm NN's own counter, or kNotCounted */ \
  C(StringId, software) \
  C(StringId, hardware)
#define KERNLANE_COUNTER_DEVICES(C) \
  C(RuntimeId, runtime) \
  C(uint32_t, uid) \
  C(StringId, name) \
  C(uint32_t, cores)
#define KERNLANE_COUNTER_SETS(C) \
  C(RuntimeId, runtime) \
  C(uint32_t, uid) \
  C(StringId, name) \
  C(uint32_t, count)            /* How many of its counters can be active together */
#define KERNLANE_COUNTER_CATEGORIES(C) \
  C(RuntimeId, runtime) \
  C(StringId, name) \
  C(uint32_t, device_uid)       /* Up to 20.02; 0 for none */ \
  C(uint32_t, set_uid)
#define KERNLANE_COUNTERS(C) \
  C(ProcessId, process) \
  C(StringId, category) \
  C(StringId, name) \
  C(StringId, description) \
  C(StringId, unit) \
  C(CounterClass, counter_class) \
  C(Interpolation, interpolation) \
  C(double, multiplier) \
  C(DeviceId, device)           /* The GPU, if it is of one */ \
  C(RuntimeId, runtime)         /* Arm NN's counters only, as are the rest */ \
  C(uint32_t, uid) \
  C(uint32_t, max_uid)          /* It has a UID for each core */ \
  C(uint32_t, device_uid)       /* 0 for none */ \
  C(uint32_t, set_uid)
#define KERNLANE_SAMPLES(C) \
  C(Nanos, time) \
  C(CounterId, counter) \
  C(double, value)              /* Scaled, and a change if the counter is a delta */ \
  C(uint32_t, raw)              /* As Arm NN sent it */ \
  C(uint16_t, core) \
  C(Sampling, sampling) \
  C(uint64_t, job)
#define KERNLANE_NETWORKS(C) \
  C(RuntimeId, runtime) \
  C(uint64_t, guid) \
  C(RangeId, range)             /* None if its load was not seen */
#define KERNLANE_LAYERS(C) \
  C(RuntimeId, runtime) \
  C(NetworkId, network)         /* None if that is not known */ \
  C(uint64_t, guid)             /* kNoGuid if it stands for a layer that was lost */ \
  C(StringId, name) \
  C(StringId, backend)
#define KERNLANE_CONNECTIONS(C) \
  C(LayerId, producer) \
  C(LayerId, consumer)
// An input or output layer has a new one for each inference.
#define KERNLANE_WORKLOADS(C) \
  C(LayerId, layer) \
  C(uint64_t, guid) \
  C(StringId, backend)
#define KERNLANE_INFERENCES(C) \
  C(RangeId, range) \
  C(RuntimeId, runtime) \
  C(NetworkId, network)         /* None if that is not known */ \
  C(uint64_t, guid)
#define KERNLANE_EXECUTIONS(C) \
  C(RangeId, range) \
  C(InferenceId, inference)     /* None if that is not known */ \
  C(WorkloadId, workload) \
  C(uint64_t, guid)
// clang-format on

KERNLANE_CORE_TABLE(Processes, ProcessId, KERNLANE_PROCESSES);
KERNLANE_CORE_TABLE(Threads, ThreadId, KERNLANE_THREADS);
KERNLANE_CORE_TABLE(Devices, DeviceId, KERNLANE_DEVICES);
KERNLANE_CORE_TABLE(Streams, StreamId, KERNLANE_STREAMS);
KERNLANE_CORE_TABLE(Shapes, ShapeId, KERNLANE_SHAPES);
KERNLANE_CORE_TABLE(GpuOps, GpuOpId, KERNLANE_GPU_OPS);
KERNLANE_CORE_TABLE(Copies, CopyId, KERNLANE_COPIES);
KERNLANE_CORE_TABLE(Replays, ReplayId, KERNLANE_REPLAYS);
KERNLANE_CORE_TABLE(ApiCalls, ApiCallId, KERNLANE_API_CALLS);
KERNLANE_CORE_TABLE(Ranges, RangeId, KERNLANE_RANGES);
KERNLANE_CORE_TABLE(Arguments, ArgumentId, KERNLANE_ARGUMENTS);
KERNLANE_CORE_TABLE(Syncs, SyncId, KERNLANE_SYNCS);
KERNLANE_CORE_TABLE(DeviceEvents, DeviceEventId, KERNLANE_DEVICE_EVENTS);
KERNLANE_CORE_TABLE(Allocations, AllocationId, KERNLANE_ALLOCATIONS);
KERNLANE_CORE_TABLE(Overheads, OverheadId, KERNLANE_OVERHEADS);
KERNLANE_CORE_TABLE(Counters, CounterId, KERNLANE_COUNTERS);
KERNLANE_CORE_TABLE(Samples, SampleId, KERNLANE_SAMPLES);
KERNLANE_CORE_TABLE(Runtimes, RuntimeId, KERNLANE_RUNTIMES);
KERNLANE_CORE_TABLE(CounterDevices, CounterDeviceId, KERNLANE_COUNTER_DEVICES);
KERNLANE_CORE_TABLE(CounterSets, CounterSetId, KERNLANE_COUNTER_SETS);
KERNLANE_CORE_TABLE(CounterCategories, CounterCategoryId, KERNLANE_COUNTER_CATEGORIES);
KERNLANE_CORE_TABLE(Networks, NetworkId, KERNLANE_NETWORKS);
KERNLANE_CORE_TABLE(Layers, LayerId, KERNLANE_LAYERS);
KERNLANE_CORE_TABLE(Connections, ConnectionId, KERNLANE_CONNECTIONS);
KERNLANE_CORE_TABLE(Workloads, WorkloadId, KERNLANE_WORKLOADS);
KERNLANE_CORE_TABLE(Inferences, InferenceId, KERNLANE_INFERENCES);
KERNLANE_CORE_TABLE(Executions, ExecutionId, KERNLANE_EXECUTIONS);

}  // namespace kernlane
