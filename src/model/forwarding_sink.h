#pragma once

#include "model/record_stream.h"

namespace kernlane {

// A sink that stands before another, and wants what that one wants.
class ForwardingSink : public RecordSink {
 public:
  explicit ForwardingSink(RecordSink& next) : next_(next) {}

  Wanted wanted(std::string_view table) const override { return next_.wanted(table); }
  bool wants_rows_within(SourceId source, std::string_view table, TimeSpan bounds) override {
    return next_.wants_rows_within(source, table, bounds);
  }

 protected:
  RecordSink& next() const { return next_; }

 private:
  RecordSink& next_;
};

}  // namespace kernlane
