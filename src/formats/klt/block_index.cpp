#include "formats/klt/block_index.h"

#include <algorithm>

#include "base/bytes.h"

namespace kernlane::klt {
namespace {

std::optional<Block> read_head(const InputFile& file, uint64_t offset) {
  std::string head = file.peek(offset, sizeof(BlockHeader));
  if (head.size() < sizeof(BlockHeader) || !head.starts_with(kSync)) return std::nullopt;
  Block block{offset, load_little<BlockHeader>(head.data()), {}};
  const BlockHeader& header = block.header;
  if (header.directory_size > kLargestDirectory || header.payload_size > kLargestPayload ||
      block.size() > file.size() - offset) {
    return std::nullopt;
  }
  head += file.peek(offset + sizeof header, header.directory_size);
  if (head_checksum(head) != header.checksum) return std::nullopt;
  std::optional<Directory> directory =
      decode_directory(std::string_view(head).substr(sizeof header), header);
  if (!directory) return std::nullopt;
  block.table = std::move(directory->table);
  return block;
}

// The first block at or after `offset` whose head is sound and whose number is at least `sequence`.
std::optional<Block> search_block(const InputFile& file, uint64_t offset, uint64_t sequence) {
  constexpr size_t kStride = size_t{64} << 10;
  for (; offset < file.size(); offset += kStride) {
    const std::string bytes = file.peek(offset, kStride + kSync.size() - 1);
    for (size_t at = bytes.find(kSync); at != std::string::npos; at = bytes.find(kSync, at + 1)) {
      std::optional<Block> block = read_head(file, offset + at);
      if (block && block->header.sequence >= sequence) return block;
    }
  }
  return std::nullopt;
}

}  // namespace

BlockIndex index_blocks(const InputFile& file) {
  BlockIndex index;
  uint64_t offset = sizeof(FileHeader);
  // If bytes went missing from a payload, the next block starts inside what that one claims.
  uint64_t search_from = offset;
  uint64_t sequence = 0;
  while (!index.is_whole) {
    std::optional<Block> block = read_head(file, offset);
    if (!block || block->header.sequence < sequence)
      block = search_block(file, search_from, sequence);
    if (!block) return index;
    const uint64_t skipped = std::min<uint64_t>(block->header.sequence - sequence, INT64_MAX);
    index.lost_blocks = saturating_add(index.lost_blocks, static_cast<int64_t>(skipped));
    sequence = block->header.sequence + 1;
    search_from = block->offset + block->head_size();
    offset = block->offset + block->size();
    index.is_whole = block->table == kEndTable;
    if (!index.is_whole) index.blocks.push_back(std::move(*block));
  }
  // Blocks after the end, as when two files were joined, are not read and must not go unmentioned.
  if (search_block(file, offset, 0)) index.lost_blocks = saturating_add(index.lost_blocks, 1);
  return index;
}

}  // namespace kernlane::klt
