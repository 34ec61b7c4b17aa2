#include "counters/chip_directory.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "counters/catalogue.h"
#include "model/names.h"

namespace kernlane::counters {
namespace {

constexpr int64_t kDeviceUid = 1;

std::string_view name_of(MetricList list) {
  if (list == MetricList::kSass) return "sass";
  return list == MetricList::kRange ? "range" : "pm-sampling";
}

// A chip belongs to no process, so the three columns that every row starts with are blank.
ResultTable start_table(std::string key, std::string title, std::initializer_list<Field> fields) {
  ResultTable table;
  table.key = std::move(key);
  table.title = std::move(title);
  for (const std::string_view blank : {"process", "origin", "runtime"})
    table.add_fields({{blank, "", Unit::kText, Priority::kDataOnly}});
  table.add_fields(fields);
  return table;
}

void add_row(ResultTable& table, std::initializer_list<Cell> cells) {
  table.add_cells({{}, {}, {}});
  table.add_cells(cells);
}

std::string_view look_up(const std::map<std::string_view, std::string_view>& texts,
                         std::string_view key) {
  const auto found = texts.find(key);
  return found != texts.end() ? found->second : "";
}

std::string_view architecture_of(std::string_view chip) {
  return look_up({{"GV", "Volta"},
                  {"TU", "Turing"},
                  {"GA", "Ampere"},
                  {"AD", "Ada"},
                  {"GH", "Hopper"},
                  {"GB", "Blackwell"}},
                 chip.substr(0, 2));
}

std::string_view products_with(std::string_view chip) {
  return look_up({{"GV100", "V100"},
                  {"GV11B", "Jetson Xavier"},
                  {"TU102", "RTX 2080 Ti"},
                  {"TU104", "T4"},
                  {"GA100", "A100, A30"},
                  {"GA102", "A10, A40, RTX 3090"},
                  {"GA10B", "Jetson Orin"},
                  {"GH100", "H100, H200, GH200"},
                  {"AD102", "L40, RTX 4090"},
                  {"AD104", "L4"},
                  {"GB100", "B200, GB200"},
                  {"GB202", "RTX 5090"}},
                 chip);
}

}  // namespace

ChipDirectory::ChipDirectory(const CuptiLibrary& cupti, DirectoryRequest request,
                             const NameFilter& filter)
    : cupti_(cupti), request_(std::move(request)), is_filtered_(!filter.is_empty()) {
  if (request_.list != MetricList::kSass) {
    read_catalogue(filter);
  } else {
    for (const auto& [name, description] : list_sass_metrics(cupti, request_.chip)) {
      const std::string category = name.substr(0, name.find("__"));
      if (filter.passes(name, category, description))
        entries_.push_back({category, name, description, "", MetricType::kCounter});
    }
  }
  std::ranges::sort(entries_, {},
                    [](const Entry& row) { return std::tie(row.category, row.name); });
}

void ChipDirectory::read_catalogue(const NameFilter& filter) {
  const Catalogue chip = Catalogue::require(cupti_, request_.chip, profiler_of(request_.list));
  for (const BaseMetric& metric : chip.base_metrics()) {
    // Before release 13, CUPTI describes only whole names.
    const std::vector<std::string> suffixes =
        request_.has_suffixes ? chip.suffixes(metric)
                              : std::vector{std::string(usual_suffix(metric.type))};
    for (const std::string& suffix : suffixes) {
      const auto found = chip.properties(metric.name + suffix).value_or(MetricProperties{});
      const std::string name = request_.has_suffixes ? metric.name + suffix : metric.name;
      // Only a counter's plain totals add up over time.
      const bool adds_up = std::ranges::count(suffix, '.') == 1;
      if (filter.passes(name, found.hardware_unit, found.description)) {
        entries_.push_back({found.hardware_unit, name, found.description, found.dimension,
                            adds_up ? metric.type : MetricType::kRatio});
      }
    }
  }
}

std::vector<std::span<const ChipDirectory::Entry>> ChipDirectory::by_category() const {
  std::vector<std::span<const Entry>> categories;
  for (auto first = entries_.begin(); first != entries_.end();) {
    const auto end = std::ranges::upper_bound(entries_, first->category, {}, &Entry::category);
    categories.emplace_back(first, end);
    first = end;
  }
  return categories;
}

std::string ChipDirectory::why_empty() const {
  return fmt::format("{} has no {} metrics{}.", request_.chip, name_of(request_.list),
                     is_filtered_ ? " that match" : "");
}

ResultTable ChipDirectory::devices() const {
  ResultTable table = start_table("devices", "Devices",
                                  {{"name", "Name", Unit::kLabel},
                                   {"uid", "UID", Unit::kId},
                                   {"cores", "Cores", Unit::kCount, Priority::kDataOnly}});
  // Products with the same chip differ in their number of SMs.
  add_row(table, {table.keep(request_.chip), kDeviceUid, {}});
  return table;
}

ResultTable ChipDirectory::sets() const {
  ResultTable table = start_table("sets", "Counter sets",
                                  {{"name", "Name", Unit::kLabel},
                                   {"uid", "UID", Unit::kId},
                                   {"count", "At once", Unit::kCount}});
  const auto add_set = [&](MetricList list, std::optional<size_t> most) {
    add_row(table, {name_of(list), static_cast<int64_t>(list),
                    most ? Cell{static_cast<int64_t>(*most)} : Cell{}});
  };
  for (const MetricList list : {MetricList::kRange, MetricList::kPmSampling}) {
    if (const auto chip = Catalogue::open(cupti_, request_.chip, profiler_of(list)))
      add_set(list, chip->most_in_a_pass());
  }
  if (!list_sass_metrics(cupti_, request_.chip).empty()) add_set(MetricList::kSass, std::nullopt);
  return table;
}

ResultTable ChipDirectory::categories() const {
  ResultTable table = start_table("categories", "Categories",
                                  {{"name", "Name", Unit::kLabel},
                                   {"counters", "Counters", Unit::kCount},
                                   {"device", "", Unit::kId, Priority::kDataOnly},
                                   {"counter_set", "Set", Unit::kId}});
  table.empty_reason = why_empty();
  for (const std::span<const Entry> entries : by_category()) {
    add_row(table, {table.keep(entries.front().category), std::ssize(entries), kDeviceUid,
                    static_cast<int64_t>(request_.list)});
  }
  return table;
}

ResultTable ChipDirectory::counters_table(std::span<const Entry> entries,
                                          Priority of_category) const {
  ResultTable table = start_table("counters", fmt::format("Counters of {}", request_.chip),
                                  {{"category", "Category", Unit::kText, of_category},
                                   {"name", "Name"},
                                   {"description", "Description", Unit::kProse},
                                   {"units", "Units", Unit::kText, Priority::kVital}});
  for (const std::string_view key : {"uid", "max_uid", "class", "interpolation"})
    table.add_fields({{key, "", Unit::kText, Priority::kDataOnly}});
  table.add_fields({{"multiplier", "", Unit::kReal, Priority::kDataOnly},
                    {"device", "", Unit::kId, Priority::kDataOnly},
                    {"counter_set", "", Unit::kId, Priority::kDataOnly},
                    {"device_name", "", Unit::kText, Priority::kDataOnly},
                    {"counter_set_name", "", Unit::kText, Priority::kDataOnly}});
  // A name must be whole to be of use, and most are too long to stand beside a description.
  table.layout = ResultTable::Layout::kCards;
  table.empty_reason = why_empty();
  const Cell chip = table.keep(request_.chip);
  for (const Entry& entry : entries) {
    const bool is_delta = entry.type == MetricType::kCounter;
    add_row(table, {table.keep(entry.category),
                    table.keep(entry.name),
                    table.keep(entry.description),
                    table.keep(entry.units),
                    {},
                    {},
                    kernlane::name_of(is_delta ? CounterClass::kDelta : CounterClass::kAbsolute),
                    kernlane::name_of(Interpolation::kStep),
                    1.0,
                    kDeviceUid,
                    static_cast<int64_t>(request_.list),
                    chip,
                    name_of(request_.list)});
  }
  return table;
}

ResultTable ChipDirectory::counters() const { return counters_table(entries_, Priority::kHigh); }

Document ChipDirectory::describe(bool is_for_people) const {
  // A person who searches wants only what was found.
  Document document;
  if (!is_for_people || !is_filtered_) document = {devices(), sets(), categories()};
  if (!is_for_people || entries_.empty()) {
    document.emplace_back(counters()).is_shown_empty = true;
    return document;
  }
  for (const std::span<const Entry> entries : by_category()) {
    document.emplace_back(counters_table(entries, Priority::kDataOnly)).title =
        fmt::format("Counters in {}", entries.front().category);
  }
  return document;
}

ResultTable chips_table(const CuptiLibrary& cupti, const NameFilter& filter) {
  ResultTable table;
  table.key = "chips";
  table.title = "Chips";
  table.empty_reason = "No chip matches.";
  table.add_fields({{"chip", "Chip"},
                    {"architecture", "Architecture"},
                    {"metrics", "Metrics", Unit::kCount},
                    {"pm_sampling_metrics", "PM sampling", Unit::kCount},
                    {"sass_metrics", "SASS", Unit::kCount},
                    {"products", "Found in", Unit::kLabel}});
  for (const std::string& chip : list_chips(cupti)) {
    const std::string_view architecture = architecture_of(chip);
    const std::string_view products = products_with(chip);
    if (!filter.passes(chip, architecture, fmt::format("{} {}", architecture, products))) continue;
    const auto count = [&](Profiler profiler) {
      const std::optional<Catalogue> catalogue = Catalogue::open(cupti, chip, profiler);
      return catalogue ? std::ssize(catalogue->base_metrics()) : 0;
    };
    table.add_cells({table.keep(chip), text_cell(architecture), count(Profiler::kRange),
                     count(Profiler::kPmSampling), std::ssize(list_sass_metrics(cupti, chip)),
                     text_cell(products)});
  }
  return table;
}

}  // namespace kernlane::counters
