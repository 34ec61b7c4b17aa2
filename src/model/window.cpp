#include "model/window.h"

#include <tsl/robin_set.h>

#include <map>
#include <set>
#include <utility>
#include <vector>

#include "base/key_map.h"
#include "model/activity.h"
#include "model/clock_shift.h"
#include "model/crossings.h"
#include "model/kernel_measures.h"
#include "model/meta.h"
#include "model/metric_tables.h"
#include "model/pairing.h"
#include "model/timeline/graph.h"

namespace kernlane {
namespace {

using activity::Marker;
using activity::Memory2;

constexpr std::string_view kCorrelation = "correlationId";

// How the rows of a table are chosen.
enum class Rule : uint8_t {
  kAll,
  kByTime,
  kByLifetime,
  kByPair,
  kByCorrelation,
  kByKernel,
  kByMarker,
  kByGraph
};

Rule rule_for(const TableSchema* table) {
  if (table == nullptr || table == &activity::Stream::schema ||
      table == &activity::MemoryPool::schema) {
    return Rule::kAll;
  }
  if (table == &Marker::schema || table == &Memory2::schema) return Rule::kByPair;
  if (table == &activity::Memory::schema) return Rule::kByLifetime;
  if (is_one_of<activity::MarkerData, meta::MarkerArgument>(*table)) return Rule::kByMarker;
  if (timeline::Graphs::takes(*table)) return Rule::kByGraph;
  if (!RowTimes::columns_of(table).empty()) return Rule::kByTime;
  if (is_of_kernel(*table)) return Rule::kByKernel;
  return table->find(kCorrelation) != nullptr ? Rule::kByCorrelation : Rule::kAll;
}

bool holds_kernels(const TableSchema* table) {
  using namespace activity;
  return table != nullptr && is_one_of<Kernel, ConcurrentKernel, CdpKernel>(*table);
}

bool may_hold(TimeSpan window, TimeSpan bounds) {
  return bounds.start < window.end && bounds.end >= window.start;
}

// Numbers that mean something only within their source.
class NumberSet {
 public:
  void insert(SourceId source, int64_t number) { keys_.insert(key(source, number)); }
  bool contains(SourceId source, int64_t number) const {
    return keys_.count(key(source, number)) != 0;
  }

 private:
  static uint64_t key(SourceId source, int64_t number) {
    return (uint64_t{source.value} << 32) | static_cast<uint32_t>(number);
  }
  tsl::robin_set<uint64_t, KeyHash> keys_;
};

// The first pass: where the trace starts. A .klt answers from its block headers.
class SpanFinder final : public RecordSink {
 public:
  Wanted wanted(std::string_view table) const override {
    if (table == meta::Window::schema.name || table == meta::ClockShift::schema.name)
      return Wanted::everything();
    if (table == kCrossingTable) return Crossings::wanted();
    Wanted wanted;
    wanted.add(RowTimes::columns_of(find_table(table)));
    return wanted;
  }

  bool wants_rows_within(SourceId source, std::string_view table, TimeSpan bounds) override {
    sources_[source].records.include(bounds);
    if (holds_kernels(find_table(table))) with_kernels_.insert(source);
    return false;
  }

  void consume(const Batch& batch) override {
    if (batch.table == kCrossingTable) return crossings_.add(batch);
    Extent& extent = sources_[batch.source];
    extent.records.include(RowTimes(batch).bounds());
    if (holds_kernels(batch.schema) && batch.rows != 0) with_kernels_.insert(batch.source);
    if (batch.schema == &meta::ClockShift::schema) {
      for (const auto& row : Rows<meta::ClockShift>(batch)) extent.shift = row.offset;
    }
    if (batch.schema != &meta::Window::schema) return;
    for (const meta::Window& earlier : Rows<meta::Window>(batch)) {
      extent.window = extent.window.clipped_to({earlier.from, earlier.to});
    }
  }

  // After the last batch.
  void settle_clocks() {
    std::vector<SourceClock> clocks;
    clocks.reserve(sources_.size());
    for (const auto& [source, extent] : sources_) clocks.push_back({extent.records, extent.shift});
    lend_base_times(clocks);
    for (size_t place = 0; auto& [source, extent] : sources_) extent.shift = clocks[place++].shift;
  }

  TimeSpan span() const {
    TimeSpan all;
    for (const auto& [source, extent] : sources_)
      all.include(extent.records.clipped_to(extent.window).shifted(extent.shift));
    return all;
  }

  const std::set<SourceId>& sources_with_kernels() const { return with_kernels_; }

  Crossings take_crossings() { return std::move(crossings_); }

