#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>

namespace kernlane {

static_assert(std::endian::native == std::endian::little, "only little-endian hosts are supported");

// The caller has checked that sizeof(T) bytes are there.
template <class T>
T load_little(const void* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

inline uint16_t load_big16(const void* bytes) {
  return __builtin_bswap16(load_little<uint16_t>(bytes));
}
inline uint32_t load_big32(const void* bytes) {
  return __builtin_bswap32(load_little<uint32_t>(bytes));
}
inline uint64_t load_big64(const void* bytes) {
  return __builtin_bswap64(load_little<uint64_t>(bytes));
}

inline std::string_view as_text(std::span<const uint8_t> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

// The bytes of a plain value, as it lies in memory.
template <class T>
std::string_view bytes_of(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

}  // namespace kernlane
