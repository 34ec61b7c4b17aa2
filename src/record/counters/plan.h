#pragma once

#include <optional>
#include <string>

#include "counters/selection.h"
#include "record/launcher/program.h"
#include "record/launcher/request.h"
#include "record/wire/settings.h"

namespace kernlane::record {

// What is to be measured, checked before the program starts.
class CounterPlan {
 public:
  CounterPlan() = default;
  // `cupti` is the path of the one that checks the names, or empty if there is none. Throws
  // UsageError for flags that do not go together and for unknown names.
  CounterPlan(const CounterRequest& request, const std::string& cupti);

  wire::Measure measure() const { return measure_; }
  // Null unless metrics are collected.
  const counters::Selection* selection() const { return selection_ ? &*selection_ : nullptr; }

  // What the injected library must know.
  void fill(wire::Settings& settings, Program::Environment& variables) const;
  // For a run in which nothing was chosen.
  std::string explain_idleness() const;

 private:
  CounterRequest request_;
  wire::Measure measure_ = wire::Measure::kNothing;
  std::optional<counters::Selection> selection_;
  std::string raw_names_;
};

}  // namespace kernlane::record
