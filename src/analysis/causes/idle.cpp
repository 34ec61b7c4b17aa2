// Why each GPU stood idle between its first work and its last.

#include <fmt/format.h>

#include <array>
#include <map>

#include "analysis/causes/cause_reports.h"
#include "analysis/causes/host_activity.h"
#include "analysis/graph/graph.h"
#include "base/units.h"

namespace kernlane::causal {
namespace {

enum Cause : uint8_t { kHost, kSync, kStreamWait, kAllocation, kLatency, kUnknown };
constexpr auto kCauseNames = std::to_array<std::string_view>(
    {"host", "synchronisation", "stream-wait", "allocation", "launch-latency", "unknown"});

struct Verdict {
  Cause cause;
  std::string_view activity;
  auto operator<=>(const Verdict&) const = default;
};

// Follows the dependencies back through one gap, and names the cause that took most of it.
class GapJudge {
 public:
  GapJudge(const Graph& graph, const HostActivity& activity, GpuOpId next, TimeSpan gap)
      : graph_(graph), trace_(graph.schedule.trace), activity_(activity), gap_(gap) {
    graph.walk_back(graph.start_of(next), gap.start, [&](EdgeId edge, NodeId node, TimeSpan time) {
      return step(edge, node, time);
    });
  }

  Verdict verdict() {
    // A host that had not waited would have been ahead by more than this little work takes.
    if (shares_[kSync].call.valid() && shares_[kHost].total < kLeastStall)
      shares_[kSync].total +=
          std::exchange(shares_[kHost].total, 0) + std::exchange(shares_[kLatency].total, 0);
    const auto* most = std::ranges::max_element(shares_, {}, &Share::total);
    const auto cause = static_cast<Cause>(most - shares_.data());
    if (most->total == 0) return {kUnknown};
    if (!most->call.valid()) return {cause};
    if (most->is_before_call)
      return {cause, activity_.name_of(trace_.api_calls.thread[most->call], most->longest)};
    return {cause, trace_.strings[trace_.api_calls.name[most->call]]};
  }

 private:
  struct Share {
    Nanos total = 0;
    TimeSpan longest;
    ApiCallId call;  // Of the longest piece.
    bool is_before_call = false;
  };

  void add(Cause cause, TimeSpan time, ApiCallId call = {}, bool is_before_call = false) {
    Share& share = shares_[cause];
    if (time.duration() >= share.longest.duration())
      share = {share.total, time, call, is_before_call};
    share.total += time.duration();
  }

  // Returns whether to go on. All that lies before a wait counts for the wait.
  bool step(EdgeId edge, NodeId node, TimeSpan time) {
    using enum EdgeKind;
    const ApiCallId call = graph_.call_at(node);
    const bool allocates = call.valid() && is_allocation(graph_.schedule.role_of(call));
    const TimeSpan rest{gap_.start, time.end};
    switch (edge.valid() ? graph_.kind(edge) : kMeeting) {
      case kCall:
      case kQueueFull:
        add(allocates ? kAllocation : kHost, time, call);
        return true;
      case kThread:
      case kHandOff:
        add(kHost, time, call, true);
        return true;
      case kStaging:
        add(kHost, time, graph_.call_at(graph_.from(edge)));
        return true;
      case kLaunch:
        add(time.duration() < kLeastStall ? kLatency : kUnknown, time);
        return true;
      case kWait:
        add(allocates ? kAllocation : kSync, rest, call);
        return false;
      case kStream:
      case kGraph:
        add(is_explained(node, time) ? kLatency : kUnknown, time);
        return true;
      case kMeeting:
      case kBroken:
        add(kUnknown, rest);
        return false;
      default:
        add(kStreamWait, rest);
        return false;
    }
  }

  // Work without a launch may have been in its stream all along, or have come just now.
  // No latency is as long as a stall.
  bool is_explained(NodeId start, TimeSpan time) const {
    constexpr Nanos kLongestQueueGap = 10'000;
    return time.duration() <= kLongestQueueGap ||
           (time.duration() < kLeastStall &&
            graph_.schedule.launch_of(graph_.op_at(start)).valid());
  }

