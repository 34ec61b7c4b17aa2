#pragma once

#include <memory>

#include "analysis/reports.h"
#include "cli/commands.h"
#include "formats/inputs.h"

namespace kernlane::cli {

// The steps that every printing command shares: claim the output, load the trace, apply the
// question, and print.
class AnalysisRun {
 public:
  AnalysisRun(const Options& options, const Needs& needs, Clocks clocks = Clocks::kAsRecorded);

  const Scope& scope() const { return scope_; }
  std::span<const InputInfo> files() const { return inputs_.files(); }

  Format format() const { return style_.format; }

  void print(const ResultTable& table) const;
  void print(const Document& document) const;
  // For results that do not list the losses themselves.
  void warn_of_losses() const;

 private:
  // What people read beside a table goes to standard error when programs read the table.
  void say_remarks(const ResultTable& table) const;

  Style style_;
  Inputs inputs_;
  std::unique_ptr<Output> output_;
  Trace trace_;
  Scope scope_;
};

}  // namespace kernlane::cli
