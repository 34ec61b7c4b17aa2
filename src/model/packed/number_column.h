#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <span>
#include <type_traits>

#include "base/buffer.h"

namespace kernlane {

// A view of a column of times, ids or flags as plain numbers. The default one is of no column.
class NumberColumn {
 public:
  NumberColumn() = default;
  template <class T>
  NumberColumn(Buffer<T>& column) : column_(&column), access_(&kAccess<T>) {}

  explicit operator bool() const { return column_ != nullptr; }
  size_t size() const { return access_->size(column_); }
  void resize(size_t rows) const { access_->resize(column_, rows); }
  void read(size_t first, std::span<int64_t> numbers) const {
    access_->read(column_, first, numbers);
  }
  void write(size_t first, std::span<const int64_t> numbers) const {
    access_->write(column_, first, numbers);
  }

 private:
  struct Access {
    size_t (*size)(void*);
    void (*resize)(void*, size_t);
    void (*read)(void*, size_t, std::span<int64_t>);
    void (*write)(void*, size_t, std::span<const int64_t>);
  };

  // Signed, so that the id "none" lies next to the others.
  template <class T>
  using Bits = std::conditional_t<sizeof(T) == 1, int8_t,
                                  std::conditional_t<sizeof(T) == 4, int32_t, int64_t>>;

  template <class T>
  static constexpr Access kAccess = {
      [](void* column) { return static_cast<Buffer<T>*>(column)->size(); },
      [](void* column, size_t rows) { static_cast<Buffer<T>*>(column)->resize(rows); },
      [](void* column, size_t first, std::span<int64_t> numbers) {
        const std::span values(static_cast<Buffer<T>*>(column)->data() + first, numbers.size());
        std::ranges::transform(values, numbers.begin(),
                               [](T value) { return int64_t{std::bit_cast<Bits<T>>(value)}; });
      },
      [](void* column, size_t first, std::span<const int64_t> numbers) {
        std::ranges::transform(
            numbers, static_cast<Buffer<T>*>(column)->data() + first,
            [](int64_t number) { return std::bit_cast<T>(static_cast<Bits<T>>(number)); });
      }};

  void* column_ = nullptr;
  const Access* access_ = nullptr;
};

}  // namespace kernlane
