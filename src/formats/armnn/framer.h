#pragma once

#include <bit>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "formats/armnn/cursor.h"

namespace kernlane::armnn {

inline constexpr uint32_t kMagic = 0x45495434;
inline constexpr size_t kHeaderSize = 8;
// Arm NN's own packets have at most 4,096 bytes.
inline constexpr size_t kLargestBody = size_t{1} << 20;

// The high half of a header's first word.
enum class PacketKind : uint16_t {
  kMetadata = 0x0000,
  kAcknowledgement = 0x0001,
  kCounterDirectory = 0x0002,
  kDirectoryRequest = 0x0003,
  kPeriodicSelection = 0x0004,
  kJobSelection = 0x0005,
  kActivateTimeline = 0x0006,
  kDeactivateTimeline = 0x0007,
  kMessageDirectory = 0x0400,
  kMessages = 0x0401,
  kPeriodicCapture = 0x0c00,
  kBeforeJobCapture = 0x0c08,
  kAfterJobCapture = 0x0c09,
};

struct Packet {
  PacketKind kind;
  std::endian order;
  std::string_view bytes;  // With its header.
  std::string_view body;
  // Only timeline packets can be numbered, each of their streams by itself.
  uint8_t stream = 0;
  std::optional<uint32_t> sequence;

  Cursor cursor() const { return {body, order}; }
};

// The byte order of a stream that starts with `head`. Nothing if it is not Arm NN's.
std::optional<std::endian> byte_order_of(std::string_view head);

// Cuts a client's stream into packets, wherever the pieces that it is given begin and end.
class Framer {
 public:
  // The protocol has no marker to find the next packet by, so a fault ends the stream.
  enum class Fault : uint8_t { kNone, kWrongMagic, kOversizedPacket };
  using Visit = std::function<void(const Packet&)>;

  // The packet is valid only during the call.
  void feed(std::string_view bytes, const Visit& visit);

  Fault fault() const { return fault_; }
  bool is_inside_packet() const { return fault_ == Fault::kNone && !held_.empty(); }
  // Where the next packet starts in the stream.
  uint64_t offset() const { return offset_; }

 private:
  // Visits the whole packets at the start of `bytes`, and returns the rest.
  std::string_view take_packets(std::string_view bytes, const Visit& visit);

  std::optional<std::endian> order_;
  std::string held_;
  size_t needed_ = 0;  // How many bytes must be held before more can be known.
  uint64_t offset_ = 0;
  Fault fault_ = Fault::kNone;
};

}  // namespace kernlane::armnn
