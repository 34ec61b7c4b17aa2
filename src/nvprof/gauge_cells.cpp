#include "nvprof/gauge_cells.h"

#include <fmt/core.h>

namespace kernlane::nvprof {
namespace {

constexpr size_t kLeastWidth = 10;

Measure measure_of(const Gauge& gauge) {
  if (gauge.is_event) return Measure::kNone;
  if (gauge.kind == ValueKind::kPercent) return Measure::kPercent;
  return gauge.kind == ValueKind::kThroughput ? Measure::kRate : Measure::kNumber;
}

}  // namespace

std::string value_text(ValueKind kind, const Value& value, const Style& style, size_t width) {
  const double real = as_real(value);
  switch (kind) {
    case ValueKind::kPercent:
      return fmt::format("{:.{}f}%", real, style.csv ? 6 : 2);
    case ValueKind::kThroughput:
      return style.csv ? in_full_with_unit({Measure::kRate, real})
                       : fitted_with_unit({Measure::kRate, real}, width);
    case ValueKind::kUtilizationLevel:
      return fmt::format("{} ({:.0f})",
                         real > 10 ? "Unknown" : level_name(static_cast<uint64_t>(real)), real);
    case ValueKind::kDouble:
      return style.csv ? fmt::format("{:f}", real) : fitted_real(real, width);
    default:
      break;
  }
  const auto* count = std::get_if<uint64_t>(&value);
  if (count == nullptr) return fmt::format("{:.0f}", real);
  return style.csv ? std::to_string(*count) : fitted_count(*count, width);
}

Cell value_cell(const GaugeValue& value, const Style& style, size_t width) {
  if (value.value.state != ValueState::kValid)
    return text_cell(value.value.state == ValueState::kOverflowed ? "<OVERFLOW>" : "<INVALID>");
  const ValueKind kind = value.gauge->kind;
  return {.text = value_text(kind, value.value.value, style, width),
          .is_quoted = kind == ValueKind::kUtilizationLevel};
}

GaugeColumns::GaugeColumns(const Measurements& measurements, const Style& style) : style_(style) {
  for (const Gauge* gauge : measurements.columns()) {
    column_of_place_.resize(gauge->place + 1);
    column_of_place_.back() = headings_.size();
    headings_.push_back(
        {gauge->heading, std::max(kLeastWidth, gauge->heading.size()), measure_of(*gauge)});
  }
}

void GaugeColumns::append(const MeasuredLaunch* launch, Page::Cells& cells) const {
  const size_t first = cells.size();
  cells.resize(first + headings_.size());
  if (launch == nullptr) return;
  for (const GaugeValue& value : launch->values) {
    const size_t column = column_of_place_[value.gauge->place];
    const Heading& heading = headings_[column];
    const bool has_unit = heading.measure == Measure::kPercent || heading.measure == Measure::kRate;
    cells[first + column] = has_unit && value.value.state == ValueState::kValid
                                ? Cell{.quantity = {heading.measure, as_real(value.value.value)}}
                                : value_cell(value, style_, heading.width);
  }
}

}  // namespace kernlane::nvprof
