#include "base/bit_packing.h"

#include <algorithm>
#include <bit>

#include "base/bytes.h"
#include "base/vectorised.h"

namespace kernlane {
namespace {

struct Head {
  int64_t least;
  uint32_t count;
  uint32_t bits;

  // Padded, so that each number is one load of eight bytes.
  size_t payload_size() const { return bits == 0 ? 0 : (size_t{count} * bits / 8) + 8; }
};

KERNLANE_VECTORISED Head head_of(std::span<const int64_t> numbers) {
  int64_t least = numbers[0];
  int64_t most = numbers[0];
  for (const int64_t number : numbers) {
    least = std::min(least, number);
    most = std::max(most, number);
  }
  constexpr uint32_t kMostInOneLoad = 56;
  const auto bits = static_cast<uint32_t>(
      std::bit_width(static_cast<uint64_t>(most) - static_cast<uint64_t>(least)));
  return {least, static_cast<uint32_t>(numbers.size()), bits > kMostInOneLoad ? 64 : bits};
}

}  // namespace

void pack_run(std::span<const int64_t> numbers, std::string& packed) {
  const Head head = head_of(numbers);
  packed += bytes_of(head);
  if (head.bits == 0) return;
  packed.resize(packed.size() + head.payload_size());
  char* next = packed.data() + packed.size() - head.payload_size();
  uint64_t word = 0;
  uint32_t filled = 0;
  for (const int64_t number : numbers) {
    word |= (static_cast<uint64_t>(number) - static_cast<uint64_t>(head.least)) << filled;
    std::memcpy(next, &word, sizeof word);
    filled += head.bits;
    next += filled / 8;
    word = filled == 64 ? 0 : word >> (filled & ~7U);
    filled %= 8;
  }
}

void unpack_runs(std::string_view packed, Buffer<int64_t>& numbers) {
  while (!packed.empty()) {
    const auto head = load_little<Head>(packed.data());
    const char* payload = packed.data() + sizeof head;
    packed.remove_prefix(sizeof head + head.payload_size());
    const std::span run(numbers.extend(head.count), head.count);
    if (head.bits == 0) {
      std::ranges::fill(run, head.least);
      continue;
    }
    const uint64_t mask = UINT64_MAX >> (64 - head.bits);
    for (size_t bit = 0; int64_t& number : run) {
      const uint64_t above = (load_little<uint64_t>(payload + (bit / 8)) >> (bit % 8)) & mask;
      number = static_cast<int64_t>(static_cast<uint64_t>(head.least) + above);
      bit += head.bits;
    }
  }
}

}  // namespace kernlane
