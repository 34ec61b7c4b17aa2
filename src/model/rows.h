#pragma once

// Moves declared row structs into and out of batches. The templates are thin: one implementation,
// driven by the table's schema, serves every table.

#include <vector>

#include "model/batch.h"

namespace kernlane {

class RowBinding {
 public:
  RowBinding(const Batch& batch, const TableSchema& schema);
  // Sets the fields that the batch has. Bytes point into the batch.
  void read(size_t row, void* into) const;

 private:
  struct Bound {
    const FieldSchema* field;
    const BatchColumn* column;
  };
  std::vector<Bound> bound_;
};

// Appends to a batch that was reset() to the row's table.
void append_row(Batch& batch, const TableSchema& schema, const void* row);

template <class Row>
void append_row(Batch& batch, const Row& row) {
  append_row(batch, Row::schema, &row);
}

template <class Row>
Batch batch_of(SourceId source, const Row& row) {
  Batch batch;
  batch.reset(source, Row::schema);
  append_row(batch, row);
  return batch;
}

// A batch seen as a range of row structs. Columns that it lacks read as zero.
template <class Row>
class Rows {
 public:
  struct Iterator {
    const Rows* rows;
    size_t index;
    Row operator*() const { return (*rows)[index]; }
    void operator++() { ++index; }
    bool operator==(const Iterator&) const = default;
  };

  explicit Rows(const Batch& batch) : binding_(batch, Row::schema), count_(batch.rows) {}

  Row operator[](size_t index) const {
    Row row;
    binding_.read(index, &row);
    return row;
  }
  Iterator begin() const { return {this, 0}; }
  Iterator end() const { return {this, count_}; }

 private:
  RowBinding binding_;
  size_t count_;
};

}  // namespace kernlane
