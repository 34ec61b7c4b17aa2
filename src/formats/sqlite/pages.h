#pragma once

// Walks a table's b-tree in the file itself, as SQLite's "Database File Format" describes it.
// Nothing here throws on a bad file: it declines, and the library then judges.

#include <cstdint>
#include <optional>
#include <vector>

#include "base/input_file.h"

namespace kernlane::sqlite {

inline constexpr uint32_t kSmallestPage = 512;
inline constexpr uint8_t kTableLeaf = 13;
inline constexpr uint8_t kTableInterior = 5;
// Page buffers are this much longer than their pages, so a whole word or varint can be loaded
// from any offset that lies within a page.
inline constexpr size_t kPagePadding = 32;

struct Geometry {
  uint32_t page_size;
  uint32_t usable_size;
  uint32_t page_count;
  bool is_utf8;

  uint64_t offset_of(uint32_t page) const { return uint64_t{page - 1} * page_size; }
};
std::optional<Geometry> read_geometry(const InputFile& file);

struct Leaf {
  uint32_t page;
  int64_t last_key;  // No row in it has a greater one. All rows in the next leaf do.
};

// The leaves of a table in key order, from its interior pages alone.
std::optional<std::vector<Leaf>> list_leaves(const InputFile& file, const Geometry& geometry,
                                             uint32_t root);

// Whether cells of this total size, the free blocks and the fragments fill the page's content area
// exactly. A page that has lost cells does not add up.
bool accounts_for_page(const uint8_t* page, uint32_t usable_size, size_t cell_bytes);

// Reads at most nine bytes and moves past them.
inline uint64_t read_varint(const uint8_t*& at) {
  uint64_t value = 0;
  for (int length = 0; length < 8; ++length) {
    const uint8_t byte = *at++;
    value = (value << 7) | (byte & 0x7fU);
    if (byte < 0x80) return value;
  }
  return (value << 8) | *at++;
}

}  // namespace kernlane::sqlite
