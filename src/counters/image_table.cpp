#include "counters/image_table.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <sstream>

#include "base/error.h"
#include "counters/catalogue.h"
#include "counters/image.h"
#include "model/metric_tables.h"

namespace kernlane::counters {
namespace {

std::vector<std::string> totals_held_by(const CuptiLibrary& cupti, const CounterImage& image,
                                        const Catalogue& chip) {
  std::vector<std::string> all;
  for (const BaseMetric& metric : chip.base_metrics()) {
    if (metric.type == MetricType::kCounter) all.push_back(metric.name + ".sum");
  }
  const std::vector<Measurement> measurements = evaluate_image(cupti, image, all);
  std::vector<std::string> held;
  for (size_t index = 0; index < all.size(); ++index) {
    const auto holds_it = [&](const Measurement& one) { return std::isfinite(one.values[index]); };
    if (std::ranges::any_of(measurements, holds_it)) held.push_back(all[index]);
  }
  return held;
}

// A recording may well have an empty image, but nobody keeps one as a file.
void pass_over_empty(const StoredImage& image) {
  if (!image.id)
    throw Error(image.origin, "it holds no values", "It is empty or cut short: record it again");
}

struct Evaluated {
  std::array<Cell, 5> place;  // The cells that all its rows share.
  std::shared_ptr<const Selection> selection;
  std::vector<size_t> shown;  // Of the selection's metrics.
  std::vector<Measurement> measurements;
  size_t first_row = 0;
};

class Evaluation {
 public:
  Evaluation(const CuptiLibrary& cupti, const SelectionRequest& asked, const NameFilter& filter)
      : cupti_(cupti), asked_(asked), filter_(filter) {}

  void add(const StoredImage& image, ResultTable& table) {
    const CounterImage view = image.view();
    if (image.lacks_a_part) throw Error(view.origin, "a part of it is lost", "Record it again");
    std::shared_ptr<const Selection> selection = select(image);
    if (selection == nullptr) return pass_over_empty(image);
    const auto number = [](std::optional<int64_t> value) { return value ? Cell{*value} : Cell{}; };
    Evaluated next{{number(image.pid), table.keep(image.origin), number(image.device),
                    number(image.id), table.keep(image.chip)},
                   selection,
                   {},
                   evaluate_image(cupti_, view, selection->raw_names()),
                   rows_};
    if (next.measurements.empty()) return pass_over_empty(image);
    for (size_t index = 0; const SelectedMetric& metric : selection->metrics()) {
      if (filter_.passes(metric.name, "", metric.description)) next.shown.push_back(index);
      ++index;
    }
    rows_ += next.shown.size() * next.measurements.size();
    if (rows_ != next.first_row) images_->push_back(std::move(next));
  }

  void make_rows(ResultTable& table) const {
    table.make_rows(rows_, [images = images_](size_t row, std::span<Cell> cells) {
      const Evaluated& image =
          *std::prev(std::ranges::upper_bound(*images, row, {}, &Evaluated::first_row));
      std::ranges::copy(image.place, cells.begin());
      fill_row(image, row - image.first_row, cells.subspan(image.place.size()));
    });
  }

 private:
  // Null if the image holds nothing.
  std::shared_ptr<const Selection> select(const StoredImage& image) {
    const Catalogue chip = catalogue_for(cupti_, image.view());
    SelectionRequest request{asked_.metrics, asked_.events, image.profiler, image.chip, false};
    if (request.metrics.empty() && request.events.empty()) {
      request.metrics = chip.known_among(image.metrics);
      if (request.metrics.empty()) request.metrics = totals_held_by(cupti_, image.view(), chip);
      if (request.metrics.empty()) return nullptr;
    }
    auto& selection = selections_[{image.chip, image.profiler, request.metrics}];
    if (selection == nullptr) selection = std::make_shared<Selection>(cupti_, request);
    return selection;
  }

  static void fill_row(const Evaluated& image, size_t row, std::span<Cell> cells) {
    constexpr double kLargestWhole = 0x1p62;
    const size_t index = row / image.shown.size();
    const Measurement& measurement = image.measurements[index];
    const size_t which = image.shown[row % image.shown.size()];
    const SelectedMetric& metric = image.selection->metrics()[which];
    const std::optional<double> value = image.selection->value(which, measurement.values);
    Cell cell = value ? Cell{*value} : Cell{};
    const bool is_whole = metric.kind == MetricKind::kInteger || metric.kind == MetricKind::kLevel;
    if (value && is_whole && std::abs(*value) < kLargestWhole) cell = static_cast<int64_t>(*value);
    set_cells(cells, {static_cast<int64_t>(index), text_cell(measurement.name),
                      unless_zero(static_cast<int64_t>(measurement.start)),
                      unless_zero(static_cast<int64_t>(measurement.end)), metric.name, cell,
                      text_cell(metric.unit), text_cell(value ? "" : "missing")});
  }

