#include "record/armnn/live_rows.h"

#include <fmt/core.h>

#include <charconv>

#include "base/units.h"

namespace kernlane::record {
namespace {

// Releases up to 21.08, whose ABI number is 26, use CLOCK_MONOTONIC_RAW. Some later one changed to
// CLOCK_MONOTONIC.
bool uses_raw_clock(std::string_view software) {
  constexpr unsigned kLastKnown = 26;
  const std::string_view version = software.substr(software.rfind(' ') + 1);
  unsigned major = 0;
  std::from_chars(version.data(), version.data() + version.size(), major);
  return major <= kLastKnown;
}

Nanos difference(Nanos later, Nanos earlier) {
  return saturating_add(later, -std::max(earlier, -kLatest));
}

}  // namespace

LiveRows::LiveRows(ProcessSource& source, const Context& context)
    : RowWriter(source.transcriber.writer(), source.client_count),
      context_(context),
      pid_(static_cast<uint32_t>(source.pid)) {}

void LiveRows::on_client(timeline::Client client) {
  // The id that the process has here, as in its NVTX records, and not in its own namespace.
  client.pid = pid_;
  is_known_to_be_raw_ = uses_raw_clock(client.software);
  RowWriter::on_client(client);
  if (context_.announce) context_.announce(client);
}

void LiveRows::on_directory(const armnn::CounterDirectory& directory) {
  for (const timeline::Counter& counter : directory.counters) {
    if (counter.category == timeline::kRuntimeCategory) runtime_uids_.insert(counter.uid);
  }
  RowWriter::on_directory(directory);
}

void LiveRows::on_selection(uint32_t period_micros, std::span<const uint16_t> uids) {
  if (period_micros > context_.period_micros) {
    context_.note(fmt::format("Arm NN raised the period of its counters from {} to {}.",
                              format_duration(1e3 * context_.period_micros),
                              format_duration(1e3 * period_micros)));
  }
  RowWriter::on_selection(period_micros, uids);
}

void LiveRows::on_sample(timeline::CounterSample sample) {
  sample.timestamp = runtime_uids_.contains(sample.uid)
                         ? convert_runtime_time(sample.timestamp)
                         : convert_backend_time(sample.uid, sample.timestamp);
  RowWriter::on_sample(sample);
}

void LiveRows::on_event(timeline::Event event) {
  event.timestamp = convert_runtime_time(event.timestamp);
  RowWriter::on_event(event);
}

// A record is stamped shortly before it arrives. The two monotonic clocks can be closer to each
// other than that delay, so the one that the release suggests is given up only on clear evidence.
const ClockMap* LiveRows::find_clock(Nanos time) const {
  constexpr Nanos kReadingError = 5'000;
  constexpr Nanos kLongDelay = 250'000'000;
  constexpr Nanos kLongestDelay = 60'000'000'000;
  const auto delay_on = [&](const ClockMap& clock) {
    const Nanos delay = difference(arrival(), clock.convert(time));
    return delay >= -kReadingError && delay <= kLongestDelay ? std::optional(delay) : std::nullopt;
  };
  const HostClocks& clocks = context_.clocks;
  const ClockMap& likely = is_known_to_be_raw_ ? clocks.raw : clocks.monotonic;
  const ClockMap& other = is_known_to_be_raw_ ? clocks.monotonic : clocks.raw;
  const std::optional<Nanos> likely_delay = delay_on(likely);
  const std::optional<Nanos> other_delay = delay_on(other);
  if (likely_delay && other_delay)
    return !is_known_to_be_raw_ && *likely_delay - *other_delay > kLongDelay ? &other : &likely;
  if (likely_delay || other_delay) return likely_delay ? &likely : &other;
  return delay_on(clocks.realtime) ? &clocks.realtime : nullptr;
}

Nanos LiveRows::convert_runtime_time(Nanos time) {
  if (!runtime_clock_) {
    runtime_clock_ = find_clock(time);
    if (*runtime_clock_ == nullptr) {
      runtime_offset_ = difference(arrival(), time);
      context_.note(
          "An Arm NN runtime uses a clock that is not this host's. Its durations are right, but it "
          "is placed by when its first record arrived.");
    }
  }
  return *runtime_clock_ != nullptr ? (*runtime_clock_)->convert(time)
                                    : saturating_add(time, runtime_offset_);
}

// A backend's own clock need not even count nanoseconds.
Nanos LiveRows::convert_backend_time(uint32_t uid, Nanos time) {
  const auto [entry, is_new] = backend_clocks_.try_emplace(uid);
  if (is_new) {
    entry->second = find_clock(time);
    if (entry->second == nullptr)
      context_.note(
          "An Arm NN backend has a clock of its own. Its samples have their arrival time.");
  }
  return entry->second != nullptr ? entry->second->convert(time) : arrival();
}

}  // namespace kernlane::record
