#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "formats/sqlite/pages.h"
#include "model/batch.h"

namespace kernlane::sqlite {

// Where a batch's column is found in a record.
struct RecordField {
  size_t position;
  bool is_row_key;
};

// Decodes the rows of leaf pages straight into a batch, several times faster than SQLite's row
// interface. Every offset and length in a page is checked before it is used.
class LeafDecoder {
 public:
  LeafDecoder(const InputFile& file, const Geometry& geometry, size_t record_fields,
              std::vector<RecordField> wanted);

  // `batch` has one empty column for each wanted field. All keys must lie above `after_key`.
  // Returns false for pages that are malformed, or legal but unusual: long records, or values of
  // another type than their column's. The batch is then of no use.
  bool decode(std::span<const Leaf> leaves, std::optional<int64_t> after_key, Batch& batch);

 private:
  // Where the values of a record lie, as its header says.
  struct IntegerPlace {
    uint32_t offset;
    uint32_t shift;  // Drops the bytes that follow the value.
    int64_t keep;    // All ones, or 0 for a value that the header alone gives.
    int64_t constant;
    BatchColumn* column;
  };
  struct OtherPlace {
    enum class Kind : uint8_t { kBytes, kNull, kRowKey };
    Kind kind;
    uint32_t offset;
    uint32_t length;
    BatchColumn* column;
  };

  // What one header means.
  struct Layout {
    std::vector<uint8_t> header;
    size_t record_size = 0;  // 0 if the layout is not in use.
    std::vector<IntegerPlace> integers;
    std::vector<OtherPlace> others;

    bool fits(const uint8_t* record, size_t size) const;
    void store_row(const uint8_t* record, int64_t key, size_t row) const;
  };

  bool decode_page(const uint8_t* page, const Leaf& leaf, Batch& batch);
  const Layout* find_layout(const uint8_t* record, size_t size, Batch& batch);
  bool learn_header(const uint8_t* record, size_t size, Batch& batch, Layout& layout);
  bool place(const RecordField& field, BatchColumn& column, Layout& layout);

  const InputFile& file_;
  Geometry geometry_;
  std::vector<RecordField> wanted_;
  Buffer<uint8_t> pages_;
  std::optional<int64_t> last_key_;

  // A table has few distinct headers, so their meanings are kept, each at its hash.
  std::vector<Layout> layouts_;
  std::vector<uint64_t> types_;
  std::vector<uint32_t> offsets_;
};

}  // namespace kernlane::sqlite
