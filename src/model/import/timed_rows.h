#pragma once

#include <algorithm>
#include <numeric>
#include <span>

#include "base/buffer.h"
#include "model/batch.h"

namespace kernlane {

// The rows of a batch whose start and end can be used, for importers that fill one column at a
// time.
class TimedRows {
 public:
  void choose(const Batch& batch) {
    const Nanos shortest = shortest_duration(batch.schema);
    const auto starts = batch.integers("start");
    const auto ends = batch.integers("end");
    if (all_timed(starts, ends, shortest)) return choose_all(batch.rows);
    rows_.resize(batch.rows);
    uint32_t* chosen = rows_.data();
    size_t count = 0;
    for (uint32_t row = 0; row < batch.rows; ++row) {
      chosen[count] = row;
      count += starts[row] > 0 && starts[row] - 1 + shortest < ends[row] ? 1U : 0U;
    }
    rows_.resize(count);
    left_out_ = batch.rows - count;
  }

  std::span<const uint32_t> chosen() const { return rows_; }
  int64_t left_out() const { return static_cast<int64_t>(left_out_); }

  // Appends value_of(row) for each chosen row.
  template <class T, class ValueOf>
  void append(Buffer<T>& column, const ValueOf& value_of) const {
    T* next = column.extend(rows_.size());
    for (const uint32_t row : rows_) *next++ = value_of(row);
  }

  template <class T>
  void copy(Buffer<T>& column, std::span<const int64_t> values) const {
    if (left_out_ != 0)
      return append(column, [&](size_t row) { return static_cast<T>(values[row]); });
    std::ranges::transform(values, column.extend(values.size()),
                           [](int64_t value) { return static_cast<T>(value); });
  }

  template <class T>
  void fill(Buffer<T>& column, T value) const {
    std::fill_n(column.extend(rows_.size()), rows_.size(), value);
  }

  // Appends look_up(first[row], second[row]), calling it only where they differ from the row
  // before.
  template <class T, class LookUp>
  void translate(Buffer<T>& column, std::span<const int64_t> first, std::span<const int64_t> second,
                 const LookUp& look_up) const {
    if (rows_.empty()) return;
    if (is_constant(first) && is_constant(second))
      return fill<T>(column, look_up(first[0], second[0]));
    T* next = column.extend(rows_.size());
    int64_t last_first = first[rows_[0]];
    int64_t last_second = second[rows_[0]];
    T value = look_up(last_first, last_second);
    for (const uint32_t row : rows_) {
      if (first[row] != last_first || second[row] != last_second) {
        last_first = first[row];
        last_second = second[row];
        value = look_up(last_first, last_second);
      }
      *next++ = value;
    }
  }

  template <class T, class LookUp>
  void translate(Buffer<T>& column, std::span<const int64_t> values, const LookUp& look_up) const {
    translate(column, values, values,
              [&](int64_t value, int64_t /*same*/) { return look_up(value); });
  }

 private:
  static bool all_timed(std::span<const int64_t> starts, std::span<const int64_t> ends,
                        Nanos shortest) {
    // The sign bit of each difference tells of a fault, and this form is vectorised on any
    // processor.
    uint64_t faults = 0;
    for (size_t row = 0; row < starts.size(); ++row) {
      const auto start = static_cast<uint64_t>(starts[row]);
      const auto end = static_cast<uint64_t>(ends[row]);
      faults |= start | (start - 1) | end | (end - start - static_cast<uint64_t>(shortest));
    }
    return (faults >> 63) == 0;
  }

  void choose_all(size_t count) {
    rows_.resize(count);
    std::iota(rows_.begin(), rows_.end(), 0);
    left_out_ = 0;
  }

  Buffer<uint32_t> rows_;
  size_t left_out_ = 0;
};

// nvprof stores unsigned 32-bit fields sign-extended.
inline uint32_t low_word(int64_t value) { return static_cast<uint32_t>(value); }

}  // namespace kernlane
