#pragma once

#include <algorithm>
#include <memory>
#include <vector>

#include "base/time.h"

namespace kernlane {

// Rows by their start, for the reports that list records one by one. Ties keep the input's order.
template <class Row>
class TimeOrder {
 public:
  void add(Nanos start, Row row) { entries_->push_back({start, row}); }
  void sort() { std::ranges::stable_sort(*entries_, {}, &Entry::start); }

  size_t size() const { return entries_->size(); }
  Row operator[](size_t index) const { return (*entries_)[index].row; }

 private:
  struct Entry {
    Nanos start;
    Row row;
  };
  // Shared, so that a table's row maker can hold a copy.
  std::shared_ptr<std::vector<Entry>> entries_ = std::make_shared<std::vector<Entry>>();
};

}  // namespace kernlane
