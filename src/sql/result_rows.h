#pragma once

#include <sqlite3.h>

#include <span>
#include <vector>

#include "base/buffer.h"
#include "result/table.h"

namespace kernlane::sql {

// A statement's rows, packed: a number takes the bytes that it needs, and a text that repeats is
// mostly kept once. Blobs become hexadecimal texts.
class ResultRows {
 public:
  // The kinds of value that a column has held.
  struct Contents {
    bool integers = false;
    bool reals = false;
    bool texts = false;
  };

  explicit ResultRows(size_t columns);

  // Adds the row that the statement has stepped to.
  void add(sqlite3_stmt* statement);

  size_t size() const { return row_starts_.size(); }
  Contents contents(size_t column) const { return contents_[column]; }
  // Safe on any thread.
  void read(size_t row, std::span<Cell> cells) const;

 private:
  enum class Kind : uint8_t { kNull, kInteger, kReal, kText };

  void push(Kind kind, uint64_t payload);
  uint64_t keep(std::string_view text);
  std::string_view text_at(uint64_t offset) const;

  std::vector<Contents> contents_;
  Buffer<uint64_t> row_starts_;
  // For each cell, a byte with its kind and its payload's length, and then the payload.
  Buffer<uint8_t> cells_;
  Buffer<char> texts_;                  // Each follows its length.
  std::vector<uint64_t> recent_texts_;  // Offsets in texts_, by hash.
};

}  // namespace kernlane::sql
