#pragma once

#include <deque>
#include <string>
#include <string_view>

#include "base/descriptor.h"
#include "record/armnn/relay_message.h"

namespace kernlane::record {

// The relay's messages that the launcher has not taken yet. It never waits.
class Outbox {
 public:
  explicit Outbox(Descriptor channel) : channel_(std::move(channel)) {}

  // Past its limit it drops samples and timeline messages, and a little later everything that a
  // client can cause without end.
  enum class Worth : uint8_t { kBulk, kRare, kEssential };
  bool has_room_for(Worth worth) const;
  void add(RelayMessage message, std::string_view content);
  void send();
  // What is added from then on is discarded.
  void close();

  // Negative once it is closed.
  int descriptor() const { return channel_.get(); }
  bool empty() const { return chunks_.empty(); }

 private:
  Descriptor channel_;
  std::deque<std::string> chunks_;
  size_t sent_ = 0;  // Of the first chunk.
  size_t bytes_ = 0;
};

}  // namespace kernlane::record