  // The same stretch on the clock of each source's records.
  std::map<SourceId, TimeSpan> unshift(TimeSpan window) const {
    std::map<SourceId, TimeSpan> windows;
    for (const auto& [source, extent] : sources_)
      windows[source] = window.shifted(-std::max(extent.shift, -kLatest));
    return windows;
  }

 private:
  struct Extent {
    TimeSpan records;
    TimeSpan window = TimeSpan::all();
    Nanos shift = 0;
  };
  std::map<SourceId, Extent> sources_;
  std::set<SourceId> with_kernels_;
  Crossings crossings_;
};

// What the window needs from tables that cannot be cut by their own times.
struct Plan {
  // A source that is not listed has no times.
  TimeSpan window(SourceId source) const {
    const auto found = windows.find(source);
    return found == windows.end() ? whole : found->second;
  }

  // Counters and samples that cannot be placed in time stay, since nothing else would tell of them.
  bool keeps_measures_of(SourceId source, int64_t correlation) const {
    return correlation == 0 || !with_kernels.contains(source) ||
           kernels.contains(source, correlation);
  }

  bool needs_block(SourceId source, std::string_view table, TimeSpan bounds) const {
    if (may_hold(window(source), bounds)) return true;
    const TableSchema* schema = find_table(table);
    return schema == &Marker::schema ? crossings.needs_block(source, bounds)
                                     : rule_for(schema) != Rule::kByTime;
  }

  TimeSpan whole;
  std::map<SourceId, TimeSpan> windows;
  std::set<SourceId> with_kernels;
  Crossings crossings;
  NumberSet kernels;
  NumberSet correlations;
  NumberSet markers;
  std::map<const TableSchema*, std::vector<bool>> paired_rows;  // In the order of delivery.
  timeline::Graphs graphs;
};

// The second pass.
class Planner final : public RecordSink {
 public:
  Planner(TimeSpan window, SpanFinder& finder)
      : plan_{window, finder.unshift(window), finder.sources_with_kernels(),
              finder.take_crossings()} {
    for (const auto& [source, its_window] : plan_.windows)
      plan_.crossings.choose(source, its_window);
  }

  Wanted wanted(std::string_view table) const override {
    const TableSchema* schema = find_table(table);
    if (schema == &Marker::schema) return Wanted::only({"flags", "timestamp", "id"});
    if (schema == &Memory2::schema)
      return Wanted::only(
          {"memoryOperationType", "timestamp", "address", "bytes", "deviceId", "processId"});
    if (rule_for(schema) == Rule::kByGraph) return Wanted::everything();
    if (rule_for(schema) != Rule::kByTime || schema->find(kCorrelation) == nullptr) return {};
    Wanted wanted = Wanted::only({kCorrelation});
    wanted.add(RowTimes::columns_of(schema));
    return wanted;
  }

  bool wants_rows_within(SourceId source, std::string_view table, TimeSpan bounds) override {
    return plan_.needs_block(source, table, bounds);
  }

  void consume(const Batch& batch) override {
    if (rule_for(batch.schema) == Rule::kByGraph) return plan_.graphs.consume(batch);
    if (batch.schema == &Marker::schema) return add_markers(batch);
    if (batch.schema == &Memory2::schema) return add_memory_operations(batch);
    const RowTimes times(batch);
    const TimeSpan window = plan_.window(batch.source);
    const auto correlations = batch.integers(kCorrelation);
    const bool are_kernels = holds_kernels(batch.schema);
    for (size_t row = 0; row < batch.rows; ++row) {
      if (!window.admits(times[row])) continue;
      plan_.correlations.insert(batch.source, correlations[row]);
      if (are_kernels) plan_.kernels.insert(batch.source, correlations[row]);
    }
  }

  Plan finish() {
    for (auto& [table, edges] : edges_) {
      pair_edges(std::move(edges), [this, paired = table](const Edge* open, const Edge* close) {
        keep_if_admitted(paired, open, close);
      });
    }
    for (auto& [client, graph] : plan_.graphs.by_client) {
      graph.resolve();
      graph.cut_to(plan_.window(client.first));
    }
    return std::move(plan_);
  }

 private:
  uint32_t next_row(const TableSchema* table) {
    std::vector<bool>& kept = plan_.paired_rows[table];
    kept.push_back(false);
    return static_cast<uint32_t>(kept.size() - 1);
  }

  void add_markers(const Batch& batch) {
    for (const Marker& marker : Rows<Marker>(batch)) {
      const Edge edge = edge_of(batch.source, next_row(batch.schema), marker);
      const MarkerRole role = role_of(marker);
      if (role == MarkerRole::kStart || role == MarkerRole::kEnd) {
        if (!plan_.crossings.is_stray(edge)) edges_[batch.schema].push_back(edge);
      } else {
        keep_if_admitted(batch.schema, &edge, &edge);
      }
    }
  }

