#pragma once

#include <functional>
#include <utility>

#include "model/forwarding_sink.h"

namespace kernlane {

// Passes records on, and tells how many each batch had.
class RowCounter final : public ForwardingSink {
 public:
  RowCounter(RecordSink& next, std::function<void(size_t)> on_rows)
      : ForwardingSink(next), on_rows_(std::move(on_rows)) {}

  void consume(const Batch& batch) override {
    next().consume(batch);
    if (on_rows_) on_rows_(batch.rows);
  }

 private:
  std::function<void(size_t)> on_rows_;
};

}  // namespace kernlane
