#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/source_writer.h"
#include "record/counters/parts.h"
#include "record/counters/plan.h"

namespace kernlane::record {

// Turns one process's raw counter values into the metrics that the user asked for: of kernels, of
// ranges, or as counter tracks. Each `add` returns false if the content is malformed.
class MetricRows {
 public:
  using Note = std::function<void(const std::string&)>;

  MetricRows(SourceWriter& writer, const CounterPlan& plan, const Note& note)
      : writer_(writer), plan_(plan), note_(note) {}

  bool add(const wire::CounterSetup& setup, std::string_view names);
  bool add(const wire::CounterValues& head, std::string_view rest);
  bool add_image_part(const wire::Part& part, std::string_view bytes);

 private:
  struct Device {
    std::string chip;
    std::string names;
    std::vector<size_t> places;  // Of those names among the selection's.
  };

  void tell_of_passes(uint32_t passes) const;
  void tell_of_missing(const Device& device) const;
  void add_names();
  void add_readings(const wire::CounterValues& head, std::span<const double> raw);

  SourceWriter& writer_;
  const CounterPlan& plan_;
  const Note& note_;
  std::map<uint32_t, Device> devices_;
  std::map<std::pair<uint32_t, size_t>, uint32_t> series_;  // By device and metric.
  PartJoiner images_;
  bool has_names_ = false;
};

}  // namespace kernlane::record
