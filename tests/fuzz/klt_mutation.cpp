#include "klt_mutation.h"

#include <array>
#include <optional>

#include "base/bytes.h"
#include "formats/klt/layout.h"

namespace kernlane::fuzz {
namespace {

// How raw_frame() in seeds/klt_seeds.py begins. The content's size follows.
constexpr std::string_view kRawFrame = "\x28\xb5\x2f\xfd\xa0";
constexpr size_t kFrameHeaderSize = 12;
constexpr size_t kPlanes = 8;

struct Number {
  char* lowest_byte;
  size_t rows;

  uint64_t get() const {
    uint64_t folded = 0;
    for (size_t plane = 0; plane < kPlanes; ++plane)
      folded |= uint64_t{static_cast<uint8_t>(lowest_byte[plane * rows])} << (8 * plane);
    return (folded >> 1) ^ (0 - (folded & 1));
  }
  void set(uint64_t value) const {
    const uint64_t folded = (value << 1) ^ (0 - (value >> 63));
    for (size_t plane = 0; plane < kPlanes; ++plane)
      lowest_byte[plane * rows] = static_cast<char>(folded >> (8 * plane));
  }
};

std::optional<Number> number_after(std::span<char> file, size_t from, std::minstd_rand& random) {
  const std::string_view text(file.data(), file.size());
  const size_t frame = text.find(kRawFrame, from);
  const size_t block = text.rfind(klt::kSync, frame);
  if (frame == std::string_view::npos || block == std::string_view::npos ||
      frame - block < sizeof(klt::BlockHeader))
    return std::nullopt;
  const size_t rows = load_little<klt::BlockHeader>(&file[block]).rows;
  if (rows == 0 || frame + kFrameHeaderSize + (kPlanes * rows) > file.size()) return std::nullopt;
  return Number{&file[frame + kFrameHeaderSize + (random() % rows)], rows};
}

}  // namespace

bool change_klt_number(std::span<char> file, std::minstd_rand& random) {
  constexpr std::array kPowers = {0, 1, 2, 3, 8, 16, 31, 32, 53, 62, 62, 63, 63, 63};
  const size_t place = random() % file.size();
  const std::optional<Number> number = number_after(file, place, random);
  if (!number) return false;
  uint64_t value = uint64_t{1} << kPowers[random() % kPowers.size()];
  if (random() % 4 == 0) value = 0 - value;
  // Another row's makes twins and cycles.
  const size_t other_place = random() % 2 == 0 ? place : random() % file.size();
  if (const auto other = number_after(file, other_place, random); other && random() % 3 == 0)
    value = other->get();
  number->set(value + (random() % 4) - 2);
  return true;
}

}  // namespace kernlane::fuzz
