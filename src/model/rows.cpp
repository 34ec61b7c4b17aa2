#include "model/rows.h"

#include <cstring>

#include "base/bytes.h"

namespace kernlane {
namespace {

bool is_32_bits(FieldType type) { return type == FieldType::kU32 || type == FieldType::kI32; }

template <class T>
void store(char* place, T value) {
  std::memcpy(place, &value, sizeof value);
}

}  // namespace

RowBinding::RowBinding(const Batch& batch, const TableSchema& schema) {
  for (const FieldSchema& field : schema.fields) {
    const BatchColumn* column = batch.find(field.name);
    if (column != nullptr && column->info.storage == storage_of(field.type)) {
      bound_.push_back({&field, column});
    }
  }
}

void RowBinding::read(size_t row, void* into) const {
  for (const auto& [field, column] : bound_) {
    char* place = static_cast<char*>(into) + field->offset;
    if (holds_bytes(column->info.storage)) {
      store(place, column->bytes_at(row));
    } else if (is_32_bits(field->type)) {
      store(place, static_cast<uint32_t>(column->values[row]));
    } else {
      store(place, column->values[row]);
    }
  }
}

void append_row(Batch& batch, const TableSchema& schema, const void* row) {
  for (size_t index = 0; index < schema.fields.size(); ++index) {
    const FieldSchema& field = schema.fields[index];
    BatchColumn& column = batch.columns[index];
    const char* place = static_cast<const char*>(row) + field.offset;
    if (holds_bytes(column.info.storage)) {
      column.push_bytes(load_little<std::string_view>(place));
    } else if (is_32_bits(field.type)) {
      column.values.push_back(load_little<int32_t>(place));  // nvprof sign-extends these too.
    } else {
      column.values.push_back(load_little<int64_t>(place));
    }
  }
  ++batch.rows;
}

}  // namespace kernlane
