#pragma once

// Decodes the blob columns of activity records. A blob that is too short reads as zeros.

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace kernlane {

// The little-endian integer at a byte offset.
uint32_t blob_u32(std::string_view blob, size_t offset = 0);
uint64_t blob_u64(std::string_view blob, size_t offset = 0);

enum class ObjectKind : uint8_t { kUnknown, kProcess, kThread, kDevice, kContext, kStream };

// The owner of a name, marker or overhead. Parts that its kind lacks are 0: in files they hold
// garbage.
struct ObjectId {
  ObjectKind kind = ObjectKind::kUnknown;
  uint32_t process = 0;
  uint32_t thread = 0;
  uint32_t device = 0;
  uint32_t context = 0;
  uint32_t stream = 0;
};
ObjectId decode_object_id(uint32_t kind, std::string_view blob);

struct CacheConfig {
  uint32_t requested;
  uint32_t executed;
};
CacheConfig decode_cache_config(std::string_view blob);

// In CUPTI's order.
enum class ValueKind : uint8_t {
  kDouble,
  kUint64,
  kPercent,
  kThroughput,
  kInt64,
  kUtilizationLevel
};
// A metric's value or a marker's payload.
using Value = std::variant<double, uint64_t, int64_t>;
Value decode_value(ValueKind kind, std::string_view blob);

struct Reading {
  std::string_view name;
  std::string_view unit;
  uint32_t value;
};
// The readings in an ENVIRONMENT record, the main ones first.
std::vector<Reading> decode_environment(uint32_t kind, std::string_view blob);

// "GPU-3cc8284b-378f-…", as nvidia-smi prints it. Empty if the blob holds no UUID.
std::string decode_uuid(std::string_view blob, std::string_view prefix = "GPU-");

// The ports in use at one end of an NVLink.
std::vector<uint32_t> decode_ports(std::string_view blob, uint32_t link_count);

struct PcieBridge {
  uint32_t secondary_bus;
  uint32_t device_id;
  uint32_t vendor_id;
};
PcieBridge decode_pcie_bridge(std::string_view blob);

struct MemoryPoolConfig {
  uint32_t type;  // 0 if the memory is from no pool.
  uint64_t address;
  uint64_t release_threshold;
  uint64_t size;
  uint64_t utilized_size;
};
MemoryPoolConfig decode_memory_pool(std::string_view blob);

}  // namespace kernlane
