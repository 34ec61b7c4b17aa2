#pragma once

#include <string>
#include <vector>

#include "formats/armnn/metadata.h"
#include "record/launcher/request.h"

namespace kernlane::record {

// The server's side of the protocol, with one client. Each function returns the commands to send,
// which must go out in one call: a client cannot put the pieces of one together.
class Conversation {
 public:
  explicit Conversation(const ArmnnRequest& request) : request_(request) {}

  // Answers the first metadata. A client that is not wanted is only told to be quiet.
  std::string greet(const armnn::Metadata& metadata, std::endian order, bool is_wanted);
  // Answers a counter directory.
  std::string select(const armnn::Packet& directory, std::vector<std::string>& notes);
  // Stops the timeline and the samples, for good.
  std::string quieten();

  bool has_greeted() const { return state_ != State::kNew; }

 private:
  enum class State : uint8_t { kNew, kRecording, kQuiet };

  std::string command(armnn::PacketKind kind, std::string_view body = {}) const;
  template <class Number>
  std::string encode(Number number) const;

  const ArmnnRequest& request_;
  State state_ = State::kNew;
  std::endian order_ = std::endian::little;
  bool can_switch_timeline_ = false;
  size_t most_uids_ = 0;
  std::string directory_;
};

}  // namespace kernlane::record
