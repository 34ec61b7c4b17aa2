// Copies between host and GPU that are slow, too many, or in the kernels' way.

#include <fmt/core.h>

#include "analysis/diagnose/rules.h"
#include "base/units.h"

namespace kernlane::causal {
namespace {

// Below this a copy's time is mostly its fixed cost.
constexpr int64_t kSmall = 64 << 10;
constexpr Nanos kCopySetup = 1'500;

// Bytes a nanosecond from pinned memory: the best that the trace shows or, without a large pinned
// copy, what the PCIe generation of the GPU's day gives.
double pinned_rate(const Run& run, DeviceId device) {
  constexpr int64_t kLarge = 1 << 20;
  double best = 0;
  for (const GpuOpId op : run.devices()[device.value].ops) {
    const Transfer transfer = run.schedule.transfer_of(op);
    const Nanos time = run.trace.gpu_ops.end[op] - run.trace.gpu_ops.start[op];
    if (!transfer.is_pageable && transfer.bytes >= kLarge && time > 0)
      best = std::max(best, static_cast<double>(transfer.bytes) / static_cast<double>(time));
  }
  if (best > 0) return best;
  const uint32_t major = run.limits.of(device) ? run.limits.of(device)->major : 0;
  if (major >= 9) return 50;
  return major == 8 ? 24 : 12;
}

class PinnedTimes {
 public:
  explicit PinnedTimes(const Run& run) : run_(run), rates_(run.devices().size()) {}

  Nanos of(GpuOpId op, int64_t bytes) {
    const DeviceId device = run_.trace.gpu_ops.device[op];
    double& rate = rates_[device.value];
    if (rate == 0) rate = pinned_rate(run_, device);
    return kCopySetup + scaled(bytes, 1 / rate);
  }

