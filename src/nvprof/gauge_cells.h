#pragma once

// The value of a metric or an event, as nvprof writes it.

#include "nvprof/measurements.h"
#include "nvprof/page.h"

namespace kernlane::nvprof {

// With its unit, as in a summary: fitted to `width`, or in full for CSV.
std::string value_text(ValueKind kind, const Value& value, const Style& style, size_t width);
// The same, or the word for a value that is not valid.
Cell value_cell(const GaugeValue& value, const Style& style, size_t width);

// The columns that metrics and events add to a trace, which have their units above them.
class GaugeColumns {
 public:
  GaugeColumns(const Measurements& measurements, const Style& style);

  const std::vector<Heading>& headings() const { return headings_; }
  // Blank cells, without a launch.
  void append(const MeasuredLaunch* launch, Page::Cells& cells) const;

 private:
  Style style_;
  std::vector<Heading> headings_;
  std::vector<size_t> column_of_place_;
};

}  // namespace kernlane::nvprof
