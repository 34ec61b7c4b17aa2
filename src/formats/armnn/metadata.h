#pragma once

#include <optional>

#include "formats/armnn/framer.h"
#include "model/timeline_tables.h"

namespace kernlane::armnn {

// What a client says of itself. Its texts point into the packet.
struct Metadata {
  timeline::Client client;
  // The version numbers never changed, but the packets that a client lists did: this is true from
  // 20.08 on.
  bool lists_timeline_messages = false;
  // A text or the version table lies outside the packet. The rest can be used.
  bool is_damaged = false;
};

// Nothing if the packet is too short, or has the wrong magic number.
std::optional<Metadata> decode_metadata(const Packet& packet);

}  // namespace kernlane::armnn
