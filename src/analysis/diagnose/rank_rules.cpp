// Communication that nothing hides, and the GPU that the others wait for.

#include <fmt/core.h>

#include "analysis/diagnose/rules.h"
#include "analysis/statistics.h"
#include "base/units.h"

namespace kernlane::causal {
namespace {

std::string_view caveat_on_ranks(const Run& run) {
  return run.graph.collectives().empty()
             ? " The time includes any wait for other ranks: give the traces of all to tell."
             : "";
}

// Each kernel that communicates can hide behind the computing up to the next.
void hide_communication(const Run& run, const DeviceWork& device, Flaw& flaw) {
  std::vector<GpuOpId> kernels;
  std::ranges::copy_if(device.ops, std::back_inserter(kernels),
                       [&](GpuOpId op) { return run.communicates(op); });
  for (size_t index = 0; index < kernels.size(); ++index) {
    const GpuOpId op = kernels[index];
    const Nanos end = run.schedule.time_of(op).end;
    const TimeSpan transfer{end - run.own_time(op), end};
    const Nanos next =
        index + 1 < kernels.size() ? run.schedule.time_of(kernels[index + 1]).start : kLatest;
    const Nanos hidden = std::min(transfer.duration() - device.computing.within(transfer),
                                  device.computing.within({end, next}));
    if (hidden < transfer.duration() / 10 || hidden == 0) continue;
    flaw.replay.set_time(op, transfer.duration() - hidden);
    flaw.add(run.process_of(op), transfer, hidden, run.name_of(op));
  }
}

// Where there is too little computing to hide behind, only less communication helps.
Finding price_half_the_communication(const Run& run) {
  Flaw flaw(run);
  for (const DeviceWork& device : run.devices()) {
    for (const GpuOpId op : device.ops) {
      if (!run.communicates(op)) continue;
      const Nanos end = run.schedule.time_of(op).end;
      const TimeSpan transfer{end - run.own_time(op), end};
      const Nanos exposed = transfer.duration() - device.computing.within(transfer);
      flaw.replay.set_time(op, transfer.duration() - (exposed / 2));
      flaw.add(run.process_of(op), transfer, exposed, run.name_of(op));
    }
  }
  return flaw.priced(
      {"exposed-communication", "Communication takes longer than computing can hide",
       fmt::format("No computing ran beside {}. The gain is for halving that time.{}",
                   flaw.describe_names(), caveat_on_ranks(run)),
       "Join small collectives into fewer, or send less, as in bf16. `kernlane report collectives` "
       "gives the bandwidth of each: if it is low, check the links and NCCL's settings."});
}

struct Lateness {
  int64_t collectives = 0;
  Nanos total = 0;  // Behind the last of the others.
  TimeSpan worst;
};

std::vector<Lateness> measure_lateness(const Run& run) {
  std::vector<Lateness> all(run.devices().size());
  for (const std::vector<GpuOpId>& members : run.graph.collectives()) {
    GpuOpId last;
    TimeSpan delay{kEarliest, kEarliest};
    for (const GpuOpId op : members) {
      const Nanos arrival = run.schedule.time_of(op).start;
      if (arrival >= delay.end) last = op;
      delay = {std::max(delay.start, std::min(delay.end, arrival)), std::max(delay.end, arrival)};
    }
    Lateness& lateness = all[run.trace.gpu_ops.device[last].value];
    ++lateness.collectives;
    lateness.total = saturating_add(lateness.total, delay.duration());
    if (delay.duration() >= lateness.worst.duration()) lateness.worst = delay;
  }
  return all;
}

// The mean time of one kind of thing on the late GPU, beside its mean on each of the others.
class Comparison {
 public:
  using Kind = std::array<StringId, 3>;

  void add(const Kind& kind, DeviceId device, Nanos time) {
    Mean& mean = means_[kind][device];
    mean = {saturating_add(mean.total, time), mean.count + 1};
  }

  // What would bring it to the others' median, for each kind in which it is slower by `margin`.
  std::map<Kind, double> factors(DeviceId late, double margin) const {
    std::map<Kind, double> factors;
    for (const auto& [kind, means] : means_) {
      if (means.size() < 2 || !means.contains(late)) continue;
      std::vector<Nanos> others;
      for (const auto& [device, mean] : means) {
        if (device != late) others.push_back(mean.total / mean.count);
      }
      const Nanos own = means.at(late).total / means.at(late).count;
      const double factor =
          percentile_of(others, 50) / static_cast<double>(std::max<Nanos>(own, 1));
      if (factor < 1 - margin) factors[kind] = factor;
    }
    return factors;
  }

