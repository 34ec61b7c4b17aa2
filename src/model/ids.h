#pragma once

#include "base/id.h"

namespace kernlane {

// One process's records in one input file. Correlation, stream and string numbers in records mean
// something only within their source.
using SourceId = Id<struct SourceTag>;

using StringId = Id<struct StringTag>;
using ProcessId = Id<struct ProcessTag>;
using ThreadId = Id<struct ThreadTag>;
using DeviceId = Id<struct DeviceTag>;
using StreamId = Id<struct StreamTag>;
using ShapeId = Id<struct ShapeTag>;
using GpuOpId = Id<struct GpuOpTag>;
using CopyId = Id<struct CopyTag>;
using ReplayId = Id<struct ReplayTag>;
using ApiCallId = Id<struct ApiCallTag>;
using RangeId = Id<struct RangeTag>;
using GpuRangeId = Id<struct GpuRangeTag>;
using ArgumentSetId = Id<struct ArgumentSetTag>;
using ArgumentId = Id<struct ArgumentTag>;
using SyncId = Id<struct SyncTag>;
using DeviceEventId = Id<struct DeviceEventTag>;
using AllocationId = Id<struct AllocationTag>;
using OverheadId = Id<struct OverheadTag>;
using CounterId = Id<struct CounterTag>;
using SampleId = Id<struct SampleTag>;
using RuntimeId = Id<struct RuntimeTag>;
using CounterDeviceId = Id<struct CounterDeviceTag>;
using CounterSetId = Id<struct CounterSetTag>;
using CounterCategoryId = Id<struct CounterCategoryTag>;
using NetworkId = Id<struct NetworkTag>;
using LayerId = Id<struct LayerTag>;
using ConnectionId = Id<struct ConnectionTag>;
using WorkloadId = Id<struct WorkloadTag>;
using InferenceId = Id<struct InferenceTag>;
using ExecutionId = Id<struct ExecutionTag>;

}  // namespace kernlane
