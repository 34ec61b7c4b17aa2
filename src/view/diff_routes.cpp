#include "view/diff_routes.h"

#include <fmt/format.h>

#include "analysis/diff/verdict.h"
#include "model/build_trace.h"
#include "view/session.h"

namespace kernlane::view {
namespace {

struct Run {
  std::vector<std::string> paths;
  std::string_view side;  // At first: "before", "after" or "".
  bool is_viewed = false;

  std::string label() const { return fmt::format("{}", fmt::join(paths, " ")); }
};

// With other runs to compare, the viewed traces are one run. Without, each is one.
std::vector<Run> list_runs(const DiffPaths& paths) {
  std::vector<Run> runs;
  if (paths.before.empty() && paths.after.empty()) {
    for (const std::string& path : paths.viewed) runs.push_back({{path}, ""});
    runs.back().side = "after";
    runs.front().side = "before";
    return runs;
  }
  for (const std::string& path : paths.before) runs.push_back({{path}, "before"});
  runs.push_back({paths.viewed, paths.before.empty() ? "before" : "after", true});
  for (const std::string& path : paths.after) runs.push_back({{path}, "after"});
  return runs;
}

// Each run is read once, and only its totals are kept.
class MeasuredRuns {
 public:
  explicit MeasuredRuns(const Session& session) : session_(session) {}

  RunMeasures of(const Run& run) const {
    const std::scoped_lock lock(mutex_);
    auto known = by_label_.find(run.label());
    if (known == by_label_.end()) known = by_label_.emplace(run.label(), measure(run)).first;
    return known->second;
  }

 private:
  RunMeasures measure(const Run& run) const {
    const Question& question = session_.question();
    // Every run keeps its recorded clocks, as in `kernlane diff`.
    if (run.is_viewed && session_.clock_notes().empty())
      return measure_run(*session_.load(diff_needs(question)), run.label());
    Inputs inputs(run.paths, [](const std::string& /*the_verdict_names_losses*/) {});
    Trace trace = build_trace(inputs.supply(), diff_needs(question));
    return measure_run(Scope(trace, question), run.label());
  }

  const Session& session_;
  mutable std::mutex mutex_;
  mutable std::map<std::string, RunMeasures> by_label_;
};

Reply compare_runs(std::span<const Run> runs, const Session& session, const Request& request) {
  const auto measure_side = [&](std::string_view side) {
    std::vector<RunMeasures> measures;
    for (const int64_t number : request.integers(side, 0, std::ssize(runs) - 1))
      measures.push_back(session.lazy<MeasuredRuns>().of(runs[static_cast<size_t>(number)]));
    if (measures.empty()) bad_request(fmt::format("choose at least one run as {}", side));
    return measures;
  };
  std::vector<RunMeasures> before = measure_side("before");
  const Comparison comparison = compare(std::move(before), measure_side("after"), {});
  return Reply::document(diff_document(comparison, std::nullopt, std::nullopt));
}

}  // namespace

void add_diff_routes(Routes& routes, const DiffPaths& paths) {
  const std::vector<Run> runs = list_runs(paths);
  routes.get("diff/runs", [runs](const Session& /*session*/, const Request& /*request*/) {
    Json json;
    json.array([&] {
      for (const Run& run : runs)
        json.object([&] { json.field("label", run.label()).field("side", run.side); });
    });
    return Reply::json(json);
  });
  routes.get("diff", [runs](const Session& session, const Request& request) {
    return compare_runs(runs, session, request);
  });
}

}  // namespace kernlane::view
