#pragma once

// From the names that the user gave to the metrics that CUPTI collects, and from their values back.

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "counters/cupti_library.h"
#include "counters/formula.h"
#include "counters/host_abi.h"
#include "counters/translations.h"

namespace kernlane::counters {

struct SelectionRequest {
  // CUPTI's names, nvprof's, named sets, or "all" of nvprof's. One name an entry.
  std::vector<std::string> metrics;
  // nvprof's names, or "all".
  std::vector<std::string> events;
  Profiler profiler = Profiler::kRange;
  // If it is empty, a name is good if any chip has it.
  std::string chip;
  // False if the names are only to be evaluated, which any can be together.
  bool is_to_collect = true;
};

// A row of the MetricName table.
struct SelectedMetric {
  std::string name;
  std::string unit = {};
  std::string description = {};
  MetricKind kind = MetricKind::kReal;
  bool is_event = false;
  std::string formula = {};  // Empty for one of CUPTI's own.
};

class Selection {
 public:
  // Throws UsageError for an unknown name, with the nearest ones, for a name of nvprof's that
  // has no equivalent, and for names that cannot be collected together. Keeps no reference to
  // `cupti`.
  Selection(const CuptiLibrary& cupti, const SelectionRequest& request);

  // What was asked for, in that order and each once. A set stands as its members.
  const std::vector<SelectedMetric>& metrics() const { return metrics_; }
  // What to configure. No chip need have them all, since some are another's name on other chips:
  // add only those for which cuptiProfilerHostGetMetricProperties succeeds. A refused
  // ConfigAddMetrics spoils the host object, whose later calls all fail.
  const std::vector<std::string>& raw_names() const { return raw_names_; }

  // `raw_values` follow raw_names(), with NaN for what was not collected. Nothing if the metric
  // needs one of those.
  std::optional<double> value(size_t metric, std::span<const double> raw_values) const;
  // The raw names behind one metric. None if no chip that was considered has all that it needs.
  std::vector<std::string> raw_names_of(size_t metric) const;

 private:
  class Builder;
  // Places in raw_names_. The first that has a value counts.
  using Alternatives = std::vector<size_t>;
  struct Recipe {
    Formula formula;
    std::vector<Alternatives> terms;
  };

  std::vector<SelectedMetric> metrics_;
  std::vector<Recipe> recipes_;
  std::vector<std::string> raw_names_;
};

}  // namespace kernlane::counters
