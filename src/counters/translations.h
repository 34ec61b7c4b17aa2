#pragma once

// nvprof's metrics and events, as formulas of the metrics that CUPTI has today.

#include <cstdint>
#include <span>
#include <string_view>

namespace kernlane::counters {

// Numbered as in the MetricName table.
enum class MetricKind : uint8_t { kReal, kInteger, kPercent, kBytesPerSecond, kLevel };

struct Translation {
  std::string_view name;
  MetricKind kind;
  std::string_view description;
  // In nvprof's scale, but that of a level is a percentage.
  std::string_view formula;
};

// Those that have an equivalent, by name. These need no CUPTI.
std::span<const Translation> metric_translations();
std::span<const Translation> event_translations();
// The rest of nvprof's names.
std::span<const std::string_view> metrics_without_equivalent();
std::span<const std::string_view> events_without_equivalent();

// "%", "bytes/s", "level", or nothing.
std::string_view unit_of(MetricKind kind);

}  // namespace kernlane::counters
