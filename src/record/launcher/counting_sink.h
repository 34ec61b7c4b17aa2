#pragma once

#include "model/activity.h"
#include "model/forwarding_sink.h"

namespace kernlane::record {

// Counts the rows on their way to another sink, which tells what a summary would cost.
class CountingSink final : public ForwardingSink {
 public:
  explicit CountingSink(RecordSink& next) : ForwardingSink(next) {}
  void consume(const Batch& batch) override {
    next().consume(batch);
    rows += static_cast<int64_t>(batch.rows);
    if (batch.schema == &activity::Marker::schema) marker_rows += static_cast<int64_t>(batch.rows);
  }

  int64_t rows = 0;
  int64_t marker_rows = 0;
};

}  // namespace kernlane::record
