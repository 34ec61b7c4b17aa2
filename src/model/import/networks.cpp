// Imports Arm NN's networks, layers and inferences from its timeline.

#include <fmt/core.h>

#include "model/import/importer.h"
#include "model/loss_kinds.h"
#include "model/timeline/graph.h"
#include "model/timeline/left_off.h"

namespace kernlane {
namespace {

using timeline::Graph;
using timeline::Moment;
using timeline::Node;
using timeline::NodeId;
using timeline::Word;

// Turns one client's graph into rows of the core tables.
class GraphImport {
 public:
  GraphImport(const Importer::Context& context, const Graph& graph, RuntimeId runtime)
      : trace_(context.trace),
        registry_(context.registry),
        needs_(context.needs),
        graph_(graph),
        nodes_(graph.nodes()),
        runtime_(runtime),
        process_(trace_.runtimes.process[runtime]),
        domain_(trace_.strings.intern(kArmnnDomain)),
        inference_name_(trace_.strings.intern("inference")),
        rows_(nodes_.size(), kNoNumber) {}

  void run() {
    // By GUID, which is the order in which the program made them, whatever that of the rows.
    add_each(Word::kNetwork, &GraphImport::add_network);
    add_each(Word::kLayer, &GraphImport::add_layer);
    add_each(Word::kWorkload, &GraphImport::add_workload);
    add_each(Word::kInference, &GraphImport::add_inference);
    add_each(Word::kExecution, &GraphImport::add_execution);
    for (const auto& [from, to] : graph_.connections())
      trace_.connections.append({row_of<LayerId>({from}), row_of<LayerId>({to})});
  }

 private:
  void add_each(Word type, uint32_t (GraphImport::*add)(const Node&)) {
    std::vector<NodeId> ids;
    for (const NodeId id : IdRange<NodeId>(nodes_.size())) {
      if (nodes_[id].type == type) ids.push_back(id);
    }
    const auto guid_of = [&](NodeId id) { return nodes_[id].guid; };
    if (!std::ranges::is_sorted(ids, {}, guid_of)) std::ranges::sort(ids, {}, guid_of);
    for (const NodeId id : ids) rows_[id] = (this->*add)(nodes_[id]);
  }

  template <class RowId>
  RowId row_of(NodeId node) const {
    return node.valid() ? RowId{rows_[node]} : RowId{};
  }

  StringId text(timeline::LabelId label) {
    return texts_.get(label.value, [&] {
      const std::string_view words = graph_.text(label);
      return words.empty() ? StringId{} : trace_.strings.intern(words);
    });
  }

  ThreadId thread_of(const Moment& moment) {
    return registry_.thread(trace_.processes.source[process_], trace_.processes.pid[process_],
                            static_cast<int64_t>(moment.thread));
  }

  // None, and a loss, unless it has both its times.
  RangeId add_range(const Node& node, RangeKind kind, StringId name) {
    const Moment start = graph_.moment(node.start);
    const Moment end = graph_.moment(node.end);
    if (start.time > 0 && end.time >= start.time)
      return trace_.ranges.append({start.time, end.time, kind, name, domain_, thread_of(start)});
    if (start.is_declared == end.is_declared) {
      trace_.losses.add(loss::kUntimedRecord);
    } else {
      trace_.losses.add(start.is_declared ? loss::kUnpairedRangeStart : loss::kUnpairedRangeEnd);
    }
    return {};
  }

  void add_arguments(RangeId range, NetworkId network, StringId backend) {
    if (!needs_.arguments) return;
    trace_.ranges.arguments[range] = argument_sets_.get({network.value, backend.value}, [&] {
      StringPool& strings = trace_.strings;
      const ArgumentSetId set = registry_.new_argument_set();
      if (network.valid()) {
        const StringId guid = strings.intern(std::to_string(trace_.networks.guid[network]));
        trace_.arguments.append({set, strings.intern("network"), guid, ArgumentKind::kNumber});
      }
      if (backend.valid()) trace_.arguments.append({set, strings.intern("backend"), backend});
      return set;
    });
  }

