#pragma once

// Names for CUPTI's numbers, with no CUDA installed. A number that has none is shown as itself.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "model/blobs.h"
#include "model/core_tables.h"

namespace kernlane {

// As the program calls it: "cudaLaunchKernel" for CUPTI's "cudaLaunchKernel_ptsz_v7000".
std::string api_call_name(ApiKind kind, uint32_t callback_id);
std::string_view without_api_suffixes(std::string_view name);

// The metrics and events of GPUs before Turing.
struct LegacyMetric {
  std::string_view name;
  ValueKind kind;
};
std::optional<LegacyMetric> find_metric(uint32_t id);
std::string metric_name(uint32_t id);
std::string event_name(uint32_t id);
// nvprof's "Metric Description". Empty if the id is not listed.
std::string_view metric_title(uint32_t id);
// A name has an id for each architecture. These give that of the latest.
std::optional<uint32_t> find_metric_id(std::string_view name);
std::optional<uint32_t> find_event_id(std::string_view name);

std::string device_attribute_name(bool of_driver, uint32_t attribute);

enum class CuptiEnum : uint8_t {
  kCacheConfig,
  kCopyKind,
  kMigrationCause,
  kFaultAccess,
  kRemoteMapCause,
  kOpenAccEvent,
  kOpenMpEvent,
  kPreemption,
  kStallReason,
  kSynchronization,
};
std::string enum_name(CuptiEnum which, uint32_t value);
std::string overhead_name(uint32_t kind);

MemoryKind memory_kind(int64_t cupti_kind);
std::string_view name_of(MemoryKind kind);
std::string_view name_of(OpKind kind);
std::string_view name_of(ApiKind kind);
std::string_view name_of(RangeKind kind);
std::string_view name_of(CounterClass counter_class);
std::string_view name_of(Interpolation interpolation);
std::string_view name_of(Sampling sampling);

}  // namespace kernlane