 private:
  const Run& run_;
  std::vector<double> rates_;
};

std::string rate_text(int64_t bytes, Nanos time) {
  return format_bandwidth(1e9 * static_cast<double>(bytes) /
                          static_cast<double>(std::max<Nanos>(time, 1)));
}

// Small copies one way, with no other work launched between them.
struct Burst {
  std::span<const ApiCallId> calls;
  int64_t copies = 0;
  int64_t bytes = 0;
};

Burst take_burst(const Run& run, std::span<const ApiCallId> calls) {
  Burst burst;
  Direction direction = Direction::kNone;
  for (size_t index = 0; index < calls.size(); ++index) {
    const ApiCallId call = calls[index];
    if (is_allocation(run.schedule.role_of(call)) || run.own_time(call) >= kLeastStall ||
        (index > 0 && run.graph.gap_before(call).duration() >= kLeastStall))
      break;
    const std::span<const GpuOpId> ops = run.schedule.ops_of(call);
    if (ops.empty() && index > 0) continue;
    const Transfer transfer = ops.size() == 1 ? run.schedule.transfer_of(ops.front()) : Transfer();
    if (transfer.direction == Direction::kNone || transfer.bytes >= kSmall ||
        (index > 0 && transfer.direction != direction))
      break;
    direction = transfer.direction;
    burst = {calls.first(index + 1), burst.copies + 1, burst.bytes + transfer.bytes};
  }
  return burst;
}

void merge(const Run& run, const Burst& burst, PinnedTimes& times, Replay& replay) {
  const GpuOpId first = run.schedule.ops_of(burst.calls.front()).front();
  replay.set_time(first, std::max(run.own_time(first), times.of(first, burst.bytes)));
  for (const ApiCallId call : burst.calls.subspan(1)) {
    replay.remove(call);
    replay.cap_gap_before(call, 0);
    for (const GpuOpId op : run.schedule.ops_of(call)) replay.remove(op);
  }
}

// Large pinned copies one way, with no kernel starting between them.
struct Load {
  std::vector<GpuOpId> copies;
  TimeSpan time;
};

std::vector<Load> list_loads(const Run& run, const DeviceWork& device, Direction direction) {
  std::vector<Load> loads;
  bool has_computed = true;
  for (const GpuOpId op : device.ops) {
    has_computed = has_computed || run.computes(op);
    const Transfer transfer = run.schedule.transfer_of(op);
    if (transfer.direction != direction || transfer.is_pageable || transfer.bytes < kSmall)
      continue;
    if (std::exchange(has_computed, false)) loads.emplace_back();
    loads.back().copies.push_back(op);
    loads.back().time.include(run.schedule.time_of(op));
  }
  return loads;
}

// Hides as much of a load as the kernels beside it last.
void hide(const Run& run, const DeviceWork& device, const Load& load, TimeSpan beside, Flaw& flaw) {
  Nanos room = device.computing.within(beside);
  for (const GpuOpId op : load.copies) {
    const TimeSpan time = run.schedule.time_of(op);
    const Nanos hidden = std::min(room, time.duration() - device.computing.within(time));
    if (hidden < time.duration() / 10) continue;
    room -= hidden;
    flaw.replay.set_time(op, run.own_time(op) - hidden);
    flaw.add(run.process_of(op), time, hidden, run.name_of(op));
  }
}

}  // namespace

void find_pageable_copies(const Run& run, Findings& findings) {
  Flaw flaw(run);
  PinnedTimes times(run);
  int64_t bytes = 0;
  Nanos pinned_time = 0;
  for (const GpuOpId op : run.trace.copies.op) {
    const Transfer transfer = run.schedule.transfer_of(op);
    if (!transfer.is_pageable || transfer.bytes < kSmall || !run.schedule.lane_of(op).valid())
      continue;
    const Nanos time = std::min(run.own_time(op), times.of(op, transfer.bytes));
    flaw.replay.set_time(op, time);
    flaw.add(run.process_of(op), run.schedule.time_of(op), run.own_time(op));
    bytes = saturating_add(bytes, transfer.bytes);
    pinned_time += time;
    const ApiCallId call = run.schedule.launch_of(op);
    if (!call.valid() || run.schedule.ops_of(call).size() > 1) continue;
    // The call no longer stages the data.
    flaw.replay.set_time(call,
                         std::min(run.own_time(call), run.schedule.owner_of(op).pace.launch_cost));
    if (run.schedule.role_of(call) == CallRole::kAsyncCopy &&
        transfer.direction == Direction::kToDevice)
      flaw.replay.drop_waits(call);
  }
  if (flaw.count() == 0) return;
  findings.push_back(flaw.priced(
      {"pageable-copies", "Copies go through pageable host memory",
       fmt::format("{} moved {} at {}, and held the host while the data was staged. The gain is "
                   "for pinned memory{}.",
                   flaw.count() == 1 ? "1 copy" : format_count(flaw.count()) + " copies",
                   format_bytes(static_cast<double>(bytes)), rate_text(bytes, flaw.cost()),
                   pinned_time < scaled(flaw.cost(), 0.9) ? " at " + rate_text(bytes, pinned_time)
                                                          : ", which needs no staging"),
       std::string(run.is_pytorch()
                       ? "Use DataLoader(pin_memory=True) or Tensor.pin_memory(), and copy "
                         "with non_blocking=True."
                       : "Allocate the host buffers with cudaMallocHost, or pin them with "
                         "cudaHostRegister.") +
           " Pinning takes time too, so it pays only for a buffer that is used again, and not for "
           "data that is loaded once."}));
}

void find_small_copies(const Run& run, Findings& findings) {
  constexpr int64_t kFewestCopies = 8;
  Flaw flaw(run);
  PinnedTimes times(run);
  Burst sum;
  for (const Launcher& launcher : run.launchers()) {
    for (std::span<const ApiCallId> rest = launcher.calls; !rest.empty();) {
      const Burst burst = take_burst(run, rest);
      rest = rest.subspan(std::max<size_t>(burst.calls.size(), 1));
      if (burst.copies < kFewestCopies) continue;
      merge(run, burst, times, flaw.replay);
      const TimeSpan time{run.schedule.time_of(burst.calls.front()).end,
                          run.schedule.time_of(burst.calls.back()).end};
      flaw.add(launcher.owner->process, time, time.duration());
      sum.copies += burst.copies;
      sum.bytes += burst.bytes;
    }
  }
  if (flaw.count() == 0) return;
  findings.push_back(flaw.priced(
      {"small-copies", "Many small copies follow each other",
       fmt::format("{} copies of {} on average come in {}, and take the host {} each. The gain is "
                   "for one copy in place of each run.",
                   format_count(sum.copies),
                   format_bytes(static_cast<double>(sum.bytes) / static_cast<double>(sum.copies)),
                   count_of(flaw.count(), "run"),
                   duration_text(flaw.cost() / (sum.copies - flaw.count()))),
       run.is_pytorch()
           ? "Join the tensors with torch.cat or torch.stack and move them at once, or "
             "create them on the GPU."
           : "Pack the data into one pinned buffer and copy that, or keep it on the GPU."}));
}

void find_serial_copies(const Run& run, Findings& findings) {
  constexpr size_t kFewestLoads = 3;
  Flaw flaw(run);
  for (const DeviceWork& device : run.devices()) {
    for (const Direction direction : {Direction::kToDevice, Direction::kToHost}) {
      const std::vector<Load> loads = list_loads(run, device, direction);
      // An upload can run beside the kernels before it, and a download beside those after it.
      for (size_t index = 1; loads.size() >= kFewestLoads && index < loads.size(); ++index) {
        hide(run, device, loads[direction == Direction::kToDevice ? index : index - 1],
             {loads[index - 1].time.end, loads[index].time.start}, flaw);
      }
    }
  }
  if (flaw.count() == 0) return;
  findings.push_back(flaw.priced(
      {"serial-copies", "Copies and kernels take turns, though they could overlap",
       fmt::format("No kernel ran during {} from or to pinned memory: {}. The gain is for running "
                   "each beside the kernels of the neighbouring step.",
                   count_of(flaw.count(), "transfer"), flaw.describe_names()),
       "Use two buffers in turn. Copy the next step's input on a stream of its own while this "
       "step's kernels run, and order the streams with events."}));
}

}  // namespace kernlane::causal
