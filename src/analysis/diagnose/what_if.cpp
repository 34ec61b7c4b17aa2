#include <fmt/core.h>
#include <re2/re2.h>

#include <cmath>
#include <deque>

#include "analysis/causes/critical_path.h"
#include "analysis/diagnose/diagnosis.h"
#include "analysis/graph/replay.h"
#include "base/error.h"
#include "base/parse.h"

namespace kernlane {
namespace {

using namespace causal;

class Factors {
 public:
  explicit Factors(std::span<const Speedup> speedups)
      : speedups_(speedups), is_used_(speedups.size()) {
    for (const Speedup& speedup : speedups) patterns_.emplace_back(speedup.pattern);
  }

  // What the time of work with this name is multiplied by, or 0 if no pattern matches.
  double of(std::string_view name) {
    double factor = 0;
    for (size_t index = 0; index < speedups_.size(); ++index) {
      if (!re2::RE2::PartialMatch({name.data(), name.size()}, patterns_[index])) continue;
      is_used_[index] = true;
      factor = 1 / speedups_[index].factor;
    }
    return factor;
  }

  void require_all_used() const {
    for (size_t index = 0; index < speedups_.size(); ++index) {
      if (is_used_[index]) continue;
      throw UsageError(fmt::format(
          "--what-if: no kernel, copy or layer matches '{}'. `kernlane summary` lists the longest",
          speedups_[index].pattern));
    }
  }

 private:
  std::span<const Speedup> speedups_;
  std::deque<re2::RE2> patterns_;
  std::vector<bool> is_used_;
};

// Layers run on the host, one after the other, so the span changes by what they do.
Nanos gain_of_layers(const Graph& graph, Factors& factors) {
  Nanos gain = 0;
  for (const PathPart& part : find_critical_path(graph, HostActivity(graph.schedule.scope)).parts) {
    const double factor =
        part.kind == "layer" || part.kind == "operator" ? factors.of(part.name) : 0;
    if (factor != 0) gain = saturating_add(gain, scaled(part.critical, 1 - factor));
  }
  return gain;
}

}  // namespace

Speedup parse_speedup(const std::string& text) {
  const size_t equals = text.rfind('=');
  std::string_view number =
      equals == std::string::npos ? "" : std::string_view(text).substr(equals + 1);
  if (number.ends_with('x')) number.remove_suffix(1);
  const std::optional<double> factor = parse_whole<double>(number);
  constexpr double kMost = 1e6;
  if (!factor || std::isnan(*factor) || *factor < 1 / kMost || *factor > kMost) {
    throw UsageError(fmt::format(
        "--what-if takes a pattern and how much faster its kernels run, as in 'gemm=2x', not '{}'",
        text));
  }
  if (const re2::RE2 pattern(text.substr(0, equals), re2::RE2::Quiet); !pattern.ok()) {
    throw UsageError(fmt::format(
        "--what-if has a bad pattern ({}). Put a backslash before ( [ * + and ?", pattern.error()));
  }
  return {text.substr(0, equals), *factor};
}

ResultTable what_if(const Scope& scope, std::span<const Speedup> speedups) {
  const Graph graph(scope);
  Replay replay(graph);
  Factors factors(speedups);
  std::vector<double> by_name(scope.trace.strings.size(), -1);
  bool has_gpu_work = false;
  int64_t matched = 0;
  for (const Owner& owner : graph.schedule.owners()) {
    for (const GpuOpId op : owner.by_end) {
      has_gpu_work = true;
      double& factor = by_name[scope.shown_name(op).value];
      if (factor < 0) factor = factors.of(scope.trace.strings[scope.shown_name(op)]);
      if (factor == 0) continue;
      replay.scale_time(op, factor);
      ++matched;
    }
  }
  const Nanos span = graph.schedule.span().duration();
  const Nanos predicted =
      saturating_add(replay.span(), has_gpu_work ? 0 : -gain_of_layers(graph, factors));
  factors.require_all_used();

  ResultTable table;
  table.key = "what-if";
  table.title = "Estimate, from a replay of the trace";
  table.layout = ResultTable::Layout::kCards;
  table.add_fields({{"span_ns", "Span", Unit::kNanos},
                    {"predicted_span_ns", "Predicted", Unit::kNanos},
                    {"gain_ns", "Gain", Unit::kNanos},
                    {"percent", "Of the span", Unit::kPercent},
                    {"operations", "Changed GPU ops", Unit::kCount, Priority::kHigh}});
  table.add_cells(
      {span, predicted, span - predicted,
       100 * static_cast<double>(span - predicted) / static_cast<double>(std::max<Nanos>(span, 1)),
       matched});
  table.notes = describe_missing_edges(graph);
  return table;
}

}  // namespace kernlane
