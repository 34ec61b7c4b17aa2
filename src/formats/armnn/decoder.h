#pragma once

#include <map>
#include <string>

#include "formats/armnn/framer.h"
#include "formats/armnn/listener.h"
#include "formats/armnn/messages.h"
#include "model/sampling.h"

namespace kernlane::armnn {

// Decodes what one Arm NN runtime sends, from 19.11 on, in pieces of any size. It throws nothing:
// what it cannot read, it tells the listener of as a loss.
class Decoder {
 public:
  explicit Decoder(Listener& listener) : listener_(listener) {}

  void feed(std::string_view bytes);
  // Says that the stream has ended, which is a loss if it ends inside a packet.
  void finish();

  // After a fault, further bytes are ignored.
  Framer::Fault fault() const { return framer_.fault(); }

 private:
  void take(const Packet& packet);
  // Each returns false if the packet is malformed.
  bool take_metadata(const Packet& packet);
  bool take_counter_directory(const Packet& packet);
  bool take_selection(const Packet& packet);
  bool take_capture(const Packet& packet, Sampling phase);
  bool take_message_directory(const Packet& packet);

  void check_sequence(const Packet& packet);
  void lose(const LossKind& kind, int64_t count = 1);

  // What is known of the runtime that is sending.
  struct Runtime {
    uint32_t pid = 0;
    MessageLayout layout = MessageLayout::usual(true);
    std::string directory;
    // By UID, the last value of each counter that is declared as a delta and sent as a total.
    std::map<uint32_t, uint32_t> totals;
    std::map<uint8_t, uint32_t> next_sequences;
  };

  Listener& listener_;
  Framer framer_;
  bool has_client_ = false;
  Runtime runtime_;
};

}  // namespace kernlane::armnn
