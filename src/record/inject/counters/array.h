#pragma once

#include <cstdlib>
#include <span>

#include "record/inject/channel.h"
#include "record/inject/forever.h"

namespace kernlane::inject::counters {

// Zeroed memory. It has no destructor, so that it can be part of a global.
template <class T>
class Array : public std::span<T> {
 public:
  // Drops the content. Tells the user, if memory has run out.
  bool reset(size_t count) {
    release();
    T* memory = allocate<T>(count);
    if (memory == nullptr) {
      notice_of_lost_counters("Hardware counters are not recorded: memory ran out.");
      return false;
    }
    std::span<T>::operator=({memory, count});
    return true;
  }
  void release() {
    std::free(static_cast<void*>(this->data()));
    std::span<T>::operator=({});
  }
};

template <class T>
class ScopedArray : public Array<T> {
 public:
  ScopedArray() = default;
  ScopedArray(const ScopedArray&) = delete;
  ScopedArray& operator=(const ScopedArray&) = delete;
  ~ScopedArray() { this->release(); }
};

}  // namespace kernlane::inject::counters
