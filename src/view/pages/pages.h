#pragma once

// The parts of which the viewer's pages and the HTML report are both made.

#include <span>

#include "analysis/scope.h"
#include "model/input_info.h"
#include "render/html.h"

namespace kernlane::pages {

// Of a trace loaded with summary_needs().
class Overview {
 public:
  Overview(const Scope& scope, std::span<const InputInfo> files);

  // What ran, its main figures, and what the trace lost.
  void write_head(Markup& out) const;
  // The breakdown and the step times.
  void write_charts(Markup& out) const;
  void write_tables(Markup& out) const;

  // The steady step of median length, from the trace's start. Empty if there is none.
  TimeSpan typical_step() const;

 private:
  Document summary_;
  ResultTable breakdown_;
  ResultTable steps_;
};

// A graph and a table for each network of the network report, within the limits.
struct NetworkLimits {
  size_t networks;
  size_t layers;  // Of all together.
};
void write_networks(Markup& out, const ResultTable& network, NetworkLimits limits);

// The timeline in the scope's window, and that of one step, with the findings of diagnosis_table()
// marked.
void write_pictures(Markup& out, const Scope& scope, TimeSpan step, const ResultTable& diagnosis);

Needs report_needs();
// The text of a self-contained HTML file.
std::string make_html_report(const Scope& scope, std::span<const InputInfo> files);

}  // namespace kernlane::pages
