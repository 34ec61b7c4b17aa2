#pragma once

// What the detail tables say about the GPUs and their links.

#include <optional>
#include <string>
#include <vector>

#include "analysis/scope.h"
#include "model/activity.h"

namespace kernlane {

struct Attribute {
  std::string name;
  int64_t value;
};

struct Gpu {
  DeviceId id;
  std::optional<activity::Device> record;
  // Where the record lies. Only CUPTI fills all its columns.
  const Batch* batch = nullptr;
  size_t row = 0;
  std::vector<Attribute> attributes;  // Those queried beside the record.
};

struct LinkEnd {
  std::optional<uint32_t> ordinal;  // If it is a GPU that the process sees.
  std::string name;
  std::string ports;
};

struct Interconnect {
  enum class Kind : uint8_t { kNvLink, kPcie };
  Kind kind;
  ProcessId process;
  LinkEnd from;
  LinkEnd to;
  uint32_t generation = 0;  // 0 where the record does not say, as are the rest.
  uint32_t width = 0;       // Links or lanes.
  double bytes_per_second = 0;
  std::string features;
};

// The chosen GPUs, by process and ordinal.
std::vector<Gpu> list_gpus(const Scope& scope);
// The links of the chosen processes.
std::vector<Interconnect> list_interconnects(const Scope& scope);

}  // namespace kernlane
