#include "record/inject/counters/pm_sampler.h"

#include <algorithm>
#include <atomic>
#include <utility>

#include "record/inject/capture.h"
#include "record/inject/counters/configuration.h"
#include "record/inject/counters/lock.h"
#include "record/inject/process.h"

namespace kernlane::inject::counters::pm_sampler {
namespace {

class Sampler {
 public:
  bool is_idle() const { return state_ == State::kIdle; }
  bool is_running_in(void* context) const {
    return state_ == State::kRunning && (context == nullptr || context == launch_.context);
  }

  void start(const Launch& launch) {
    count(wire::Count::kMeasurements);
    launch_ = launch;
    is_first_sample_ = true;
    if (open() && calls().pm_start({.handle = session_})) {
      state_ = State::kRunning;
    } else {
      close(State::kFailed);
    }
  }

  // After an overflow CUPTI decodes no more, so the next launch starts a new session.
  void collect() {
    if (const State next = decode(); next != State::kRunning) {
      calls().pm_stop({.handle = session_});
      close(next);
    }
  }

  void stop() {
    const bool has_failed = !calls().pm_stop({.handle = session_}) || decode() == State::kFailed;
    close(has_failed ? State::kFailed : State::kIdle);
  }

 private:
  enum class State : uint8_t { kIdle, kRunning, kFailed };

  bool open() {
    // Three times what gathers between two calls of collect().
    constexpr int64_t kBacklog = 300'000'000;
    abi::Enable<size_t> enabling{.owner = launch_.device};
    if (!configuration_.make(launch_, Configuration::Profiler::kPmSampling) ||
        !calls().pm_enable(enabling))
      return false;
    session_ = enabling.session;
    const int64_t samples = kBacklog / std::max<int64_t>(settings().sample_period, 1);
    abi::PmImageSize size{
        .session = session_,
        .names = configuration_.names().data(),
        .count = configuration_.names().size(),
        .most_samples = static_cast<uint32_t>(std::clamp<int64_t>(samples, 16, 8192))};
    return configure() && calls().pm_image_size(size) && image_.reset(size.size) && clear_image();
  }

  // Turing and GA100 can only count cycles, each of which takes about a nanosecond.
  bool configure() {
    const bool has_timer =
        !configuration_.chip().starts_with("TU") && configuration_.chip() != "GA100";
    abi::PmSetConfig setting{.session = session_,
                             .config_size = configuration_.config().size(),
                             .config = configuration_.config().data(),
                             .buffer_bytes = size_t{256} << 20,
                             .interval = static_cast<uint64_t>(settings().sample_period),
                             .trigger = has_timer ? abi::Trigger::kNanos : abi::Trigger::kCycles};
    const Result result = calls().pm_set_config.result_of(setting);
    if (result != cupti::kInvalidParameter) return calls().pm_set_config.accepts(result);
    setting.head.size = offsetof(abi::PmSetConfig, keeps_latest);
    return calls().pm_set_config(setting);
  }

  bool clear_image() {
    return calls().pm_clear_image(
        {.session = session_, .size = image_.size(), .image = image_.data()});
  }

  // Returns the state that the sampler should go to.
  State decode() {
    constexpr int kMostRounds = 16;
    for (int round = 0; round < kMostRounds; ++round) {
      abi::PmDecode decoding{.session = session_, .image = image_.data(), .size = image_.size()};
      const Result result = calls().pm_decode.result_of(decoding);
      const bool has_overflowed = result == cupti::kOutOfMemory || decoding.has_overflowed != 0;
      if (has_overflowed) count(wire::Count::kCounterOverflows);
      if (!(has_overflowed || calls().pm_decode.accepts(result)) || !deliver() || !clear_image())
        return State::kFailed;
      if (has_overflowed) return State::kIdle;
      if (decoding.end != abi::DecodeEnd::kImageIsFull) break;
    }
    return State::kRunning;
  }

  // A session's first sample has no start, and can be an outlier.
  bool deliver() {
    abi::PmSamplingGetCounterDataInfo info{.image = image_.data(), .image_size = image_.size()};
    if (!calls().pm_image_info(info)) return false;
    for (size_t sample = 0; sample < info.completed; ++sample) {
      if (std::exchange(is_first_sample_, false)) continue;
      abi::PmSampleTimes times{
          .session = session_, .image = image_.data(), .size = image_.size(), .sample = sample};
      if (!calls().pm_sample_times(times)) return false;
      configuration_.send_values({.start = static_cast<int64_t>(times.start),
                                  .end = static_cast<int64_t>(times.end),
                                  .device = launch_.device},
                                 image_, sample, {});
    }
    return true;
  }

  void close(State next) {
    if (session_ != nullptr) calls().pm_disable({.handle = std::exchange(session_, nullptr)});
    image_.release();
    state_ = next;
  }

  std::atomic<State> state_{State::kIdle};
  Launch launch_{};
  Configuration configuration_{};
  void* session_ = nullptr;
  Array<uint8_t> image_;
  bool is_first_sample_ = false;
};

constinit Sampler samplers[kMostDevices];
// Decoding takes long, so a launch on a device that is being sampled never asks for it.
pthread_rwlock_t lock = PTHREAD_RWLOCK_INITIALIZER;

}  // namespace

void ensure_started(const Launch& launch) {
  Sampler& sampler = samplers[launch.device];
  if (!sampler.is_idle()) return;
  if (const Exclusive alone(lock); alone && sampler.is_idle()) sampler.start(launch);
}

void collect() {
  if (!is_capturing(now())) return stop(nullptr);
  const Exclusive alone(lock);
  for (Sampler& sampler : samplers) {
    if (alone && sampler.is_running_in(nullptr)) sampler.collect();
  }
}

void stop(void* context) {
  const Exclusive alone(lock, kPatienceSeconds);
  for (Sampler& sampler : samplers) {
    if (alone && sampler.is_running_in(context)) sampler.stop();
  }
}

}  // namespace kernlane::inject::counters::pm_sampler
