#pragma once

#include <span>
#include <string_view>

#include "record/inject/counters/calls.h"
#include "record/wire/counter_records.h"
#include "record/wire/ring.h"

namespace kernlane::inject::counters {

template <class T>
std::string_view bytes_in(std::span<T> items) {
  return {reinterpret_cast<const char*>(items.data()), items.size_bytes()};
}

// Counts a record that the ring had no room for.
bool counted(bool was_sent);

// An image or a cubin, which can be larger than the ring.
void send_in_parts(wire::RecordType type, uint64_t id, uint32_t device, std::string_view bytes);
void send_cubin(std::string_view cubin);

// Sends the instructions of one delivery, and each function once for a run of them.
class InstructionSender {
 public:
  explicit InstructionSender(const Launch& launch)
      : function_{.correlation = launch.correlation, .device = launch.device} {}

  // `name` must last as long as the sender.
  void send(uint64_t cubin_crc, uint32_t function_index, const char* name, uint64_t offset,
            std::span<const wire::InstructionValue> values);

 private:
  wire::GpuFunction function_;
  std::string_view name_;
  bool has_sent_function_ = false;
};

}  // namespace kernlane::inject::counters
