#include "record/armnn/conversation.h"

#include <algorithm>

#include "record/armnn/selection.h"

namespace kernlane::record {
namespace {

using enum armnn::PacketKind;

// A client throws if a sample does not fit its buffer.
size_t uids_that_fit(size_t largest_packet) {
  constexpr size_t kUsualPacket = 4096;
  constexpr size_t kLargestTrusted = 65536;
  constexpr size_t kPairSize = 6;
  const size_t size = std::clamp(largest_packet, kUsualPacket, kLargestTrusted);
  return (size - armnn::kHeaderSize - sizeof(uint64_t)) / kPairSize;
}

}  // namespace

template <class Number>
std::string Conversation::encode(Number number) const {
  std::string bytes(bytes_of(number));
  if (order_ != std::endian::native) std::ranges::reverse(bytes);
  return bytes;
}

std::string Conversation::command(armnn::PacketKind kind, std::string_view body) const {
  return encode(static_cast<uint32_t>(kind) << 16)
      .append(encode(static_cast<uint32_t>(body.size())))
      .append(body);
}

std::string Conversation::greet(const armnn::Metadata& metadata, std::endian order,
                                bool is_wanted) {
  const std::string_view software = metadata.client.software;
  order_ = order;
  state_ = State::kRecording;
  can_switch_timeline_ = !software.ends_with(" 19.11") && !software.ends_with(" 20.02");
  most_uids_ = uids_that_fit(metadata.client.largestPacket);

  std::string commands = command(kAcknowledgement);
  if (!is_wanted) return commands + quieten();
  if (can_switch_timeline_ && request_.starts_timeline) {
    // 20.05 does not wait for the acknowledgement. Only a restart makes it describe the networks
    // that it has loaded meanwhile.
    if (!metadata.lists_timeline_messages) commands += command(kDeactivateTimeline);
    commands += command(kActivateTimeline);
  }
  return commands + command(kDirectoryRequest);
}

std::string Conversation::select(const armnn::Packet& directory, std::vector<std::string>& notes) {
  if (state_ != State::kRecording || directory.body == directory_) return {};
  directory_ = directory.body;
  Selection selection =
      select_counters(armnn::decode_counter_directory(directory), request_.counters, most_uids_);
  notes = std::move(selection.notes);
  if (selection.uids.empty()) return {};
  std::string body = encode(request_.period_micros);
  for (const uint16_t uid : selection.uids) body += encode(uid);
  return command(kPeriodicSelection, body);
}

std::string Conversation::quieten() {
  if (state_ != State::kRecording) return {};
  state_ = State::kQuiet;
  return (can_switch_timeline_ ? command(kDeactivateTimeline) : "") + command(kPeriodicSelection);
}

}  // namespace kernlane::record
