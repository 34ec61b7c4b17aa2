#pragma once

#include "formats/nsys/pass.h"

namespace kernlane::nsys {

inline constexpr std::string_view kCopies = "CUPTI_ACTIVITY_KIND_MEMCPY";

// The values of copyKind that are no copies, but the driver's moves of managed pages.
inline constexpr int64_t kMigrationToDevice = 11;
inline constexpr int64_t kMigrationToHost = 12;
inline constexpr int64_t kMigrationBetweenDevices = 13;

// Nsight has "unknown" last, and CUPTI has it first.
inline uint32_t cupti_memory_kind(int64_t kind) {
  constexpr int64_t kUnknown = 7;
  return kind >= 0 && kind < kUnknown ? static_cast<uint32_t>(kind) + 1 : 0;
}

void read_migrations(Pass& pass);

}  // namespace kernlane::nsys