  // No release so far sends a network's end, so its load is a mark.
  uint32_t add_network(const Node& node) {
    const Moment start = graph_.moment(node.start);
    const Nanos end = graph_.moment(node.end).time;
    RangeId range;
    if (start.time > 0) {
      const bool has_end = end >= start.time;
      range = trace_.ranges.append(
          {start.time, has_end ? end : start.time, has_end ? RangeKind::kNetwork : RangeKind::kMark,
           trace_.strings.intern(fmt::format("network {}", node.guid)), domain_, thread_of(start)});
    }
    return trace_.networks.append({runtime_, node.guid, range}).value;
  }

  uint32_t add_layer(const Node& node) {
    StringId name = text(node.name);
    if (!name.valid()) name = trace_.strings.intern(fmt::format("<unknown layer {}>", node.guid));
    return trace_.layers.append({runtime_, row_of<NetworkId>(node.parent), node.guid, name, {}})
        .value;
  }

  // Its times still count, under a layer that stands for the one that was lost.
  LayerId add_unknown_layer(std::string_view name) {
    return trace_.layers.append({runtime_, {}, kNoGuid, trace_.strings.intern(name), {}});
  }

  uint32_t add_workload(const Node& node) {
    auto layer = row_of<LayerId>(node.parent);
    if (!layer.valid()) layer = add_unknown_layer(fmt::format("<unknown workload {}>", node.guid));
    const StringId backend = text(node.backend);
    if (!trace_.layers.backend[layer].valid()) trace_.layers.backend[layer] = backend;
    return trace_.workloads.append({layer, node.guid, backend}).value;
  }

  uint32_t add_inference(const Node& node) {
    const RangeId range = add_range(node, RangeKind::kInference, inference_name_);
    if (!range.valid()) return kNoNumber;
    const auto network = row_of<NetworkId>(node.parent);
    add_arguments(range, network, {});
    return trace_.inferences.append({range, runtime_, network, node.guid}).value;
  }

  uint32_t add_execution(const Node& node) {
    auto workload = row_of<WorkloadId>(node.workload);
    if (!workload.valid()) {
      if (!unknown_workload_.valid())
        unknown_workload_ = trace_.workloads.append({add_unknown_layer("<unknown>"), kNoGuid, {}});
      workload = unknown_workload_;
    }
    const LayerId layer = trace_.workloads.layer[workload];
    const RangeId range = add_range(node, RangeKind::kLayer, trace_.layers.name[layer]);
    if (!range.valid()) return kNoNumber;

    NetworkId& network = trace_.layers.network[layer];
    if (!network.valid() && node.parent.valid() && workload != unknown_workload_)
      network = row_of<NetworkId>(nodes_[node.parent].parent);
    add_arguments(range, network, trace_.workloads.backend[workload]);
    return trace_.executions.append({range, row_of<InferenceId>(node.parent), workload, node.guid})
        .value;
  }

  Trace& trace_;
  Registry& registry_;
  const Needs& needs_;
  const Graph& graph_;
  const Column<NodeId, Node>& nodes_;
  RuntimeId runtime_;
  ProcessId process_;
  StringId domain_;
  StringId inference_name_;
  Column<NodeId, uint32_t> rows_;  // Each node's, in the table of its type.
  KeyMap<uint64_t, StringId> texts_;
  KeyMap<Key<2>, ArgumentSetId> argument_sets_;
  WorkloadId unknown_workload_;
};

// Every inference of a network runs the same layers, so one with fewer has lost some.
int64_t count_incomplete(const Trace& trace, size_t first_inference, size_t first_execution) {
  std::vector<uint32_t> counts(trace.inferences.size() - first_inference);
  for (const InferenceId inference :
       std::span(trace.executions.inference).subspan(first_execution)) {
    if (inference.valid()) ++counts[inference.value - first_inference];
  }
  const auto networks = std::span(trace.inferences.network).subspan(first_inference);
  std::map<NetworkId, uint32_t> most;
  for (size_t index = 0; index < counts.size(); ++index)
    most[networks[index]] = std::max(most[networks[index]], counts[index]);
  int64_t incomplete = 0;
  for (size_t index = 0; index < counts.size(); ++index)
    incomplete += networks[index].valid() && counts[index] < most[networks[index]] ? 1 : 0;
  return incomplete;
}

// For each runtime, when `Inferences run` was last sampled, or 0.
std::vector<Nanos> last_count_times(const Trace& trace) {
  std::vector<Nanos> times(trace.runtimes.size());
  for (const SampleId sample : IdRange<SampleId>(times.empty() ? 0 : trace.samples.size())) {
    const CounterId counter = trace.samples.counter[sample];
    const RuntimeId runtime = trace.counters.runtime[counter];
    if (runtime.valid() && trace.strings[trace.counters.name[counter]] == timeline::kInferencesRun)
      times[runtime.value] = std::max(times[runtime.value], trace.samples.time[sample]);
  }
  return times;
}

struct SeenInferences {
  int64_t counted = 0;  // Those that had begun by the counter's last sample.
  int64_t later = 0;
};

SeenInferences count_inferences(const Graph& graph, Nanos last_counted) {
  // The counter and the timeline are not read at one instant.
  constexpr Nanos kLeeway = 1'000'000;
  SeenInferences seen;
  for (const Node& node : graph.nodes()) {
    if (node.type != Word::kInference) continue;
    const bool is_later =
        last_counted == 0 || graph.moment(node.start).time > saturating_add(last_counted, kLeeway);
    ++(is_later ? seen.later : seen.counted);
  }
  return seen;
}

class NetworkImporter final : public Importer {
 public:
  using Importer::Importer;

