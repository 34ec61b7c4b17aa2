#pragma once

#include <span>

#include "record/armnn/admission.h"
#include "record/armnn/conversation.h"
#include "record/armnn/outbox.h"

namespace kernlane::record {

// One connection, in the relay. Whatever it sends is read until it closes, since an Arm NN runtime
// aborts its program if the server closes first.
class RelayedClient {
 public:
  RelayedClient(Descriptor connection, uint32_t number, const Peer& peer,
                const ArmnnRequest& request, Outbox& outbox);

  int descriptor() const { return connection_.get(); }
  bool is_closed() const { return !connection_.valid(); }

  // Reads once, through `buffer`. Returns whether there may be more.
  bool read(std::span<char> buffer);
  // Tells it to send no more. What it has under way is still passed on.
  void quieten();
  // From here on, all that it sends is discarded.
  void abandon();

 private:
  using Kind = RelayMessage::Kind;

  void take(const armnn::Packet& packet);
  void greet(const armnn::Packet& packet);
  void forward(const armnn::Packet& packet);
  void close();
  void answer(std::string_view commands) const;
  void post(Kind kind, std::string_view content, Outbox::Worth worth);
  void post_loss(Kind kind, RelayLoss loss);
  void post_drops();

  Descriptor connection_;
  uint32_t number_;
  Peer peer_;
  Outbox& outbox_;
  armnn::Framer framer_;
  Conversation conversation_;
  Nanos arrival_ = 0;
  RelayLoss dropped_{};
  bool is_wanted_ = true;
  bool is_forwarded_ = false;
};

}  // namespace kernlane::record
