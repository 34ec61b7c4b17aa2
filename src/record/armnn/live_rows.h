#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "formats/armnn/row_writer.h"
#include "record/armnn/clock_map.h"
#include "record/launcher/sources.h"

namespace kernlane::record {

// Stores a connection's stream as rows of its process, with times on the trace's clock.
class LiveRows final : public armnn::RowWriter {
 public:
  // What all connections share.
  struct Context {
    HostClocks clocks;
    uint32_t period_micros;  // As it was asked for.
    std::function<void(const std::string&)> note;
    std::function<void(const timeline::Client&)> announce;
  };

  LiveRows(ProcessSource& source, const Context& context);

  // When the packet that follows reached the relay, on CLOCK_MONOTONIC_RAW.
  void set_arrival(Nanos arrival) { arrival_ = arrival; }

  void on_client(timeline::Client client) override;
  void on_directory(const armnn::CounterDirectory& directory) override;
  void on_selection(uint32_t period_micros, std::span<const uint16_t> uids) override;
  void on_sample(timeline::CounterSample sample) override;
  void on_event(timeline::Event event) override;

 private:
  Nanos arrival() const { return context_.clocks.raw.convert(arrival_); }
  // Nothing in the stream names its clock. Null if `time` suits none of the host's.
  const ClockMap* find_clock(Nanos time) const;
  Nanos convert_runtime_time(Nanos time);
  Nanos convert_backend_time(uint32_t uid, Nanos time);

  const Context& context_;
  uint32_t pid_;
  Nanos arrival_ = 0;
  bool is_known_to_be_raw_ = true;
  std::set<uint32_t> runtime_uids_;
  std::optional<const ClockMap*> runtime_clock_;
  Nanos runtime_offset_ = 0;  // For a runtime whose clock is unknown.
  std::map<uint32_t, const ClockMap*> backend_clocks_;
};

}  // namespace kernlane::record
