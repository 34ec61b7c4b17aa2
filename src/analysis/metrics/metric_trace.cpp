#include <algorithm>
#include <memory>
#include <tuple>

#include "analysis/metrics/measurements.h"
#include "analysis/metrics/metric_reports.h"

namespace kernlane {
namespace {

struct Listing {
  Measurements measurements;
  std::vector<Measurement> values;

  // kLatest if it is not known.
  Nanos time_of(const Measurement& found) const {
    return found.sampled_at.value_or(measurements[found.occasion].time.start);
  }
};

Cell state_cell(ValueState state) {
  if (state == ValueState::kValid) return {};
  return state == ValueState::kMissing ? "missing" : "overflowed";
}

}  // namespace

ResultTable metric_trace_report(const Scope& scope) {
  const auto listing = std::make_shared<Listing>();
  listing->measurements.read(scope, Measurements::Choice::kAnyName,
                             [&](const Measurement& found) { listing->values.push_back(found); });
  std::ranges::stable_sort(listing->values, {}, [&](const Measurement& found) {
    return std::tuple(listing->time_of(found), found.occasion,
                      std::string_view(listing->measurements[found.quantity].name), found.instance);
  });
  const bool has_instances = std::ranges::any_of(
      listing->values, [](const Measurement& found) { return found.instance != kNoNumber; });

  using enum Priority;
  ResultTable table;
  table.empty_reason = "The trace has no hardware metrics or events.";
  table.add_fields({{"start_ns", "Start", Unit::kInstant},
                    {"duration_ns", "Duration", Unit::kNanos, kLow},
                    process_field(scope),
                    origin_field(scope),
                    {"device", "GPU", Unit::kId},
                    {"correlation", "Corr", Unit::kId, kMedium},
                    {"kind", "", Unit::kText, kDataOnly},
                    {"kernel", "Kernel", Unit::kSymbol},
                    {"metric", "Metric", Unit::kProse},
                    {"is_event", "", Unit::kId, kDataOnly},
                    {"instance", "Instance", Unit::kId, has_instances ? kEssential : kDataOnly},
                    {"value", "Value", Unit::kReal},
                    {"unit", "Unit", Unit::kText, kHigh},
                    {"state", "State", Unit::kText, kVital}});
  table.make_rows(listing->values.size(), [&scope, listing](size_t index, std::span<Cell> row) {
    const Measurement& found = listing->values[index];
    const Occasion& occasion = listing->measurements[found.occasion];
    const Quantity& quantity = listing->measurements[found.quantity];
    const Nanos time = listing->time_of(found);
    const auto [value, state] = found.value;
    set_cells(
        row, {time == kLatest ? Cell{} : scope.instant(time), unless_zero(occasion.duration()),
              scope.pid(occasion.process), scope.origin(occasion.process),
              optional_number(occasion.ordinal), unless_zero(occasion.correlation),
              name_of(occasion.kind), text_cell(occasion.name), text_cell(quantity.name),
              int64_t{quantity.is_event ? 1 : 0}, optional_number(found.instance),
              state == ValueState::kValid ? number_cell(exact_value(value), quantity.kind) : Cell{},
              text_cell(quantity.unit), state_cell(state)});
  });
  return table;
}

}  // namespace kernlane
