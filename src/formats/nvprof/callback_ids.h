#pragma once

#include <optional>
#include <string_view>

#include "model/core_tables.h"

namespace kernlane::nvprof {

struct Callback {
  ApiKind kind;
  uint32_t id;

  // nvprof's last release lacks the calls that CUDA 13 added.
  bool is_known_to_nvprof() const { return id < (kind == ApiKind::kRuntime ? 487U : 784U); }
};

inline constexpr std::string_view kNewCalls =
    "API calls that are newer than nvprof, which cannot name them";

// The first id that CUPTI gave to a function of the runtime or the driver.
std::optional<Callback> find_callback(std::string_view name);

}  // namespace kernlane::nvprof
