#include "analysis/ranks/breakdown.h"

#include <algorithm>

#include "analysis/intervals.h"
#include "analysis/percent.h"
#include "analysis/ranks/rank_names.h"
#include "base/parallel.h"
#include "model/communication.h"

namespace kernlane {
namespace {

using Stretches = std::vector<TimeSpan>;

struct Work {
  IntervalUnion compute;
  IntervalUnion communication;
  IntervalUnion memory;
};

Nanos length_of(const Stretches& stretches) {
  Nanos length = 0;
  for (const TimeSpan stretch : stretches) length += stretch.duration();
  return length;
}

Stretches unite(Stretches one, const Stretches& other) {
  if (other.empty()) return one;
  IntervalUnion both;
  for (const TimeSpan stretch : one) both.add(stretch);
  for (const TimeSpan stretch : other) both.add(stretch);
  return both.take_stretches();
}

// Returns no device if there is no work.
Breakdown measure(DeviceId device, Work& work) {
  Stretches covered = work.compute.take_stretches();
  const Stretches communication = work.communication.take_stretches();
  const Stretches memory = work.memory.take_stretches();
  Breakdown parts{.device = device,
                  .compute = length_of(covered),
                  .communication = length_of(communication),
                  .memory = length_of(memory)};
  covered = unite(std::move(covered), communication);
  parts.exposed_communication = length_of(covered) - parts.compute;
  covered = unite(std::move(covered), memory);
  if (covered.empty()) return {};
  parts.busy = length_of(covered);
  parts.span = covered.back().end - covered.front().start;
  return parts;
}

}  // namespace

std::vector<Breakdown> break_down(const Scope& scope) {
  const Trace& trace = scope.trace;
  const GpuOps& ops = trace.gpu_ops;
  const std::vector<bool> communicates = communication_names(trace);
  std::vector<Work> work(trace.devices.size());
  scope.gpu_ops().for_each([&](GpuOpId op) {
    const DeviceId device = ops.device[op];
    const TimeSpan time = TimeSpan{ops.start[op], ops.end[op]}.clipped_to(
        scope.span_of(trace.devices.process[device]));
    if (time.empty()) return;
    Work& own = work[device.value];
    if (ops.kind[op] == OpKind::kMemcpy || ops.kind[op] == OpKind::kMemset) {
      own.memory.add(time);
    } else {
      (communicates[ops.name[op].value] ? own.communication : own.compute).add(time);
    }
  });

  std::vector<Breakdown> breakdowns(work.size());
  parallel_for(work.size(), [&](size_t device) {
    breakdowns[device] = measure(DeviceId::at(device), work[device]);
  });
  std::erase_if(breakdowns, [](const Breakdown& parts) { return !parts.device.valid(); });
  return breakdowns;
}

ResultTable breakdown_table(const Scope& scope, std::vector<Breakdown> breakdowns) {
  const Trace& trace = scope.trace;
  std::ranges::sort(breakdowns, {}, [&](const Breakdown& parts) {
    return rank_order(trace, trace.devices.process[parts.device], parts.device);
  });

  ResultTable table;
  table.key = "breakdown";
  table.title = "GPU time by kind of work";
  table.empty_reason = "The trace has no kernels, copies or sets.";
  add_rank_fields(scope, table);
  table.add_fields({{"span_ns", "Span", Unit::kNanos},
                    {"busy_ns", "Busy time", Unit::kNanos, Priority::kLow},
                    {"busy_percent", "Busy", Unit::kPercent},
                    {"idle_ns", "Idle", Unit::kNanos},
                    {"compute_ns", "Compute", Unit::kNanos},
                    {"communication_ns", "Comm.", Unit::kNanos, Priority::kHigh},
                    {"exposed_communication_ns", "Exposed comm.", Unit::kNanos, Priority::kVital},
                    {"overlap_percent", "Overlap", Unit::kPercent, Priority::kMedium},
                    {"memory_ns", "Memory", Unit::kNanos, Priority::kHigh},
                    {"exposed_memory_ns", "Exposed memory", Unit::kNanos, Priority::kLow}});
  for (const Breakdown& parts : breakdowns) {
    add_rank_cells(scope, table, trace.devices.process[parts.device], parts.device);
    table.add_cells(
        {parts.span, parts.busy, percent_of(parts.busy, parts.span), parts.idle(), parts.compute,
         parts.communication, parts.exposed_communication,
         percent_of(parts.communication - parts.exposed_communication, parts.communication),
         parts.memory, parts.busy - parts.compute - parts.exposed_communication});
  }
  if (std::string missing = describe_missing_ranks(trace); !missing.empty())
    table.notes.push_back(std::move(missing));
  return table;
}

}  // namespace kernlane
