#include "record/counters/metric_rows.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <sstream>
#include <utility>

#include "base/bytes.h"
#include "model/counter_categories.h"
#include "model/event_tables.h"
#include "model/metric_tables.h"
#include "model/sampling.h"

namespace kernlane::record {
namespace {

using wire::Measure;

std::vector<double> none_collected(const counters::Selection& selection) {
  std::vector<double> raw(selection.raw_names().size(), std::numeric_limits<double>::quiet_NaN());
  return raw;
}

}  // namespace

bool MetricRows::add(const wire::CounterSetup& setup, std::string_view names) {
  const size_t comma = names.find(',');
  if (plan_.selection() == nullptr || comma == std::string_view::npos) return false;
  const std::vector<std::string>& known = plan_.selection()->raw_names();
  Device device{std::string(names.substr(0, comma)), std::string(names.substr(comma + 1)), {}};
  std::istringstream list(device.names);
  for (std::string name; std::getline(list, name, ',');) {
    const auto found = std::ranges::find(known, name);
    if (found == known.end()) return false;
    device.places.push_back(static_cast<size_t>(found - known.begin()));
  }
  tell_of_passes(setup.passes);
  tell_of_missing(device);
  devices_[setup.device] = std::move(device);
  return true;
}

void MetricRows::tell_of_passes(uint32_t passes) const {
  if (plan_.measure() == Measure::kKernels) {
    note_(fmt::format(
        "Each measured kernel runs alone{}, so the timeline is not that of a plain run. --kernels "
        "and --launch-count bound the cost.",
        passes > 1 ? fmt::format(" and is replayed for {} passes", passes) : ""));
  } else if (plan_.measure() == Measure::kRanges && passes > 1) {
    note_(fmt::format(
        "These metrics take {0} passes, so each measurement takes {0} ranges in a row, which must "
        "do the same work.",
        passes));
  }
}

void MetricRows::tell_of_missing(const Device& device) const {
  constexpr size_t kMostNamed = 5;
  const counters::Selection& selection = *plan_.selection();
  std::vector<double> raw = none_collected(selection);
  for (const size_t place : device.places) raw[place] = 1;
  std::vector<std::string> missing;
  for (size_t metric = 0; metric < selection.metrics().size(); ++metric) {
    if (!selection.value(metric, raw)) missing.push_back(selection.metrics()[metric].name);
  }
  if (missing.empty()) return;
  if (missing.size() > kMostNamed + 1) {
    missing[kMostNamed] = fmt::format("and {} more", missing.size() - kMostNamed);
    missing.resize(kMostNamed + 1);
  }
  note_(fmt::format("Missing, since {} {}: {}.", device.chip,
                    plan_.measure() == Measure::kCounterSamples
                        ? "cannot sample them in one pass with the rest"
                        : "lacks their counters",
                    fmt::join(missing, ", ")));
}

bool MetricRows::add(const wire::CounterValues& head, std::string_view rest) {
  if (plan_.selection() == nullptr) return false;
  const counters::Selection& selection = *plan_.selection();
  std::vector<double> raw = none_collected(selection);
  if (head.count != 0) {
    const auto device = devices_.find(head.device);
    if (device == devices_.end() || head.count != device->second.places.size() ||
        rest.size() < head.count * sizeof(double))
      return false;
    for (const size_t place : device->second.places) {
      raw[place] = load_little<double>(rest.data());
      rest.remove_prefix(sizeof(double));
    }
  }
  if (plan_.measure() == Measure::kCounterSamples) {
    add_readings(head, raw);
    return true;
  }
  if (!std::exchange(has_names_, true)) add_names();
  const field::String subject = writer_.string(rest);
  for (uint32_t id = 0; id < selection.metrics().size(); ++id) {
    const std::optional<double> value = selection.value(id, raw);
    const uint32_t collected = value ? 1 : 0;
    if (plan_.measure() == Measure::kKernels) {
      writer_.add(metric::OfKernel{head.correlation, subject, head.device, id, collected,
                                   value.value_or(0)});
    } else {
      writer_.add(metric::OfRange{head.start, head.end, subject, head.device, id, collected,
                                  value.value_or(0)});
    }
  }
  return true;
}

void MetricRows::add_names() {
  uint32_t id = 0;
  for (const counters::SelectedMetric& chosen : plan_.selection()->metrics()) {
    writer_.add(metric::Name{id++, chosen.name, chosen.unit, chosen.description,
                             static_cast<uint32_t>(chosen.kind), chosen.is_event ? 1U : 0U});
  }
}

// A count is what was added until the sample's end. Any other value holds from its start.
void MetricRows::add_readings(const wire::CounterValues& head, std::span<const double> raw) {
  const counters::Selection& selection = *plan_.selection();
  for (size_t metric = 0; metric < selection.metrics().size(); ++metric) {
    const std::optional<double> value = selection.value(metric, raw);
    if (!value) continue;
    const counters::SelectedMetric& chosen = selection.metrics()[metric];
    const bool is_count = chosen.kind == counters::MetricKind::kInteger;
    const auto [series, is_new] =
        series_.try_emplace({head.device, metric}, static_cast<uint32_t>(series_.size()));
    if (is_new) {
      writer_.add(event::Series{
          series->second, event::kOwnProcess, head.device, writer_.string(kGpuMetricsCategory),
          writer_.string(chosen.name), writer_.string(chosen.unit),
          static_cast<uint32_t>(is_count ? CounterClass::kDelta : CounterClass::kAbsolute)});
    }
    writer_.add(event::Reading{is_count ? head.end : head.start, series->second, *value});
  }
}

bool MetricRows::add_image_part(const wire::Part& part, std::string_view bytes) {
  const auto device = devices_.find(static_cast<uint32_t>(part.device));
  if (device == devices_.end()) return false;
  if (const std::optional<std::string> image = images_.add(part, bytes)) {
    store_in_parts(*image, [&](uint32_t number, std::string_view data) {
      writer_.add(metric::Image{static_cast<uint32_t>(part.id), number, device->first,
                                device->second.chip, 0, device->second.names, data});
    });
  }
  return true;
}

}  // namespace kernlane::record
