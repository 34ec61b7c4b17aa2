#pragma once

#include <string_view>
#include <vector>

#include "analysis/scope.h"
#include "render/html_markup.h"
#include "view/timeline/index.h"

namespace kernlane::pages {

struct Run {
  TimeSpan time;  // From the trace's start.
  timeline::RecordRef record;

  Nanos duration() const { return time.duration(); }
};

// How long the runs of one kernel, copy or layer took.
class Durations {
 public:
  Durations(const Scope& scope, std::string_view name);

  bool empty() const { return runs_.empty(); }
  void write_figures(Markup& out) const;
  void write_histogram(Markup& out) const;

 private:
  std::vector<Run> runs_;
  ResultTable figures_;
};

}  // namespace kernlane::pages
