#include "model/batch.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "base/vectorised.h"
#include "model/activity.h"

namespace kernlane {
namespace {

std::span<const int64_t> zeros(size_t rows) {
  static std::array<int64_t, kMostBatchRows>
      all_zero{};  // Not const, so it stays out of the binary.
  return std::span(all_zero).first(rows);
}

// RowTimes::operator[] over all rows that have an end, without branches.
KERNLANE_VECTORISED TimeSpan bounds_of(std::span<const int64_t> starts,
                                       std::span<const int64_t> ends, Nanos shortest) {
  Nanos first = kLatest;
  Nanos last = 0;
  for (size_t row = 0; row < starts.size(); ++row) {
    const Nanos start = starts[row];
    const auto too_early =
        static_cast<Nanos>(static_cast<uint64_t>(start) - 1 + static_cast<uint64_t>(shortest));
    const int64_t timed =
        -(static_cast<int64_t>(start > 0) & static_cast<int64_t>(ends[row] > too_early));
    first = std::min(first, (start & timed) | (kLatest & ~timed));
    last = std::max(last, ends[row] & timed);
  }
  return last == 0 ? TimeSpan{} : TimeSpan{first, last};
}

std::vector<ColumnInfo> layout_of(const Batch& batch) {
  std::vector<ColumnInfo> layout;
  layout.reserve(batch.columns.size());
  for (const BatchColumn& column : batch.columns) layout.push_back(column.info);
  return layout;
}

}  // namespace

Storage storage_of(FieldType type) {
  if (type == FieldType::kBlob) return Storage::kBlob;
  if (type == FieldType::kReal) return Storage::kReal;
  return type == FieldType::kText ? Storage::kText : Storage::kInteger;
}

size_t batch_row_limit(size_t columns) {
  return std::min(kMostBatchRows, kMostBatchCells / std::max<size_t>(columns, 1));
}

void Batch::reset(SourceId new_source, std::string_view new_table,
                  std::span<const ColumnInfo> layout) {
  source = new_source;
  if (table != new_table) {
    table = new_table;
    schema = find_table(table);
  }
  columns.resize(layout.size());
  for (size_t index = 0; index < layout.size(); ++index) columns[index].info = layout[index];
  clear();
}

void Batch::clear() {
  rows = 0;
  for (BatchColumn& column : columns) {
    column.values.clear();
    column.bytes.clear();
    column.nulls.clear();
  }
}

void Batch::reset(SourceId new_source, const TableSchema& declared) {
  std::vector<ColumnInfo> layout;
  for (const FieldSchema& field : declared.fields) {
    layout.push_back({std::string(field.name), storage_of(field.type)});
  }
  reset(new_source, declared.name, layout);
}

void Batch::assign(const Batch& other, std::span<const uint32_t> chosen) {
  reset(other.source, other.table, layout_of(other));
  rows = chosen.size();
  for (size_t index = 0; index < columns.size(); ++index) {
    const BatchColumn& from = other.columns[index];
    BatchColumn& to = columns[index];
    for (const uint32_t row : chosen) {
      if (std::ranges::binary_search(from.nulls, row)) {
        to.push_null();
      } else if (holds_bytes(from.info.storage)) {
        to.push_bytes(from.bytes_at(row));
      } else {
        to.values.push_back(from.values[row]);
      }
    }
  }
}

Batch Batch::copy() const {
  std::vector<uint32_t> all(rows);
  std::iota(all.begin(), all.end(), 0);
  Batch result;
  result.assign(*this, all);
  return result;
}

const BatchColumn* Batch::find(std::string_view name) const {
  const auto found = std::ranges::find_if(
      columns, [&](const BatchColumn& column) { return column.info.name == name; });
  return found == columns.end() ? nullptr : &*found;
}

std::span<const int64_t> Batch::integers(std::string_view name) const {
  const BatchColumn* column = find(name);
  if (column == nullptr || column->info.storage != Storage::kInteger) return zeros(rows);
  return column->values;
}

Nanos shortest_duration(const TableSchema* table) {
  using namespace activity;
  const bool is_gpu_work =
      table != nullptr && is_one_of<ConcurrentKernel, Kernel, CdpKernel, Memcpy, Memcpy2,
                                    MemDecompress, Memset, GraphTrace, DeviceGraphTrace>(*table);
  return is_gpu_work ? 1 : 0;
}

RowTimes::RowTimes(const Batch& batch) {
  const auto names = columns_of(batch.schema);
  if (names.empty()) return;
  starts_ = batch.integers(names.front());
  ends_ = batch.integers(names.back());
  shortest_ = shortest_duration(batch.schema);
  // A page fault is an instant, and memory may never be freed.
  may_lack_end_ = is_one_of<activity::UnifiedMemoryCounter, activity::Memory>(*batch.schema);
}

std::span<const std::string_view> RowTimes::columns_of(const TableSchema* table) {
  static constexpr std::array<std::string_view, 2> kInterval = {"start", "end"};
  static constexpr std::array<std::string_view, 1> kInstant = {"timestamp"};
  if (table != nullptr && table->find(kInterval[0]) != nullptr) return kInterval;
  if (table != nullptr && table->find(kInstant[0]) != nullptr) return kInstant;
  return {};
}

TimeSpan RowTimes::bounds() const {
  if (!may_lack_end_) return bounds_of(starts_, ends_, shortest_);
  TimeSpan all;
  for (size_t row = 0; row < starts_.size(); ++row) all.include((*this)[row]);
  return all;
}

}  // namespace kernlane
