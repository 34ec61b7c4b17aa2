#include "record/inject/counters/measuring.h"

#include <atomic>
#include <utility>

#include "record/inject/capture.h"
#include "record/inject/channel.h"
#include "record/inject/counters/choice.h"
#include "record/inject/counters/lock.h"
#include "record/inject/counters/pc_sampler.h"
#include "record/inject/counters/pm_sampler.h"
#include "record/inject/counters/range_profiler.h"
#include "record/inject/counters/sass_counter.h"
#include "record/inject/counters/sending.h"
#include "record/inject/process.h"

namespace kernlane::inject::counters {
namespace {

using wire::Measure;

// What a launch holds between its entry and its exit.
enum Hold : uint8_t { kNothing, kLock, kMeasurement };

std::atomic<bool> is_on{false};
// A launch that is measured holds it alone, so that no other thread's kernel is counted with it.
// It guards what follows.
pthread_rwlock_t lock = PTHREAD_RWLOCK_INITIALIZER;
Launch measured;
bool has_failed[kMostDevices];
// Waiting for the GPU would spoil the capture of a graph, on any thread.
int open_graph_captures = 0;

// These count ranges from before CUDA starts too.
std::atomic<int> open_ranges{0};
std::atomic<int64_t> range_start{0};
std::atomic<bool> range_awaits_launch{false};

bool measures(Measure what) { return settings().measures(what); }

bool read_launch(const cupti::ApiCallData& call, Call kind, Launch& launch) {
  launch = {call.context, 0, call.correlation, kind == Call::kKernel ? call.symbol : nullptr};
  return find_device(call.context, launch.device);
}

bool may_measure(const Launch& launch) {
  return is_on && open_graph_captures == 0 && !has_failed[launch.device];
}

bool note_outcome(uint32_t device, bool has_succeeded) {
  if (!has_succeeded) has_failed[device] = true;
  return has_succeeded;
}

bool begin(const Launch& launch) {
  if (!may_measure(launch)) return false;
  if (!take_turn()) return false;
  count(wire::Count::kMeasurements);
  return note_outcome(launch.device, measures(Measure::kKernels)
                                         ? range_profiler::begin_pass(launch)
                                     : measures(Measure::kPcSamples) ? pc_sampler::begin(launch)
                                                                     : sass_counter::begin(launch));
}

void end(const Launch& launch) {
  note_outcome(launch.device, measures(Measure::kKernels)     ? range_profiler::end_pass()
                              : measures(Measure::kPcSamples) ? pc_sampler::end(launch)
                                                              : sass_counter::end(launch));
}

void tell_once(std::atomic<bool>& has_told, const char* text) {
  if (!has_told.exchange(true)) notice("%s", text);
}

bool is_candidate_kernel(const char* mangled) {
  if (!is_wanted_kernel(mangled)) return false;
  if (!waits_for_peers(mangled)) return true;
  static std::atomic<bool> has_told{false};
  tell_once(has_told,
            "NCCL's kernels are not measured, since one that runs alone would wait for its peers "
            "for ever. --per-range and --sample-counters cover them.");
  return false;
}

// Only the sampler can follow a graph: CUPTI neither replays nor patches its kernels one by one.
bool is_candidate_graph() {
  if (measures(Measure::kPcSamples) && is_wanted_kernel(nullptr)) return true;
  static std::atomic<bool> has_told{false};
  tell_once(has_told,
            "The kernels of CUDA graphs are not measured. --per-range covers them, and so does "
            "--pc-sampling without --kernels.");
  return false;
}

bool is_candidate(Call kind, const cupti::ApiCallData& call) {
  if (!has_turns_left() || !is_capturing(now())) return false;
  return kind == Call::kKernel ? is_candidate_kernel(call.symbol) : is_candidate_graph();
}

// The lock refuses a thread that holds it alone, as when CUPTI itself launches.
Hold enter_launch(Call kind, const cupti::ApiCallData& call) {
  Launch launch{};
  if (!is_candidate(kind, call) || !read_launch(call, kind, launch))
    return pthread_rwlock_rdlock(&lock) == 0 ? kLock : kNothing;
  if (pthread_rwlock_wrlock(&lock) != 0) return kNothing;
  measured = launch;
  return begin(launch) ? kMeasurement : kLock;
}

void leave_launch(Hold hold) {
  if (hold == kMeasurement && is_on) end(measured);
  if (hold != kNothing) pthread_rwlock_unlock(&lock);
}

// A range is measured from its first launch, which tells the context.
void launch_in_range(const Launch& launch) {
  const Exclusive alone(lock);
  if (!alone || !may_measure(launch) || !range_awaits_launch.exchange(false)) return;
  const Launch* opener = range_profiler::opener();
  if (range_profiler::is_in_pass() ||
      !(opener != nullptr ? opener->context == launch.context : take_turn()))
    return;
  count(wire::Count::kMeasurements);
  note_outcome(launch.device, range_profiler::begin_pass(launch, range_start));
}

void on_launch(Call kind, const cupti::ApiCallData& call) {
  if (!measures(Measure::kRanges) && !measures(Measure::kCounterSamples)) {
    if (call.correlation_data == nullptr) return;
    if (call.is_exit != 0) return leave_launch(static_cast<Hold>(*call.correlation_data));
    *call.correlation_data = is_on ? enter_launch(kind, call) : kNothing;
    return;
  }
  if (call.is_exit != 0 || !is_on || !is_capturing(now())) return;
  if (measures(Measure::kRanges) && !range_awaits_launch) return;
  if (Launch launch{}; read_launch(call, kind, launch))
    measures(Measure::kRanges) ? launch_in_range(launch) : pm_sampler::ensure_started(launch);
}

void on_graph_capture(Call kind, const cupti::ApiCallData& call) {
  constexpr int kCaptureWasSpoilt = 901;  // It has ended nonetheless.
  const Exclusive alone(lock);
  if (!alone) return;
  if (call.is_exit == 0) {
    if (kind != Call::kBeginCapture) return;
    if (range_profiler::is_in_pass()) range_profiler::abandon();
    ++open_graph_captures;
    return;
  }
  const int result = call.result != nullptr ? *static_cast<const int*>(call.result) : 0;
  const bool is_over =
      kind == Call::kBeginCapture ? result != 0 : result == 0 || result == kCaptureWasSpoilt;
  if (is_over && open_graph_captures > 0) --open_graph_captures;
}

// Null stands for every context.
void let_go_of(void* context) {
  if (measures(Measure::kCounterSamples)) return pm_sampler::stop(context);
  const Exclusive alone(lock, kPatienceSeconds);
  if (!alone) return;
  if (context == nullptr) is_on = false;
  pc_sampler::detach(context);
  if (const Launch* opener = range_profiler::opener();
      opener != nullptr && (context == nullptr || context == opener->context))
    range_profiler::abandon();
}

}  // namespace

bool start_measuring() {
  is_on = !measures(Measure::kNothing) && bind_calls() && read_choice();
  return is_on;
}

void finish_measuring() {
  if (is_on) let_go_of(nullptr);
  is_on = false;
}

void abandon_measuring() { is_on = false; }

Call kind_of_call(std::string_view name) {
  if (!is_on) return Call::kOther;
  if (name.starts_with("cuLaunch") && !name.starts_with("cuLaunchHostFunc")) return Call::kKernel;
  if (name.starts_with("cuGraphLaunch")) return Call::kGraph;
  if (name.starts_with("cuStreamBeginCapture")) return Call::kBeginCapture;
  return name.starts_with("cuStreamEndCapture") ? Call::kEndCapture : Call::kOther;
}

void on_call(Call kind, const cupti::ApiCallData& call) {
  if (kind == Call::kKernel || kind == Call::kGraph) return on_launch(kind, call);
  if (is_on) on_graph_capture(kind, call);
}

bool needs_cubins() {
  return is_on && (measures(Measure::kPcSamples) || measures(Measure::kInstructions));
}

void on_module_loaded(std::string_view cubin) {
  if (needs_cubins()) send_cubin(cubin);
}

void on_context_created(void* context) {
  uint32_t device = 0;
  if (!is_on || !measures(Measure::kPcSamples) || !find_device(context, device)) return;
  if (const Exclusive alone(lock, kPatienceSeconds); alone && is_on && !has_failed[device])
    note_outcome(device, pc_sampler::attach(context, device));
}

void on_context_ending(void* context) {
  if (is_on && context != nullptr) let_go_of(context);
}

void on_tick() {
  if (is_on && measures(Measure::kCounterSamples)) pm_sampler::collect();
}

void enter_measured_range(int64_t time) {
  if (open_ranges++ != 0) return;
  range_start = time;
  range_awaits_launch = true;
}

void leave_measured_range(int64_t time) {
  if (--open_ranges != 0) return;
  range_awaits_launch = false;
  if (!is_on) return;
  const KeepErrno keep;
  if (const Exclusive alone(lock); alone && is_on && range_profiler::is_in_pass()) {
    const uint32_t device = range_profiler::opener()->device;
    note_outcome(device, range_profiler::end_pass(time));
  }
}

}  // namespace kernlane::inject::counters