  const CuptiLibrary& cupti_;
  const SelectionRequest& asked_;
  const NameFilter& filter_;
  std::map<std::tuple<std::string, Profiler, std::vector<std::string>>,
           std::shared_ptr<const Selection>>
      selections_;
  std::shared_ptr<std::vector<Evaluated>> images_ = std::make_shared<std::vector<Evaluated>>();
  size_t rows_ = 0;
};

ResultTable start_table(std::span<const StoredImage> images) {
  const auto if_it_varies = [&](auto member) {
    const auto differs = [&](const StoredImage& image) {
      return image.*member != images[0].*member;
    };
    return std::ranges::any_of(images, differs) ? Priority::kEssential : Priority::kDataOnly;
  };
  const bool has_samples =
      std::ranges::count(images, Profiler::kPmSampling, &StoredImage::profiler) != 0;
  ResultTable table;
  table.key = "values";
  table.title = "Counter values";
  table.empty_reason = "The counter images hold no values that match.";
  table.add_fields(
      {{"process", "Process", Unit::kId, if_it_varies(&StoredImage::pid)},
       {"origin", "File", Unit::kOrigin, if_it_varies(&StoredImage::origin)},
       {"device", "GPU", Unit::kId, if_it_varies(&StoredImage::device)},
       {"image", "Image", Unit::kId, if_it_varies(&StoredImage::id)},
       {"chip", "Chip", Unit::kText, Priority::kLow},
       {"index", "Index", Unit::kId, has_samples ? Priority::kEssential : Priority::kDataOnly},
       {"range", "Range", Unit::kText, Priority::kVital},
       {"gpu_start_ns", "", Unit::kId, Priority::kDataOnly},
       {"gpu_end_ns", "", Unit::kId, Priority::kDataOnly},
       {"metric", "Metric", Unit::kLabel},
       {"value", "Value", Unit::kReal},
       {"unit", "Unit", Unit::kText, Priority::kHigh},
       {"state", "State", Unit::kText, Priority::kVital}});
  return table;
}

}  // namespace

CounterImage StoredImage::view() const {
  return {id ? fmt::format("{}, counter image {}", origin, *id) : origin,
          {reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size()},
          chip,
          profiler};
}

std::vector<StoredImage> images_in(const Trace& trace) {
  std::map<std::pair<SourceId, uint32_t>, std::map<uint32_t, metric::Image>> parts_by_image;
  trace.for_each_detail<metric::Image>([&](SourceId source, const metric::Image& row) {
    parts_by_image[{source, row.id}].emplace(row.part, row);
  });
  std::vector<StoredImage> images;
  for (const auto& [key, parts] : parts_by_image) {
    const Source& source = trace.sources[key.first.value];
    const metric::Image& first = parts.begin()->second;
    StoredImage& image = images.emplace_back(
        StoredImage{.origin = source.name,
                    .bytes = {},
                    .chip = std::string(first.chip),
                    .profiler = first.isSampled != 0 ? Profiler::kPmSampling : Profiler::kRange,
                    .process = source.process,
                    .device = first.deviceId,
                    .id = first.id,
                    .lacks_a_part = parts.rbegin()->first != parts.size() - 1});
    if (source.process.valid() && trace.processes.pid[source.process] != kNoNumber)
      image.pid = trace.processes.pid[source.process];
    std::istringstream names{std::string(first.metrics)};
    for (std::string name; std::getline(names, name, ',');) image.metrics.push_back(name);
    for (const auto& part : parts) image.bytes += part.second.data;
  }
  return images;
}

ResultTable image_table(const CuptiLibrary& cupti, std::span<const StoredImage> images,
                        const SelectionRequest& asked, const NameFilter& filter,
                        const std::function<void(const std::string&)>& warn) {
  list_chips(cupti);  // A CUPTI that is of no use is said once, not for each image.
  ResultTable table = start_table(images);
  Evaluation evaluation(cupti, asked, filter);
  size_t failures = 0;
  for (const StoredImage& image : images) {
    try {
      evaluation.add(image, table);
    } catch (const Error& error) {
      if (++failures == images.size()) throw;
      warn(error.what());
    }
  }
  evaluation.make_rows(table);
  return table;
}

}  // namespace kernlane::counters
