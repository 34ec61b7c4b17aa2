#pragma once

#include <functional>
#include <memory>

#include "analysis/parts/part.h"

namespace kernlane {

// The parts of a job's files, put together in the files' order.
class Joined {
 public:
  // Boils down every file as the order says, and adds the parts.
  using Pass = std::function<void(const Order&, Joined&)>;
  // One pass does, unless a file's answer hangs on the others, as where a window starts.
  static std::unique_ptr<Joined> gather(Topic topic, const Question& question, const Pass& pass);

  explicit Joined(const Order& order);
  void add(Part part);

  // The files' outlines. The scopes below are of this trace.
  Trace trace;

  int64_t events() const { return events_; }
  // Those that match nothing in any file.
  const std::vector<std::string>& unmatched_filters() const { return unmatched_filters_; }

  // Either can be called once.
  SummaryContent take_summary(const Scope& scope);
  ResultTable take_report(const Scope& scope);

 private:
  void add_summary(Part& part, size_t first_source);
  // Adds to the order what the files could not know by themselves. Returns whether there was any.
  bool inform(Order& order) const;
  void name_partial_files();

  Topic topic_;
  size_t files_ = 0;
  size_t files_with_name_ = 0;
  int64_t events_ = 0;
  std::vector<std::string> partial_files_;
  std::vector<std::string> unmatched_filters_;
  std::vector<Breakdown> breakdowns_;
  Traffic traffic_;
  RunFacts run_;
  std::vector<TableJoin> sections_;
};

}  // namespace kernlane
