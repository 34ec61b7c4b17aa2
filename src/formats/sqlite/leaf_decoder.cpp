#include "formats/sqlite/leaf_decoder.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "base/bytes.h"

namespace kernlane::sqlite {
namespace {

constexpr size_t kLeafHeaderSize = 8;
constexpr size_t kSmallestCell = 4;
// A record longer than the usable size less this goes on in overflow pages.
constexpr size_t kLocalMargin = 35;

// One read takes at most this much, which stays in the core's own cache.
constexpr size_t kLongestRead = size_t{256} << 10;
// Reading over a few index pages is cheaper than another system call.
constexpr uint32_t kWidestGap = 2;

constexpr int kLayoutBits = 9;

// Serial types: how a record's header describes each value.
constexpr uint64_t kNull = 0;
constexpr uint64_t kWidestInteger = 6;
constexpr uint64_t kZero = 8;
constexpr uint64_t kOne = 9;
constexpr uint64_t kFirstBytes = 12;

uint64_t size_of_type(uint64_t type) {
  static constexpr std::array<uint8_t, kFirstBytes> kSizes = {0, 1, 2, 3, 4, 6, 8, 8, 0, 0, 0, 0};
  return type < kFirstBytes ? kSizes[type] : (type - kFirstBytes) / 2;
}

}  // namespace

LeafDecoder::LeafDecoder(const InputFile& file, const Geometry& geometry, size_t record_fields,
                         std::vector<RecordField> wanted)
    : file_(file),
      geometry_(geometry),
      wanted_(std::move(wanted)),
      layouts_(size_t{1} << kLayoutBits),
      types_(record_fields),
      offsets_(record_fields) {}

bool LeafDecoder::decode(std::span<const Leaf> leaves, std::optional<int64_t> after_key,
                         Batch& batch) {
  last_key_ = after_key;
  // They point into the batch before.
  for (Layout& layout : layouts_) layout.record_size = 0;
  const auto pages_per_read = static_cast<uint32_t>(kLongestRead / geometry_.page_size);
  while (!leaves.empty()) {
    const uint32_t first = leaves[0].page;
    size_t count = 1;
    while (count < leaves.size() && leaves[count].page > leaves[count - 1].page &&
           leaves[count].page - leaves[count - 1].page <= kWidestGap + 1 &&
           leaves[count].page - first < pages_per_read) {
      ++count;
    }
    const size_t bytes = size_t{leaves[count - 1].page - first + 1} * geometry_.page_size;
    pages_.resize(bytes + kPagePadding);
    std::fill_n(&pages_[bytes], kPagePadding, 0);
    file_.read(geometry_.offset_of(first), {pages_.data(), bytes});
    for (const Leaf& leaf : leaves.first(count)) {
      if (!decode_page(&pages_[size_t{leaf.page - first} * geometry_.page_size], leaf, batch))
        return false;
    }
    leaves = leaves.subspan(count);
  }
  return true;
}

bool LeafDecoder::decode_page(const uint8_t* page, const Leaf& leaf, Batch& batch) {
  const size_t usable = geometry_.usable_size;
  const size_t cells = load_big16(page + 3);
  const size_t pointers_end = kLeafHeaderSize + (2 * cells);
  if (page[0] != kTableLeaf || pointers_end > usable) return false;
  if (batch.rows + cells > batch_row_limit(batch.columns.size())) return false;
  for (BatchColumn& column : batch.columns) column.values.extend(cells);

  size_t used = 0;
  bool has_key = last_key_.has_value();
  int64_t last_key = last_key_.value_or(0);
  const size_t first_row = batch.rows;
  const Layout* layout = layouts_.data();
  for (size_t cell = 0; cell < cells; ++cell) {
    const size_t offset = load_big16(page + kLeafHeaderSize + (2 * cell));
    if (offset < pointers_end || offset + kSmallestCell > usable) return false;
    const uint8_t* record = page + offset;
    const uint64_t size = read_varint(record);
    const auto key = static_cast<int64_t>(read_varint(record));
    if (size > usable - kLocalMargin) return false;
    const size_t cell_end = static_cast<size_t>(record - page) + size;
    if (cell_end > usable || size == 0 || (has_key && key <= last_key)) return false;
    has_key = true;
    last_key = key;
    used += std::max(cell_end - offset, kSmallestCell);

    // Neighbouring records mostly have the same header.
    if (!layout->fits(record, size)) layout = find_layout(record, size, batch);
    if (layout == nullptr) return false;
    layout->store_row(record, key, first_row + cell);
  }
  batch.rows += cells;
  last_key_ = leaf.last_key;
  return (cells == 0 || last_key <= leaf.last_key) &&
         accounts_for_page(page, geometry_.usable_size, used);
}

bool LeafDecoder::Layout::fits(const uint8_t* record, size_t size) const {
  if (size != record_size) return false;
  // Word by word, the last one overlapping: a call to memcmp would cost as much as the row.
  const size_t length = header.size();
  if (length < 8) return std::equal(header.begin(), header.end(), record);
  const auto difference_at = [&](size_t at) {
    return load_little<uint64_t>(record + at) ^ load_little<uint64_t>(&header[at]);
  };
  uint64_t difference = difference_at(length - 8);
  for (size_t at = 0; at + 8 < length; at += 8) difference |= difference_at(at);
  return difference == 0;
}

const LeafDecoder::Layout* LeafDecoder::find_layout(const uint8_t* record, size_t size,
                                                    Batch& batch) {
  constexpr uint64_t kScatter = 0x9e3779b97f4a7c15ULL;
  // A header of under 128 bytes starts with its length. The hash of any other is merely poor.
  const size_t length = std::min<size_t>(record[0], size);
  uint64_t hash = size;
  for (size_t at = 0; at + 8 < length; at += 8)
    hash = (hash ^ load_little<uint64_t>(record + at)) * kScatter;
  if (length >= 8) hash ^= load_little<uint64_t>(record + length - 8);
  Layout& layout = layouts_[((hash ^ (hash >> 32)) * kScatter) >> (64 - kLayoutBits)];
  return layout.fits(record, size) || learn_header(record, size, batch, layout) ? &layout : nullptr;
}

bool LeafDecoder::learn_header(const uint8_t* record, size_t size, Batch& batch, Layout& layout) {
  const uint8_t* at = record;
  const uint64_t header_size = read_varint(at);
  if (header_size > size) return false;
  const uint8_t* header_end = record + header_size;
  uint64_t offset = header_size;
  size_t fields = 0;
  for (; at < header_end && fields < types_.size(); ++fields) {
    const uint64_t type = read_varint(at);
    const bool reserved = type > kOne && type < kFirstBytes;
    if (reserved || size_of_type(type) > size - offset) return false;
    types_[fields] = type;
    offsets_[fields] = static_cast<uint32_t>(offset);
    offset += size_of_type(type);
  }
  if (at != header_end || offset != size) return false;
  // Rows from before a column was added take its default, which only the library knows.
  if (fields < types_.size()) return false;

  layout.integers.clear();
  layout.others.clear();
  for (size_t index = 0; index < wanted_.size(); ++index) {
    if (!place(wanted_[index], batch.columns[index], layout)) return false;
  }
  layout.header.assign(record, header_end);
  layout.record_size = size;
  return true;
}

bool LeafDecoder::place(const RecordField& field, BatchColumn& column, Layout& layout) {
  using Kind = OtherPlace::Kind;
  const uint64_t type = types_[field.position];
  const uint32_t offset = offsets_[field.position];
  const auto length = static_cast<uint32_t>(size_of_type(type));
  const bool is_integer = column.info.storage == Storage::kInteger;
  if (field.is_row_key) {
    if (!is_integer) return false;
    layout.others.push_back({Kind::kRowKey, 0, 0, &column});
  } else if (type == kNull) {
    layout.others.push_back({Kind::kNull, 0, 0, &column});
  } else if (is_integer && type <= kWidestInteger) {
    layout.integers.push_back({offset, 64 - (8 * length), -1, 0, &column});
  } else if (is_integer && (type == kZero || type == kOne)) {
    layout.integers.push_back({0, 0, 0, type == kOne ? 1 : 0, &column});
  } else if (holds_bytes(column.info.storage) && type >= kFirstBytes) {
    layout.others.push_back({Kind::kBytes, offset, length, &column});
  } else {
    return false;
  }
  return true;
}

void LeafDecoder::Layout::store_row(const uint8_t* record, int64_t key, size_t row) const {
  for (const IntegerPlace& place : integers) {
    const auto word = static_cast<int64_t>(load_big64(record + place.offset));
    place.column->values[row] = ((word >> place.shift) & place.keep) | place.constant;
  }
  for (const OtherPlace& place : others) {
    BatchColumn& column = *place.column;
    if (place.kind == OtherPlace::Kind::kRowKey) {
      column.values[row] = key;
      continue;
    }
    if (place.kind == OtherPlace::Kind::kNull) column.nulls.push_back(static_cast<uint32_t>(row));
    if (place.length != 0) column.bytes.append(as_text({record + place.offset, place.length}));
    column.values[row] = static_cast<int64_t>(column.bytes.size());
  }
}

}  // namespace kernlane::sqlite
