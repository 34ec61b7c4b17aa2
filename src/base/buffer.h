#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <type_traits>
#include <utility>

namespace kernlane {

// Raw memory that grows without being copied or cleared. Large allocations ask for huge pages:
// with ordinary ones, page faults cost more than decoding a trace does.
class Allocation {
 public:
  Allocation() = default;
  Allocation(Allocation&& other) noexcept { swap(other); }
  Allocation& operator=(Allocation&& other) noexcept {
    swap(other);
    return *this;
  }
  Allocation(const Allocation&) = delete;
  Allocation& operator=(const Allocation&) = delete;
  ~Allocation();

  void* data() const { return data_; }
  size_t capacity() const { return capacity_; }
  // Makes room for at least `bytes`, keeping the contents. Throws std::bad_alloc.
  void grow(size_t bytes);

 private:
  void swap(Allocation& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(capacity_, other.capacity_);
  }

  void* data_ = nullptr;
  size_t capacity_ = 0;
};

// A vector of plain values whose new elements are left for the caller to fill.
template <class T>
class Buffer {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  Buffer() = default;
  Buffer(size_t count, T value) { std::fill_n(extend(count), count, value); }
  Buffer(Buffer&& other) noexcept
      : memory_(std::move(other.memory_)), size_(std::exchange(other.size_, 0)) {}
  Buffer& operator=(Buffer&& other) noexcept {
    std::swap(memory_, other.memory_);
    std::swap(size_, other.size_);
    return *this;
  }
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer() = default;

  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  T* data() { return static_cast<T*>(memory_.data()); }
  const T* data() const { return static_cast<const T*>(memory_.data()); }
  T* begin() { return data(); }
  T* end() { return data() + size_; }
  const T* begin() const { return data(); }
  const T* end() const { return data() + size_; }
  T& operator[](size_t index) { return data()[index]; }
  const T& operator[](size_t index) const { return data()[index]; }

  void clear() { size_ = 0; }
  void resize(size_t count) {
    if (count * sizeof(T) > memory_.capacity()) memory_.grow(count * sizeof(T));
    size_ = count;
  }
  // Adds `count` unfilled elements and returns the first.
  T* extend(size_t count) {
    resize(size_ + count);
    return end() - count;
  }
  void push_back(T value) { *extend(1) = value; }
  void append(std::span<const T> values) { std::ranges::copy(values, extend(values.size())); }

 private:
  Allocation memory_;
  size_t size_ = 0;
};

}  // namespace kernlane
