#include "formats/sqlite/pages.h"

#include <bit>
#include <limits>

#include "base/bytes.h"

namespace kernlane::sqlite {
namespace {

constexpr size_t kFileHeaderSize = 100;
constexpr size_t kInteriorHeaderSize = 12;
constexpr int kDeepestTree = 20;  // SQLite's own limit.

class TreeWalk {
 public:
  TreeWalk(const InputFile& file, const Geometry& geometry) : file_(file), geometry_(geometry) {}

  // All leaves lie at one depth, so each level is listed from the one above until the first page
  // of a level is a leaf.
  std::optional<std::vector<Leaf>> leaves_under(uint32_t root) {
    std::vector<Leaf> level = {{root, std::numeric_limits<int64_t>::max()}};
    for (int depth = 0; depth < kDeepestTree; ++depth) {
      if (!load(level.front().page)) return std::nullopt;
      if (page_[0] == kTableLeaf) return level;
      std::vector<Leaf> children;
      for (const Leaf& parent : level) {
        if (!load(parent.page) || !add_children(parent.last_key, children)) return std::nullopt;
      }
      level = std::move(children);
    }
    return std::nullopt;
  }

 private:
  // Page 1 holds the schema and is never part of a table.
  bool exists(uint32_t page) const { return page >= 2 && page <= geometry_.page_count; }

  bool load(uint32_t page) {
    if (!exists(page)) return false;
    page_.resize(geometry_.page_size + kPagePadding);
    file_.read(geometry_.offset_of(page), std::span(page_).first(geometry_.page_size));
    return true;
  }

  bool add_children(int64_t last_key, std::vector<Leaf>& children) const {
    const auto add = [&](uint32_t page, int64_t key) {
      if (!exists(page) || children.size() >= geometry_.page_count) return false;
      if (!children.empty() && key <= children.back().last_key) return false;
      children.push_back({page, key});
      return true;
    };
    const size_t cells = load_big16(&page_[3]);
    const size_t pointers_end = kInteriorHeaderSize + (2 * cells);
    if (page_[0] != kTableInterior || cells == 0 || pointers_end > geometry_.usable_size)
      return false;
    size_t used = 0;
    for (size_t cell = 0; cell < cells; ++cell) {
      const size_t offset = load_big16(&page_[kInteriorHeaderSize + (2 * cell)]);
      if (offset < pointers_end || offset + 5 > geometry_.usable_size) return false;
      const uint8_t* at = &page_[offset + 4];
      if (!add(load_big32(&page_[offset]), static_cast<int64_t>(read_varint(at)))) return false;
      used += static_cast<size_t>(at - &page_[offset]);
    }
    return accounts_for_page(page_.data(), geometry_.usable_size, used) &&
           add(load_big32(&page_[8]), last_key);
  }

  const InputFile& file_;
  const Geometry& geometry_;
  std::vector<uint8_t> page_;
};

}  // namespace

std::optional<Geometry> read_geometry(const InputFile& file) {
  const std::string header = file.peek(0, kFileHeaderSize);
  if (header.size() < kFileHeaderSize) return std::nullopt;
  const uint32_t size_field = load_big16(&header[16]);
  const uint32_t page_size = size_field == 1 ? 65536 : size_field;
  if (page_size < kSmallestPage || !std::has_single_bit(page_size)) return std::nullopt;

  // The stored count holds only if the writer that last changed the file kept it up.
  uint32_t page_count = load_big32(&header[28]);
  if (page_count == 0 || load_big32(&header[24]) != load_big32(&header[92])) {
    page_count = static_cast<uint32_t>((file.size() + page_size - 1) / page_size);
  }
  return Geometry{page_size, page_size - static_cast<uint8_t>(header[20]), page_count,
                  load_big32(&header[56]) == 1};
}

bool accounts_for_page(const uint8_t* page, uint32_t usable_size, size_t cell_bytes) {
  size_t used = cell_bytes + page[7];
  size_t block = load_big16(page + 1);
  while (block != 0) {
    if (block + 4 > usable_size) return false;
    used += load_big16(page + block + 2);
    const size_t next = load_big16(page + block);
    if (next != 0 && next <= block) return false;
    block = next;
  }
  const size_t content_start = load_big16(page + 5);
  return used + (content_start == 0 ? 65536 : content_start) == usable_size;
}

std::optional<std::vector<Leaf>> list_leaves(const InputFile& file, const Geometry& geometry,
                                             uint32_t root) {
  return TreeWalk(file, geometry).leaves_under(root);
}

}  // namespace kernlane::sqlite
