#pragma once

// The .dat files of CUPTI's PC sampling utility: a FileHeader, then buffers. Each is a
// BufferHeader and a FlatBuffer. NVIDIA publishes no schema, so the one in buffer.cpp is held to
// what its library reads and writes.

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace kernlane::pcsampling {

inline constexpr uint32_t kVersion = 1;

struct FileHeader {
  uint32_t version;
  uint32_t buffers;
};

struct BufferHeader {
  uint64_t records;
  uint64_t named_reasons;
  uint64_t selected_reasons;
  uint64_t bytes;
};

inline constexpr std::string_view kMagic = "CUPS";
inline constexpr size_t kMagicOffset = sizeof(BufferHeader) + 4;  // From a buffer's header.
inline constexpr uint64_t kLargestBuffer = uint64_t{1} << 30;

struct ReasonCount {
  uint32_t reason;
  uint32_t samples;
};

struct Pc {
  uint64_t cubin_crc = 0;
  uint64_t offset = 0;
  std::string_view function;
  uint32_t function_index = 0;
  uint32_t correlation = 0;
  std::vector<ReasonCount> counts;
};

struct ReasonName {
  uint32_t reason;
  std::string_view name;
};

struct SampleBuffer {
  uint64_t total = 0;
  uint64_t dropped = 0;
  uint64_t non_user = 0;
  uint64_t range = 0;
  uint64_t period = 0;  // In cycles, or 0.
  bool is_serialised = false;
  std::vector<ReasonName> reasons;  // A buffer may leave the names to another.
  std::vector<Pc> pcs;
};

// Nothing if it is damaged. The result points into `bytes`, which must be aligned to 8.
std::optional<SampleBuffer> decode(const BufferHeader& header, std::span<const uint8_t> bytes);
// With its header.
std::string encode(const SampleBuffer& buffer);

}  // namespace kernlane::pcsampling
