#include "record/inject/counters/sending.h"

#include <algorithm>

#include "record/inject/channel.h"

namespace kernlane::inject::counters {

bool counted(bool was_sent) {
  if (!was_sent) count(wire::Count::kDroppedCupti);
  return was_sent;
}

void send_in_parts(wire::RecordType type, uint64_t id, uint32_t device, std::string_view bytes) {
  constexpr size_t kPartBytes = size_t{64} << 10;
  for (size_t offset = 0; offset < bytes.size(); offset += kPartBytes) {
    const std::string_view part(bytes.data() + offset, std::min(kPartBytes, bytes.size() - offset));
    if (!counted(send(type, wire::Part{id, offset, bytes.size(), device}, part))) return;
  }
}

void send_cubin(std::string_view cubin) {
  abi::CubinCrc query{.cubin_bytes = cubin.size(), .cubin = cubin.data()};
  if (!cubin.empty() && cupti::check(calls().cubin_crc.result_of(query), calls().cubin_crc.name))
    send_in_parts(wire::RecordType::kCubinPart, query.crc, 0, cubin);
}

void InstructionSender::send(uint64_t cubin_crc, uint32_t function_index, const char* name,
                             uint64_t offset, std::span<const wire::InstructionValue> values) {
  if (!has_sent_function_ || cubin_crc != function_.cubin_crc ||
      function_index != function_.index || text_of(name) != name_) {
    function_.cubin_crc = cubin_crc;
    function_.index = function_index;
    name_ = text_of(name);
    has_sent_function_ = inject::send(wire::RecordType::kGpuFunction, function_, name_);
  }
  counted(has_sent_function_ && inject::send(wire::RecordType::kInstruction,
                                             wire::Instruction{offset}, bytes_in(values)));
}

}  // namespace kernlane::inject::counters
