#include "counters/selection_tables.h"

#include <fmt/format.h>

#include "counters/catalogue.h"

namespace kernlane::counters {
namespace {

std::string_view type_of(bool is_event) { return is_event ? "event" : "metric"; }

void add_translations(bool are_events, const NameFilter& filter, ResultTable& table) {
  const std::string_view type = type_of(are_events);
  for (const Translation& known : are_events ? event_translations() : metric_translations()) {
    if (filter.passes(known.name, type, fmt::format("{} {}", known.description, known.formula))) {
      table.add_cells(
          {known.name, type, text_cell(unit_of(known.kind)), known.formula, known.description});
    }
  }
  for (const std::string_view name :
       are_events ? events_without_equivalent() : metrics_without_equivalent()) {
    constexpr std::string_view kNone = "No equivalent on today's GPUs";
    if (filter.passes(name, type, kNone)) table.add_cells({name, type, {}, {}, kNone});
  }
}

}  // namespace

ResultTable passes_table(const CuptiLibrary& cupti, const SelectionRequest& request) {
  const Selection selection(cupti, request);
  const Catalogue chip = Catalogue::require(cupti, request.chip, request.profiler);
  const auto total = static_cast<int64_t>(chip.passes(selection.raw_names()));

  ResultTable table;
  table.key = "passes";
  table.title =
      fmt::format("{} on {}", total == 1 ? "1 pass" : fmt::format("{} passes", total), chip.chip());
  table.add_fields({{"name", "Name", Unit::kLabel},
                    {"type", "", Unit::kText, Priority::kDataOnly},
                    {"unit", "Unit", Unit::kText, Priority::kHigh},
                    {"passes", "Passes", Unit::kCount},
                    {"total_passes", "", Unit::kCount, Priority::kDataOnly},
                    {"description", "", Unit::kText, Priority::kDataOnly},
                    {"raw_metrics", "", Unit::kText, Priority::kDataOnly}});
  std::vector<std::string_view> lacking;
  for (size_t index = 0; const SelectedMetric& metric : selection.metrics()) {
    const std::vector<std::string> raw = selection.raw_names_of(index++);
    if (raw.empty()) lacking.push_back(metric.name);
    table.add_cells({table.keep(metric.name), type_of(metric.is_event), table.keep(metric.unit),
                     unless_zero(static_cast<int64_t>(chip.passes(raw))), total,
                     table.keep(metric.description),
                     table.keep(fmt::format("{}", fmt::join(raw, ",")))});
  }
  if (!lacking.empty())
    table.notes.push_back(fmt::format("These will be missing: {}.", fmt::join(lacking, ", ")));
  if (request.profiler == Profiler::kPmSampling && total > 1)
    table.notes.emplace_back("PM sampling has only one pass, so choose fewer.");
  return table;
}

ResultTable translations_table(const NameFilter& filter) {
  ResultTable table;
  table.key = "translations";
  table.title = "nvprof's names";
  table.layout = ResultTable::Layout::kCards;
  table.empty_reason = "None of nvprof's names matches.";
  table.add_fields({{"name", "Name", Unit::kLabel},
                    {"type", "Type"},
                    {"unit", "Unit", Unit::kText, Priority::kHigh},
                    {"formula", "Formula", Unit::kProse},
                    {"description", "Description", Unit::kProse}});
  for (const bool are_events : {false, true}) add_translations(are_events, filter, table);
  return table;
}

}  // namespace kernlane::counters