  Wanted wanted(const TableSchema& table) const override {
    return timeline::Graphs::takes(table) ? Wanted::everything() : Wanted{};
  }

  void consume(const Batch& batch) override { graphs_.consume(batch); }

  // After the counters' importer, whose samples the timeline is checked against.
  void finish() override {
    const std::vector<Nanos> last_counted = last_count_times(trace_);
    for (const RuntimeId runtime : trace_.runtimes.ids()) seen_[runtime] = {};
    for (auto& [client, graph] : graphs_.by_client) {
      const RuntimeId runtime = registry_.runtime(client.first, client.second);
      const size_t first_inference = trace_.inferences.size();
      const size_t first_execution = trace_.executions.size();
      graph.resolve();
      GraphImport({trace_, registry_, needs_}, graph, runtime).run();
      trace_.losses.add(loss::kUndeclaredGuid, graph.count_undeclared());
      trace_.losses.add(loss::kCyclicRelationship, graph.count_cyclic());
      if (is_whole(runtime)) {
        trace_.losses.add(loss::kIncompleteInference,
                          count_incomplete(trace_, first_inference, first_execution));
        // Samples are dropped along with the timeline, so the counter alone cannot tell. The
        // runtimes of a process share its GUIDs, and so leave gaps in each other's.
        if (std::ranges::count(trace_.runtimes.process, trace_.runtimes.process[runtime]) == 1)
          trace_.losses.add(loss::kGuidGap, graph.count_gaps());
      }
      seen_[runtime] = count_inferences(
          graph, runtime.value < last_counted.size() ? last_counted[runtime.value] : 0);
      graph = {};
    }
    for (const auto& [runtime, seen] : seen_) {
      if (is_whole(runtime)) compare_with_counter(runtime, seen);
    }
  }

 private:
  const Source& source_of(RuntimeId runtime) const {
    return trace_.sources[trace_.processes.source[trace_.runtimes.process[runtime]].value];
  }

  bool is_whole(RuntimeId runtime) const { return source_of(runtime).window == TimeSpan::all(); }

  void compare_with_counter(RuntimeId runtime, SeenInferences seen) {
    constexpr std::string_view kCannotTell =
        "Arm NN's counter `Inferences run` was not sampled for most of the run, so inferences may "
        "be missing without a sign: Arm NN drops packets silently when its server is slow, and "
        "when it aborts.";
    if (seen.counted + seen.later == 0 && source_of(runtime).properties.contains(kTimelineLeftOff))
      return;
    trace_.losses.add(loss::kMissingInference,
                      trace_.runtimes.inferences_run[runtime] - seen.counted);
    if (seen.later > seen.counted && !std::exchange(has_told_of_doubt_, true))
      trace_.doubts.emplace_back(kCannotTell);
  }

  timeline::Graphs graphs_;
  std::map<RuntimeId, SeenInferences> seen_;
  bool has_told_of_doubt_ = false;
};

}  // namespace

std::unique_ptr<Importer> make_network_importer(const Importer::Context& context) {
  return std::make_unique<NetworkImporter>(context);
}

}  // namespace kernlane
