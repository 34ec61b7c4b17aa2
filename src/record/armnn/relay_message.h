#pragma once

#include <cstdint>

#include "base/time.h"

namespace kernlane::record {

// What the relay tells the launcher. `size` bytes of content follow it.
struct RelayMessage {
  // NOLINTNEXTLINE(performance-enum-size): a narrower one would leave padding in what is sent.
  enum class Kind : uint32_t {
    kOpened,          // The content is the command line, if that could be read.
    kOpenedUnproven,  // To be kept only if the launcher knows the process.
    kRefused,
    kPacket,  // One whole packet, with its header.
    kNote,    // A sentence for the user.
    kClosed,
    // The content of these is a RelayLoss.
    kDroppedPackets,
    kForeignStream,
    kOversizedPacket,
    kCutPacket,
  };

  Kind kind;
  uint32_t size;
  uint32_t connection;
  int32_t pid;
  Nanos arrival;  // On CLOCK_MONOTONIC_RAW.
};

struct RelayLoss {
  int64_t count;
  uint64_t offset;  // Of the first, in the client's stream.
};

}  // namespace kernlane::record
