#pragma once

#include "model/activity.h"
#include "model/record_stream.h"

namespace kernlane::record {

// Counts the rows on their way to another sink, which tells what a summary would cost.
class CountingSink final : public RecordSink {
 public:
  explicit CountingSink(RecordSink& next) : next_(next) {}
  Wanted wanted(std::string_view table) const override { return next_.wanted(table); }
  void consume(const Batch& batch) override {
    next_.consume(batch);
    rows += static_cast<int64_t>(batch.rows);
    if (batch.schema == &activity::Marker::schema) marker_rows += static_cast<int64_t>(batch.rows);
  }

  int64_t rows = 0;
  int64_t marker_rows = 0;

 private:
  RecordSink& next_;
};

}  // namespace kernlane::record
