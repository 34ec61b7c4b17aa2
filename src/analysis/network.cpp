// Arm NN's layer graphs, a row for each layer.

#include <fmt/format.h>

#include <algorithm>
#include <queue>

#include "analysis/networks.h"
#include "analysis/reports.h"

namespace kernlane {
namespace {

struct LayerFacts {
  std::vector<LayerId> inputs;
  std::vector<LayerId> outputs;
  int64_t calls = 0;
  Nanos total = 0;
};

std::vector<LayerFacts> gather_facts(const Scope& scope) {
  const Trace& trace = scope.trace;
  std::vector<LayerFacts> facts(trace.layers.size());
  for (const ConnectionId connection : trace.connections.ids()) {
    const LayerId from = trace.connections.producer[connection];
    const LayerId to = trace.connections.consumer[connection];
    facts[from.value].outputs.push_back(to);
    facts[to.value].inputs.push_back(from);
  }
  for (LayerFacts& layer : facts) {
    std::ranges::sort(layer.inputs);
    std::ranges::sort(layer.outputs);
  }
  for (const ExecutionId execution : trace.executions.ids()) {
    const RangeId range = trace.executions.range[execution];
    if (!scope.ranges().contains(range)) continue;
    LayerFacts& layer = facts[trace.workloads.layer[trace.executions.workload[execution]].value];
    ++layer.calls;
    layer.total = saturating_add(layer.total, trace.ranges.end[range] - trace.ranges.start[range]);
  }
  return facts;
}

// By network, each layer after its inputs. Layers on a cycle come last.
std::vector<LayerId> order_layers(const Layers& layers, const std::vector<LayerFacts>& facts) {
  std::vector<size_t> waiting(facts.size());
  std::priority_queue<LayerId, std::vector<LayerId>, std::greater<>> ready;
  for (const LayerId layer : layers.ids()) {
    waiting[layer.value] = facts[layer.value].inputs.size();
    if (waiting[layer.value] == 0) ready.push(layer);
  }
  std::vector<LayerId> order;
  while (!ready.empty()) {
    order.push_back(ready.top());
    ready.pop();
    for (const LayerId next : facts[order.back().value].outputs) {
      if (--waiting[next.value] == 0) ready.push(next);
    }
  }
  for (const LayerId layer : layers.ids()) {
    if (waiting[layer.value] != 0) order.push_back(layer);
  }
  std::ranges::stable_sort(order, {}, [&](LayerId layer) {
    return std::pair(layers.runtime[layer], layers.network[layer]);
  });
  return order;
}

std::string join_names(const Trace& trace, std::span<const LayerId> layers) {
  std::string text;
  for (const LayerId layer : layers)
    text.append(text.empty() ? "" : ", ").append(trace.strings[trace.layers.name[layer]]);
  return text;
}

std::string join_guids(const Trace& trace, std::span<const LayerId> layers) {
  std::string text;
  for (const LayerId layer : layers)
    text += fmt::format("{}{}", text.empty() ? "" : " ", trace.layers.guid[layer]);
  return text;
}

}  // namespace

ResultTable network_report(const Scope& scope) {
  const Trace& trace = scope.trace;
  const Layers& layers = trace.layers;
  const std::vector<LayerFacts> facts = gather_facts(scope);
  std::map<NetworkId, double> totals;
  for (const LayerId layer : layers.ids())
    totals[layers.network[layer]] += static_cast<double>(facts[layer.value].total);

  ResultTable table;
  table.key = "network";
  table.title = "Layer graph";
  table.empty_reason = why_no_layers(trace);
  table.add_fields({process_field(scope),
                    origin_field(scope),
                    kRuntimeField,
                    {"network", "Network", Unit::kId},
                    {"guid", "GUID", Unit::kId, Priority::kMedium},
                    {"layer", "Layer", Unit::kLabel},
                    {"backend", "Backend", Unit::kText, Priority::kMedium},
                    {"calls", "Calls", Unit::kCount, Priority::kMedium},
                    {"total_ns", "Total", Unit::kNanos, Priority::kLow},
                    {"percent", "Share", Unit::kShare},
                    {"avg_ns", "Avg", Unit::kNanos},
                    {"inputs", "Inputs", Unit::kText, Priority::kHigh},
                    {"outputs", "Outputs", Unit::kText, Priority::kDataOnly},
                    {"input_guids", "", Unit::kText, Priority::kDataOnly},
                    {"output_guids", "", Unit::kText, Priority::kDataOnly}});
  for (const LayerId layer : order_layers(layers, facts)) {
    const ProcessId process = trace.runtimes.process[layers.runtime[layer]];
    if (!scope.has_process(process)) continue;
    const auto& [inputs, outputs, calls, total] = facts[layer.value];
    const double whole = totals[layers.network[layer]];
    table.add_cells(
        {scope.pid(process), scope.origin(process), runtime_cell(scope, layers.runtime[layer]),
         network_cell(scope, layers.network[layer]), guid_cell(layers.guid[layer]),
         scope.text(layers.name[layer]), scope.text(layers.backend[layer]), calls, total,
         whole > 0 ? 100 * static_cast<double>(total) / whole : 0.0,
         calls > 0 ? Cell{static_cast<double>(total) / static_cast<double>(calls)} : Cell{},
         table.keep(join_names(trace, inputs)), table.keep(join_names(trace, outputs)),
         table.keep(join_guids(trace, inputs)), table.keep(join_guids(trace, outputs))});
  }
  return table;
}

}  // namespace kernlane
