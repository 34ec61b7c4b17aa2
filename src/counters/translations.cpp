#include "counters/translations.h"

#include <algorithm>
#include <array>
#include <vector>

#include "model/metric_values.h"

namespace kernlane::counters {
namespace {

// Each line has a name and, if that has an equivalent, its kind, formula and description, with tabs
// between. docs/counters.md says where they depart from NVIDIA's mapping.
constexpr std::string_view kMetrics =
#include "nvprof_metrics.inc"
    ;
constexpr std::string_view kEvents =
#include "nvprof_events.inc"
    ;

std::string_view take_until(char end, std::string_view& text) {
  const std::string_view taken = text.substr(0, text.find(end));
  text.remove_prefix(std::min(taken.size() + 1, text.size()));
  return taken;
}

MetricKind kind_named(std::string_view name) {
  static constexpr auto kNames =
      std::to_array<std::string_view>({"real", "integer", "percent", "throughput", "level"});
  return static_cast<MetricKind>(std::ranges::find(kNames, name) - kNames.begin());
}

struct Names {
  explicit Names(std::string_view lines) {
    while (!lines.empty()) {
      std::string_view line = take_until('\n', lines);
      const std::string_view name = take_until('\t', line);
      if (line.empty()) {
        without_equivalent.push_back(name);
        continue;
      }
      const MetricKind kind = kind_named(take_until('\t', line));
      const std::string_view formula = take_until('\t', line);
      translations.push_back({name, kind, line, formula});
    }
  }

  std::vector<Translation> translations;
  std::vector<std::string_view> without_equivalent;
};

const Names& metrics() {
  static const Names names(kMetrics);
  return names;
}

const Names& events() {
  static const Names names(kEvents);
  return names;
}

}  // namespace

std::span<const Translation> metric_translations() { return metrics().translations; }
std::span<const Translation> event_translations() { return events().translations; }
std::span<const std::string_view> metrics_without_equivalent() {
  return metrics().without_equivalent;
}
std::span<const std::string_view> events_without_equivalent() {
  return events().without_equivalent;
}

std::string_view unit_of(MetricKind kind) {
  return kernlane::unit_of(recorded_kind(static_cast<uint32_t>(kind)));
}

}  // namespace kernlane::counters
