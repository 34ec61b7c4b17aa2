#pragma once

#include <functional>
#include <utility>

#include "model/record_stream.h"

namespace kernlane {

// Passes records on, and tells how many each batch had.
class RowCounter final : public RecordSink {
 public:
  RowCounter(RecordSink& next, std::function<void(size_t)> on_rows)
      : next_(next), on_rows_(std::move(on_rows)) {}

  Wanted wanted(std::string_view table) const override { return next_.wanted(table); }
  bool wants_rows_within(SourceId source, std::string_view table, TimeSpan bounds) override {
    return next_.wants_rows_within(source, table, bounds);
  }
  void consume(const Batch& batch) override {
    next_.consume(batch);
    if (on_rows_) on_rows_(batch.rows);
  }

 private:
  RecordSink& next_;
  std::function<void(size_t)> on_rows_;
};

}  // namespace kernlane
