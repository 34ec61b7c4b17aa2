#pragma once

#include <string>
#include <vector>

#include "base/input_file.h"
#include "formats/klt/layout.h"

namespace kernlane::klt {

struct Block {
  uint64_t offset;
  BlockHeader header;
  std::string table;

  size_t head_size() const { return sizeof header + header.directory_size; }
  size_t size() const { return head_size() + header.payload_size; }
};

// The whole blocks of a file, found from their heads alone. Payloads are checked when read.
struct BlockIndex {
  std::vector<Block> blocks;
  int64_t lost_blocks = 0;
  bool is_whole = false;
};

BlockIndex index_blocks(const InputFile& file);

}  // namespace kernlane::klt
