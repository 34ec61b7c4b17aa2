#include "sql/result_rows.h"

#include <bit>
#include <cstring>
#include <string>

namespace kernlane::sql {
namespace {

constexpr size_t kRecentTexts = size_t{1} << 16;
constexpr unsigned kKindBits = 2;

static_assert(std::endian::native == std::endian::little, "Payloads lose their high bytes");

std::string hexadecimal(std::string_view bytes) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string text;
  for (const char byte : bytes)
    text += {kDigits[static_cast<uint8_t>(byte) / 16], kDigits[static_cast<uint8_t>(byte) % 16]};
  return text;
}

}  // namespace

// The empty text is at offset 0, where every recent text starts out.
ResultRows::ResultRows(size_t columns)
    : contents_(columns), texts_(sizeof(uint32_t), 0), recent_texts_(kRecentTexts) {}

void ResultRows::push(Kind kind, uint64_t payload) {
  const size_t length = (static_cast<size_t>(std::bit_width(payload)) + 7) / 8;
  uint8_t* place = cells_.extend(1 + sizeof(payload));
  place[0] = static_cast<uint8_t>((length << kKindBits) | static_cast<size_t>(kind));
  std::memcpy(place + 1, &payload, sizeof(payload));
  cells_.resize(cells_.size() - (sizeof(payload) - length));
}

std::string_view ResultRows::text_at(uint64_t offset) const {
  uint32_t length = 0;
  std::memcpy(&length, texts_.data() + offset, sizeof(length));
  return {texts_.data() + offset + sizeof(length), length};
}

uint64_t ResultRows::keep(std::string_view text) {
  uint64_t& recent = recent_texts_[std::hash<std::string_view>()(text) % kRecentTexts];
  if (text_at(recent) == text) return recent;
  recent = texts_.size();
  // SQLite's values are under 2 GiB.
  const auto length = static_cast<uint32_t>(text.size());
  std::memcpy(texts_.extend(sizeof(length)), &length, sizeof(length));
  texts_.append(text);
  return recent;
}

void ResultRows::add(sqlite3_stmt* statement) {
  row_starts_.push_back(cells_.size());
  for (int column = 0; Contents & contents : contents_) {
    const int type = sqlite3_column_type(statement, column);
    if (type == SQLITE_NULL) {
      push(Kind::kNull, 0);
    } else if (type == SQLITE_INTEGER) {
      contents.integers = true;
      push(Kind::kInteger, static_cast<uint64_t>(sqlite3_column_int64(statement, column)));
    } else if (type == SQLITE_FLOAT) {
      contents.reals = true;
      push(Kind::kReal, std::bit_cast<uint64_t>(sqlite3_column_double(statement, column)));
    } else {
      contents.texts = true;
      // Asked for as a text, it would be copied to make room for a terminator.
      const auto* data = static_cast<const char*>(sqlite3_column_blob(statement, column));
      const std::string_view bytes(data,
                                   static_cast<size_t>(sqlite3_column_bytes(statement, column)));
      push(Kind::kText, type == SQLITE_BLOB ? keep(hexadecimal(bytes)) : keep(bytes));
    }
    ++column;
  }
}

void ResultRows::read(size_t row, std::span<Cell> cells) const {
  const uint8_t* next = cells_.data() + row_starts_[row];
  for (Cell& cell : cells) {
    const auto kind = static_cast<Kind>(*next % (1U << kKindBits));
    const size_t length = *next >> kKindBits;
    uint64_t payload = 0;
    std::memcpy(&payload, next + 1, length);
    next += 1 + length;
    if (kind == Kind::kInteger) cell = static_cast<int64_t>(payload);
    if (kind == Kind::kReal) cell = std::bit_cast<double>(payload);
    if (kind == Kind::kText) cell = text_at(payload);
  }
}

}  // namespace kernlane::sql
