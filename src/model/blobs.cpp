#include "model/blobs.h"

#include <fmt/core.h>

#include <bit>

#include "base/bytes.h"

namespace kernlane {
namespace {

template <class T>
T read_or_zero(std::string_view blob, size_t offset) {
  return offset + sizeof(T) <= blob.size() ? load_little<T>(blob.data() + offset) : T{0};
}

}  // namespace

uint32_t blob_u32(std::string_view blob, size_t offset) {
  return read_or_zero<uint32_t>(blob, offset);
}
uint64_t blob_u64(std::string_view blob, size_t offset) {
  return read_or_zero<uint64_t>(blob, offset);
}

ObjectId decode_object_id(uint32_t kind, std::string_view blob) {
  ObjectId id;
  if (kind > static_cast<uint32_t>(ObjectKind::kStream)) return id;
  id.kind = static_cast<ObjectKind>(kind);
  if (id.kind == ObjectKind::kProcess || id.kind == ObjectKind::kThread)
    id.process = blob_u32(blob);
  if (id.kind == ObjectKind::kThread) id.thread = blob_u32(blob, 4);
  if (id.kind >= ObjectKind::kDevice) id.device = blob_u32(blob);
  if (id.kind >= ObjectKind::kContext) id.context = blob_u32(blob, 4);
  if (id.kind == ObjectKind::kStream) id.stream = blob_u32(blob, 8);
  return id;
}

CacheConfig decode_cache_config(std::string_view blob) {
  const uint32_t both = read_or_zero<uint8_t>(blob, 0);
  return {both & 0xfU, both >> 4};
}

Value decode_value(ValueKind kind, std::string_view blob) {
  const uint64_t bits = blob_u64(blob);
  switch (kind) {
    case ValueKind::kDouble:
    case ValueKind::kPercent:
      return std::bit_cast<double>(bits);
    case ValueKind::kInt64:
      return static_cast<int64_t>(bits);
    case ValueKind::kUtilizationLevel:
      return uint64_t{blob_u32(blob)};
    default:
      return bits;
  }
}

std::vector<Reading> decode_environment(uint32_t kind, std::string_view blob) {
  const auto word = [&](size_t index) { return blob_u32(blob, index * 4); };
  switch (kind) {
    case 1: {
      std::vector<Reading> readings = {{"SM clock", "MHz", word(0)},
                                       {"Memory clock", "MHz", word(1)}};
      if (word(2) != 0) {
        constexpr uint32_t kPowerCapOrSlowdown = 0x4 | 0x8;
        readings.push_back({"PCIe generation", "", word(2)});
        readings.push_back({"PCIe width", "lanes", word(3)});
        readings.push_back({"Throttled", "%", (word(4) & kPowerCapOrSlowdown) != 0 ? 100U : 0U});
      }
      return readings;
    }
    case 2:
      return {{"Temperature", "C", word(0)}};
    case 3:
      return {{"Power", "mW", word(0)}, {"Power limit", "mW", word(1)}};
    case 4:
      return {{"Fan", "%", word(0)}};
    default:
      return {};
  }
}

std::string decode_uuid(std::string_view blob, std::string_view prefix) {
  constexpr size_t kUuidBytes = 16;
  blob = blob.substr(0, kUuidBytes);
  if (blob.size() < kUuidBytes || blob.find_first_not_of('\0') == std::string_view::npos) return "";
  std::string text(prefix);
  for (size_t index = 0; index < kUuidBytes; ++index) {
    if (index == 4 || index == 6 || index == 8 || index == 10) text += '-';
    text += fmt::format("{:02x}", static_cast<uint8_t>(blob[index]));
  }
  return text;
}

std::vector<uint32_t> decode_ports(std::string_view blob, uint32_t link_count) {
  std::vector<uint32_t> ports;
  for (const char port : blob.substr(0, link_count)) {
    if (port != '\xff') ports.push_back(static_cast<uint8_t>(port));
  }
  return ports;
}

PcieBridge decode_pcie_bridge(std::string_view blob) {
  return {read_or_zero<uint16_t>(blob, 0), read_or_zero<uint16_t>(blob, 2),
          read_or_zero<uint16_t>(blob, 4)};
}

MemoryPoolConfig decode_memory_pool(std::string_view blob) {
  return {blob_u32(blob), blob_u64(blob, 8), blob_u64(blob, 16), blob_u64(blob, 24),
          blob_u64(blob, 32)};
}

}  // namespace kernlane
