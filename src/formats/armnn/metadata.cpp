#include "formats/armnn/metadata.h"

namespace kernlane::armnn {

std::optional<Metadata> decode_metadata(const Packet& packet) {
  Cursor fields = packet.cursor();
  if (fields.u32() != kMagic) return std::nullopt;

  Metadata metadata;
  timeline::Client& client = metadata.client;
  client.version = fields.u32();
  client.largestPacket = fields.u32();
  client.pid = fields.u32();
  for (std::string_view* text :
       {&client.info, &client.hardware, &client.software, &client.process}) {
    const uint32_t offset = fields.u32();
    if (offset == 0) continue;
    Cursor place = fields.at(offset);
    *text = place.terminated_text();
    metadata.is_damaged |= !place.is_sound();
  }

  const uint32_t table_offset = fields.u32();
  if (!fields.is_sound()) return std::nullopt;
  if (table_offset == 0) return metadata;
  Cursor table = fields.at(table_offset);
  for (size_t count = table.halves().high; count > 0 && table.is_sound(); --count) {
    metadata.lists_timeline_messages |= PacketKind{table.halves().high} == PacketKind::kMessages;
    table.u32();
  }
  metadata.is_damaged |= !table.is_sound();
  return metadata;
}

}  // namespace kernlane::armnn