  const Graph& graph_;
  const Trace& trace_;
  const HostActivity& activity_;
  TimeSpan gap_;
  std::array<Share, kCauseNames.size()> shares_;
};

struct Gaps {
  int64_t count = 0;
  Nanos total = 0;
  TimeSpan longest;
};

std::map<Verdict, Gaps> judge_gaps(const Graph& graph, const HostActivity& activity,
                                   std::vector<GpuOpId>& ops) {
  const Schedule& schedule = graph.schedule;
  std::ranges::stable_sort(ops, {}, [&](GpuOpId op) { return schedule.trace.gpu_ops.start[op]; });
  std::map<Verdict, Gaps> all;
  Nanos busy_until = kLatest;
  for (const GpuOpId op : ops) {
    const TimeSpan time = schedule.time_of(op);
    if (const TimeSpan gap{busy_until, time.start}; gap.duration() > 0) {
      Gaps& gaps = all[GapJudge(graph, activity, op, gap).verdict()];
      ++gaps.count;
      gaps.total += gap.duration();
      if (gap.duration() > gaps.longest.duration()) gaps.longest = gap;
    }
    busy_until = op == ops.front() ? time.end : std::max(busy_until, time.end);
  }
  return all;
}

using CauseTotals = std::array<Nanos, kCauseNames.size()>;

void add_device(ResultTable& table, const Scope& scope, DeviceId device,
                const std::map<Verdict, Gaps>& all, CauseTotals& totals) {
  std::vector<std::pair<Verdict, Gaps>> rows(all.begin(), all.end());
  std::ranges::stable_sort(rows, std::greater<>(),
                           [](const auto& row) { return row.second.total; });
  double idle = 0;
  for (const auto& [verdict, gaps] : rows) idle += static_cast<double>(gaps.total);
  const ProcessId process = scope.trace.devices.process[device];
  for (const auto& [verdict, gaps] : rows) {
    totals[verdict.cause] = saturating_add(totals[verdict.cause], gaps.total);
    table.add_cells({scope.pid(process), scope.origin(process), scope.ordinal(device),
                     kCauseNames[verdict.cause], text_cell(verdict.activity), gaps.count,
                     gaps.total, 100 * static_cast<double>(gaps.total) / idle,
                     gaps.longest.duration(), scope.instant(gaps.longest.start)});
  }
}

std::string describe_totals(const CauseTotals& totals) {
  std::vector<std::string> parts;
  for (size_t cause = 0; cause < totals.size(); ++cause) {
    if (totals[cause] == 0) continue;
    parts.push_back(fmt::format("{} {}", kCauseNames[cause],
                                format_duration(static_cast<double>(totals[cause]))));
  }
  return fmt::format("By cause: {}.", fmt::join(parts, ", "));
}

}  // namespace

ResultTable idle_report(const Scope& scope) {
  const Graph graph(scope);
  const HostActivity activity(scope);
  const Devices& devices = scope.trace.devices;
  std::map<std::tuple<ProcessId, uint32_t, DeviceId>, std::vector<GpuOpId>> work;
  scope.gpu_ops().for_each([&](GpuOpId op) {
    const DeviceId device = scope.trace.gpu_ops.device[op];
    if (graph.schedule.lane_of(op).valid())
      work[{devices.process[device], devices.ordinal[device], device}].push_back(op);
  });

  ResultTable table;
  table.key = "idle";
  table.title = "Idle GPU time by cause";
  table.empty_reason = work.empty() ? "There is no GPU work, so there are no gaps in it."
                                    : "No GPU was idle between its first work and its last.";
  table.group_fields = 3;
  table.add_fields({process_field(scope),
                    origin_field(scope),
                    {"device", "GPU", Unit::kId},
                    {"cause", "Cause"},
                    {"activity", "The host was in", Unit::kLabel},
                    {"gaps", "Gaps", Unit::kCount, Priority::kHigh},
                    {"total_ns", "Total", Unit::kNanos},
                    {"percent", "Of idle", Unit::kShare, Priority::kVital},
                    {"max_ns", "Longest", Unit::kNanos, Priority::kMedium},
                    {"max_start_ns", "Its start", Unit::kInstant, Priority::kLow}});
  CauseTotals totals{};
  for (auto& [place, ops] : work)
    add_device(table, scope, std::get<DeviceId>(place), judge_gaps(graph, activity, ops), totals);
  if (table.row_count() == 0) return table;
  table.notes = describe_missing_edges(graph);
  if (totals[kUnknown] >= kLeastStall)
    table.notes.insert(
        table.notes.begin(),
        "The cause is unknown where work has no launch, or started late with nothing "
        "in its way. Untraced work or another process may have held the GPU.");
  table.notes.insert(table.notes.begin(), describe_totals(totals));
  return table;
}

}  // namespace kernlane::causal
