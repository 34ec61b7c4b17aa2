#include "formats/nsys/gpu_metrics.h"

#include <fmt/core.h>

#include "model/core_tables.h"
#include "model/counter_categories.h"

namespace kernlane::nsys {
namespace {

constexpr std::string_view kReadings = "GPU_METRICS";

// The GPU's id is the last byte of a typeId.
Key<3> key_of(const Record& row) {
  const int64_t type = row.integer("typeId");
  return {static_cast<uint32_t>(type) & 0xffU, static_cast<uint32_t>(type >> 8),
          row.word("metricId")};
}

// "%" for "SMs Active [Throughput %]".
std::string_view unit_of(std::string_view name) {
  const size_t bracket = name.rfind('[');
  if (bracket == std::string_view::npos || !name.ends_with(']')) return "";
  return name.ends_with("%]") ? "%" : name.substr(bracket + 1, name.size() - bracket - 2);
}

struct Series {
  uint32_t id;
  bool is_clock;
};

// Clocks are labelled MHz, but stored in Hz, and wrapped to a signed word.
double value_of(const Series& series, int64_t stored) {
  constexpr int64_t kMostMegahertz = 100'000;
  const bool is_hertz = series.is_clock && (stored < 0 || stored > kMostMegahertz);
  return is_hertz ? static_cast<uint32_t>(stored) / 1e6 : static_cast<double>(stored);
}

}  // namespace

void read_gpu_metrics(Pass& pass, const std::map<uint32_t, GpuView>& views) {
  pass.tables.claim(kReadings, {"timestamp", "metricId", "value"});
  if (!pass.wants<event::Reading>()) return;
  std::map<std::array<uint32_t, 3>, std::string> names;
  pass.tables.for_each(
      "TARGET_INFO_GPU_METRICS", {"typeId", "metricId", {"metricName", Storage::kText}},
      [&](const Record& row) { names[key_of(row).parts] = row.text("metricName"); });

  KeyMap<Key<3>, Series> known;
  const auto describe = [&](const Key<3>& key) {
    const uint32_t gpu = key.parts[0];
    const std::string& name =
        names.try_emplace(key.parts, fmt::format("metric {}", key.parts[2])).first->second;
    const auto view = views.find(gpu);
    const bool is_seen = view != views.end();
    const Series series{static_cast<uint32_t>(known.size()), unit_of(name) == "MHz"};
    pass.writer.add(
        event::Series{series.id, is_seen ? view->second.process : event::kOwnProcess,
                      is_seen ? view->second.ordinal : kNoNumber,
                      pass.strings.of_text(is_seen ? std::string(kGpuMetricsCategory)
                                                   : fmt::format("{}{}", kUnseenGpuCategory, gpu)),
                      pass.strings.of_text(name), pass.strings.of_text(unit_of(name)),
                      static_cast<uint32_t>(CounterClass::kAbsolute)});
    return series;
  };
  pass.tables.for_each(kReadings, {"timestamp", "typeId", "metricId", "value"},
                       [&](const Record& row) {
                         if (!row.has("value")) return;
                         const Key<3> key = key_of(row);
                         const Series series = known.get(key, [&] { return describe(key); });
                         pass.writer.add(event::Reading{pass.instant(row, "timestamp"), series.id,
                                                        value_of(series, row.integer("value"))});
                       });
}

}  // namespace kernlane::nsys
