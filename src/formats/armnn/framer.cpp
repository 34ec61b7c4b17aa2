#include "formats/armnn/framer.h"

namespace kernlane::armnn {
namespace {

constexpr size_t kHeadSize = kHeaderSize + sizeof kMagic;
constexpr uint32_t kTimelineFamily = 1;
constexpr uint32_t kIsNumbered = uint32_t{1} << 24;

}  // namespace

std::optional<std::endian> byte_order_of(std::string_view head) {
  for (const std::endian order : {std::endian::little, std::endian::big}) {
    Cursor cursor(head, order);
    if (cursor.u32() == 0 && cursor.u32() >= sizeof kMagic && cursor.u32() == kMagic) return order;
  }
  return std::nullopt;
}

void Framer::feed(std::string_view bytes, const Visit& visit) {
  // Only a packet that straddles two pieces is copied.
  while (fault_ == Fault::kNone && !held_.empty() && !bytes.empty()) {
    const std::string_view more = bytes.substr(0, needed_ - held_.size());
    held_.append(more);
    bytes.remove_prefix(more.size());
    if (held_.size() == needed_ && take_packets(held_, visit).empty()) held_.clear();
  }
  if (fault_ == Fault::kNone && held_.empty()) held_ = take_packets(bytes, visit);
}

std::string_view Framer::take_packets(std::string_view bytes, const Visit& visit) {
  if (!order_) {
    needed_ = kHeadSize;
    if (bytes.size() < needed_) return bytes;
    order_ = byte_order_of(bytes);
    if (!order_) {
      fault_ = Fault::kWrongMagic;
      return {};
    }
  }
  while (true) {
    needed_ = kHeaderSize;
    if (bytes.size() < needed_) return bytes;
    Cursor header(bytes, *order_);
    const uint32_t word = header.u32();
    uint32_t length = header.u32();
    const bool is_numbered = word >> 26 == kTimelineFamily && (length & kIsNumbered) != 0;
    if (is_numbered) length &= ~kIsNumbered;
    if (length > kLargestBody) {
      fault_ = Fault::kOversizedPacket;
      return {};
    }
    needed_ = kHeaderSize + (is_numbered ? sizeof(uint32_t) : 0) + length;
    if (bytes.size() < needed_) return bytes;

    visit({static_cast<PacketKind>(word >> 16), *order_, bytes.substr(0, needed_),
           bytes.substr(needed_ - length, length), static_cast<uint8_t>(word),
           is_numbered ? std::optional(header.u32()) : std::nullopt});
    offset_ += needed_;
    bytes.remove_prefix(needed_);
  }
}

}  // namespace kernlane::armnn
