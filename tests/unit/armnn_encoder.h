#pragma once

// Writes what an Arm NN runtime sends. It shares nothing with the decoder.

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace kernlane::test::wire {

inline constexpr uint32_t kMetadata = 0x00000000;
inline constexpr uint32_t kCounterDirectory = 0x00020000;
inline constexpr uint32_t kSelection = 0x00040000;
inline constexpr uint32_t kMessageDirectory = 0x04000000;
inline constexpr uint32_t kMessages = 0x04010000;
inline constexpr uint32_t kPeriodic = 0x0c000000;
inline constexpr uint32_t kBeforeJob = 0x0c080000;
inline constexpr uint32_t kAfterJob = 0x0c090000;

// What differs between releases. The defaults are those of 20.08.
struct Dialect {
  std::string_view name = "v20_08";
  bool has_pool_offsets = false;
  bool declares_attributes = true;
  bool sends_attributes = true;
  uint8_t declared_thread_size = 4;
  uint8_t thread_size = 4;
  uint32_t periodic_header = kPeriodic;
  // Other message ids, one more message, and more arguments on the known ones.
  bool is_extended = false;
  bool numbers_packets = false;
  bool is_big_endian = false;
};

// Every layout, in both byte orders.
std::vector<Dialect> dialects();

class Bytes {
 public:
  explicit Bytes(const Dialect& dialect) : is_big_endian_(dialect.is_big_endian) {}

  Bytes& number(uint64_t value, size_t width);
  Bytes& u32(uint64_t value) { return number(value, 4); }
  Bytes& u64(uint64_t value) { return number(value, 8); }
  Bytes& pair(size_t high, size_t low) { return u32(high << 16 | low); }
  Bytes& str(std::string_view value);
  Bytes& raw(std::string_view value);
  void set_u32(size_t position, size_t value);
  size_t size() const { return text.size(); }

  std::string text;

 private:
  bool is_big_endian_;
};

struct Client {
  uint32_t pid = 4242;
  std::string info = "ArmNN";
  std::string hardware;
  std::string software = "Armnn 22.0";
  std::string process = "client";
};

// A device with its cores, or a counter set with its count.
struct Group {
  uint16_t uid;
  uint16_t size;
  std::string name;
};

struct Counter {
  uint16_t uid;
  uint16_t max_uid;
  std::string name;
  std::string description;
  std::string units;
  uint16_t counter_class = 0;
  uint16_t interpolation = 0;
  double multiplier = 1;
  uint16_t device = 0;
  uint16_t set = 0;
};

struct Category {
  std::string name;
  std::vector<Counter> counters;
  uint16_t device = 0;
  uint16_t set = 0;
};

struct Directory {
  std::vector<Group> devices;
  std::vector<Group> sets;
  std::vector<Category> categories;
};

using Values = std::vector<std::pair<uint16_t, uint32_t>>;

// These give the bodies of packets.
std::string metadata(const Dialect& dialect, const Client& client);
std::string counter_directory(const Dialect& dialect, const Directory& directory);
std::string message_directory(const Dialect& dialect);
std::string selection(const Dialect& dialect, uint32_t period, const std::vector<uint16_t>& uids);
// `stamps` is the time, and for a job its id too.
std::string capture(const Dialect& dialect, const std::vector<uint64_t>& stamps,
                    const Values& values);

// Gathers the body of a packet of timeline messages.
class Messages {
 public:
  explicit Messages(const Dialect& dialect) : dialect_(dialect), body_(dialect) {}

  Messages& label(uint64_t guid, std::string_view text);
  Messages& entity(uint64_t guid);
  Messages& event_class(uint64_t guid, uint64_t name);
  Messages& relationship(uint32_t kind, uint64_t guid, uint64_t head, uint64_t tail,
                         uint64_t attribute);
  Messages& event(uint64_t time, uint64_t thread, uint64_t guid);
  // Only in an extended dialect.
  Messages& unknown(std::string_view text);

  std::string take() { return std::exchange(body_.text, {}); }

 private:
  Bytes& start(uint32_t index);
  Messages& end();

  Dialect dialect_;
  Bytes body_;
};

// Frames bodies as packets.
struct Stream {
  explicit Stream(const Dialect& chosen = {}) : dialect(chosen) {}
  Stream& add(uint32_t header, std::string_view body);
  // The metadata and the message directory.
  Stream& greet(const Client& client = {});

  Dialect dialect;
  std::string bytes;
  // The next number in each stream of timeline packets. The first soon wraps round.
  std::array<uint32_t, 256> sequences{0xfffffffe};
};

}  // namespace kernlane::test::wire