  void add_memory_operations(const Batch& batch) {
    for (const Memory2& operation : Rows<Memory2>(batch)) {
      edges_[batch.schema].push_back(edge_of(batch.source, next_row(batch.schema), operation));
    }
  }

  void keep_if_admitted(const TableSchema* table, const Edge* open, const Edge* close) {
    const Edge& first = open != nullptr ? *open : *close;
    if (!plan_.window(first.source).admits({first.time, close != nullptr ? close->time : kLatest}))
      return;
    for (const Edge* edge : {open, close}) {
      if (edge != nullptr) plan_.paired_rows[table][edge->row] = true;
    }
    if (table == &Marker::schema)
      plan_.markers.insert(first.source, static_cast<int64_t>(first.key));
  }

  Plan plan_;
  std::map<const TableSchema*, std::vector<Edge>> edges_;
};

// The last pass.
class Cutter final : public RecordSink {
 public:
  Cutter(Plan plan, RecordSink& sink) : plan_(std::move(plan)), sink_(sink) {}

  Wanted wanted(std::string_view /*table*/) const override { return Wanted::everything(); }

  bool wants_rows_within(SourceId source, std::string_view table, TimeSpan bounds) override {
    return plan_.needs_block(source, table, bounds);
  }

  void consume(const Batch& batch) override {
    if (marked_sources_.insert(batch.source.value).second) {
      const TimeSpan window = plan_.window(batch.source);
      send_row(sink_, batch.source, meta::Window{window.start, window.end});
    }
    const std::vector<uint32_t> rows = choose_rows(batch);
    if (rows.size() == batch.rows) return sink_.consume(batch);
    if (rows.empty()) return;
    chosen_.assign(batch, rows);
    sink_.consume(chosen_);
  }

 private:
  // An untimed record stays with its launch, so that the window counts it as a loss too.
  bool keeps_untimed(const Batch& batch, int64_t correlation) const {
    if (batch.schema == &metric::OfRange::schema) return true;
    return correlation != 0 && plan_.correlations.contains(batch.source, correlation);
  }

  std::vector<uint32_t> choose_rows(const Batch& batch) {
    const Rule rule = rule_for(batch.schema);
    if (rule == Rule::kByGraph) return plan_.graphs.uncut_rows(batch);
    const RowTimes times(batch);
    const TimeSpan window = plan_.window(batch.source);
    const auto numbers = batch.integers(rule == Rule::kByMarker ? "id" : kCorrelation);
    const auto starts = batch.integers("start");
    const auto ends = batch.integers("end");
    const std::vector<bool>& paired = plan_.paired_rows[batch.schema];
    const size_t first_row =
        std::exchange(rows_seen_[batch.schema], rows_seen_[batch.schema] + batch.rows);
    const auto is_kept = [&](size_t row) -> bool {
      switch (rule) {
        case Rule::kByTime:
          return times[row].empty() ? keeps_untimed(batch, numbers[row])
                                    : window.admits(times[row]);
        case Rule::kByLifetime:
          return window.admits({starts[row], ends[row] == 0 ? kLatest : ends[row]});
        case Rule::kByPair:
          return first_row + row < paired.size() && paired[first_row + row];
        case Rule::kByCorrelation:
          return plan_.correlations.contains(batch.source, numbers[row]);
        case Rule::kByKernel:
          return plan_.keeps_measures_of(batch.source, numbers[row]);
        case Rule::kByMarker:
          return plan_.markers.contains(batch.source, numbers[row]);
        default:
          return true;
      }
    };
    std::vector<uint32_t> rows;
    for (uint32_t row = 0; row < batch.rows; ++row) {
      if (is_kept(row)) rows.push_back(row);
    }
    return rows;
  }

  Plan plan_;
  RecordSink& sink_;
  Batch chosen_;
  tsl::robin_set<uint32_t> marked_sources_;
  std::map<const TableSchema*, size_t> rows_seen_;
};

}  // namespace

bool cut_window(const RecordSupply& supply, const Window& window, RecordSink& sink) {
  SpanFinder finder;
  supply(finder);
  finder.settle_clocks();
  const TimeSpan span = finder.span();
  if (span.empty()) return false;
  // Closed ends, so that the cut trace spans what a report with the same window spans.
  const TimeSpan cut = window.within(span).clipped_to({span.start, saturating_add(span.end, 1)});
  if (cut.duration() == 0) return false;

  Planner planner(cut, finder);
  supply(planner);
  Cutter cutter(planner.finish(), sink);
  supply(cutter);
  return true;
}

}  // namespace kernlane