 private:
  struct Mean {
    Nanos total = 0;
    int64_t count = 0;
  };
  std::map<Kind, std::map<DeviceId, Mean>> means_;
};

// Returns the time that it takes off the late GPU's work.
Nanos level_work(const Run& run, DeviceId late, Replay& replay) {
  const auto kind_of = [&](GpuOpId op) { return Comparison::Kind{run.trace.gpu_ops.name[op]}; };
  Comparison comparison;
  for (const DeviceId device : run.trace.devices.ids()) {
    for (const GpuOpId op : run.devices()[device.value].ops) {
      if (!run.communicates(op)) comparison.add(kind_of(op), device, run.own_time(op));
    }
  }
  const auto factors = comparison.factors(late, 0.03);
  Nanos saved = 0;
  for (const GpuOpId op : run.devices()[late.value].ops) {
    if (const auto found = factors.find(kind_of(op)); found != factors.end()) {
      replay.scale_time(op, found->second);
      saved += scaled(run.own_time(op), 1 - found->second);
    }
  }
  return saved;
}

// Calls visit(device, kind, call) for the gap before each call. A thread goes with the GPU of its
// first launch, and gaps are of a kind if the calls around them are.
template <class Visit>
void for_each_gap(const Run& run, const Visit& visit) {
  for (const Launcher& launcher : run.launchers()) {
    const ApiCallId first = *std::ranges::find_if(
        launcher.calls, [&](ApiCallId call) { return !run.schedule.ops_of(call).empty(); });
    const DeviceId device = run.trace.gpu_ops.device[run.schedule.ops_of(first).front()];
    StringId previous;
    for (const ApiCallId call : launcher.calls) {
      const std::span<const GpuOpId> ops = run.schedule.ops_of(call);
      const StringId name = run.trace.api_calls.name[call];
      visit(device,
            Comparison::Kind{std::exchange(previous, name), name,
                             ops.empty() ? StringId() : run.trace.gpu_ops.name[ops.front()]},
            call);
    }
  }
}

void level_host(const Run& run, DeviceId late, Flaw& flaw) {
  Comparison comparison;
  for_each_gap(run, [&](DeviceId device, const Comparison::Kind& kind, ApiCallId call) {
    comparison.add(kind, device, run.graph.gap_before(call).duration());
  });
  const auto factors = comparison.factors(late, 0.2);
  for_each_gap(run, [&](DeviceId device, const Comparison::Kind& kind, ApiCallId call) {
    const auto found = device == late ? factors.find(kind) : factors.end();
    if (found == factors.end()) return;
    const TimeSpan gap = run.graph.gap_before(call);
    const Nanos rest = scaled(gap.duration(), found->second);
    flaw.replay.cap_gap_before(call, rest);
    flaw.add({}, gap, gap.duration() - rest,
             gap.duration() < kLeastStall
                 ? ""
                 : run.activity.name_of(run.trace.api_calls.thread[call], gap));
  });
}

}  // namespace

void find_exposed_communication(const Run& run, Findings& findings) {
  Flaw flaw(run);
  for (const DeviceWork& device : run.devices()) hide_communication(run, device, flaw);
  Finding hidden = flaw.priced(
      {"exposed-communication", "The GPU computes nothing while it communicates",
       fmt::format(
           "{} ran with no computing beside them: {}. The gain is for hiding each behind the "
           "computing that follows it.{}",
           count_of(flaw.count(), "communication kernel"), flaw.describe_names(),
           caveat_on_ranks(run)),
       run.is_pytorch()
           ? "Start each collective as soon as its data is ready, and wait only where the result "
             "is needed: async_op=True, DDP's bucket_cap_mb, FSDP's prefetching. Or send less, in "
             "bf16."
           : "Start each collective on a stream of its own as soon as its data is ready, and wait "
             "for it only where the result is needed. Or send less."});
  Finding halved = price_half_the_communication(run);
  findings.push_back(std::move(hidden.gain >= halved.gain ? hidden : halved));
}

void find_straggler(const Run& run, Findings& findings) {
  constexpr int64_t kFewestCollectives = 3;
  if (run.graph.collectives().empty()) return;
  const std::vector<Lateness> all = measure_lateness(run);
  const auto worst = std::ranges::max_element(all, {}, &Lateness::total);
  Nanos total = 0;
  for (const Lateness& lateness : all) total = saturating_add(total, lateness.total);
  // Where lateness is shared, it is noise.
  if (worst->collectives < kFewestCollectives || worst->total <= scaled(total, 2.0 / 3)) return;

  const DeviceId late = DeviceId::at(static_cast<size_t>(worst - all.begin()));
  Flaw host(run);
  const Nanos on_gpu = level_work(run, late, host.replay);
  level_host(run, late, host);
  const bool is_host = host.cost() > on_gpu;
  const std::string places = host.describe_names();
  const std::string name = run.describe(late);
  findings.push_back(
      {kStraggler, fmt::format("The others wait for {}", name),
       fmt::format(
           "It came last to {} of {}, by {} on average. Its {} {} more than the others'{}. The "
           "gain is for bringing it to their pace.",
           format_count(worst->collectives),
           count_of(std::ssize(run.graph.collectives()), "collective"),
           duration_text(worst->total / worst->collectives),
           is_host ? "host code takes" : "GPU work takes",
           duration_text(is_host ? host.cost() : on_gpu),
           is_host && !places.empty() ? ", in " + places : ""),
       is_host ? "Look for what only this rank does, such as logging or checkpoints, and check its "
                 "data loading and CPU binding."
               : "Check that it gets no more work than the others. If it doesn't, check its GPU's "
                 "clocks, temperature and other users with nvidia-smi.",
       host.replay.gain(), worst->worst,
       run.schedule.owning_process(run.trace.devices.process[late])});
}

}  // namespace kernlane::causal
