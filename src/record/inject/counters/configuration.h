#pragma once

#include <span>
#include <string_view>

#include "record/inject/counters/array.h"
#include "record/inject/counters/calls.h"
#include "record/wire/counter_records.h"

namespace kernlane::inject::counters {

// Those of the wanted metrics that one device can collect, as CUPTI schedules them. It is made
// once and never freed.
class Configuration {
 public:
  using Profiler = kernlane::counters::Profiler;

  // Does nothing if it has succeeded before. Tells the user why, if it fails.
  bool make(const Launch& launch, Profiler profiler);

  std::string_view chip() const { return chip_; }
  std::span<const char*> names() const { return names_.first(count_); }
  std::span<const uint8_t> config() const { return config_; }

  // Sends the values of one range or sample. The CUPTI that filled the image evaluates it, since
  // the launcher's may be too old for the chip.
  void send_values(wire::CounterValues head, std::span<const uint8_t> image, size_t index,
                   std::string_view name);

 private:
  bool read_availability(const Launch& launch);
  bool open_host();
  bool try_metrics(std::span<const char*> names);
  bool schedule();
  void choose_metrics();
  bool announce(uint32_t device) const;

  Profiler profiler_;
  const char* chip_;
  Array<uint8_t> availability_;
  abi::HostObject* host_;
  Array<const char*> names_;
  size_t count_;
  Array<uint8_t> config_;
  size_t passes_;
  Array<double> values_;
  bool is_made_;
};

}  // namespace kernlane::inject::counters
