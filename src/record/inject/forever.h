#pragma once

// Things that the program registers once. They are never freed, since another thread may hold a
// handle, and forked children inherit them.

#include <atomic>
#include <cstdlib>
#include <cstring>
#include <new>
#include <string_view>

namespace kernlane::inject {

// Zeroed. Null if memory has run out.
template <class T>
T* allocate(size_t count = 1) {
  return static_cast<T*>(std::calloc(count != 0 ? count : 1, sizeof(T)));
}

inline std::string_view keep_forever(std::string_view text) {
  char* copy = allocate<char>(text.size() + 1);
  if (copy == nullptr) return {};
  if (!text.empty()) std::memcpy(copy, text.data(), text.size());
  return {copy, text.size()};
}

// Safe on any thread and across fork, as it takes no lock. Later entries are found first.
template <class T>
class ForeverList {
 public:
  T* add(const T& value) {
    void* memory = allocate<Node>();
    if (memory == nullptr) return nullptr;
    Node* node = new (memory) Node{value, first_.load()};
    while (!first_.compare_exchange_weak(node->next, node)) {
    }
    return &node->value;
  }

  template <class Matches>
  T* find(const Matches& matches) const {
    for (Node* node = first_.load(std::memory_order_acquire); node != nullptr; node = node->next) {
      if (matches(node->value)) return &node->value;
    }
    return nullptr;
  }

  // The same for every caller, even if two threads added equal values at once.
  template <class Matches>
  T* find_earliest(const Matches& matches) const {
    T* earliest = nullptr;
    find([&](T& value) {
      if (matches(value)) earliest = &value;
      return false;
    });
    return earliest;
  }

 private:
  struct Node {
    T value;
    Node* next;
  };
  std::atomic<Node*> first_{nullptr};
};

}  // namespace kernlane::inject
