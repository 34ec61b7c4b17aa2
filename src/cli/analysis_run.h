#pragma once

#include <memory>

#include "analysis/reports.h"
#include "cli/commands.h"
#include "formats/inputs.h"

namespace kernlane {
class Joined;
class PackedEvents;
struct SummaryContent;
enum class Topic : uint8_t;
}  // namespace kernlane

namespace kernlane::cli {

// The steps that every printing command shares: claim the output, load the trace, apply the
// question, and print.
class AnalysisRun {
 public:
  AnalysisRun(const Options& options, const Needs& needs, Clocks clocks = Clocks::kAsRecorded);
  // With a topic, several files are read one by one. The scope is then of their outlines, and
  // joined() has the rest.
  AnalysisRun(const Options& options, const Needs& needs, Clocks clocks,
              std::optional<Topic> topic);
  ~AnalysisRun();

  // Null if the trace was loaded whole.
  Joined* joined() const { return joined_.get(); }
  // For Topic::kSummary, however the files were read. Can be called once.
  SummaryContent take_summary();
  // The GPU operations, API calls and ranges of all files.
  int64_t events() const;
  // For another load of the same files, which repeats no warning.
  RecordSupply supply() { return inputs_.supply(); }

  const Scope& scope() const { return scope_; }
  std::span<const InputInfo> files() const { return inputs_.files(); }

  Format format() const { return style_.format; }

  void print(const ResultTable& table) const;
  void print(const Document& document) const;
  // A result that is text already.
  void write(std::string_view text) const;
  // For results that do not list the losses themselves.
  void warn_of_losses() const;

 private:
  // What people read beside a table goes to standard error when programs read the table.
  void say_remarks(const ResultTable& table) const;

  Style style_;
  Inputs inputs_;
  std::unique_ptr<Output> output_;
  std::unique_ptr<Joined> joined_;
  std::unique_ptr<PackedEvents> packed_;
  Trace loaded_;
  Scope scope_;
};

}  // namespace kernlane::cli
