#pragma once

#include <string>

#include "base/output.h"
#include "formats/klt/column_codec.h"
#include "model/crossings.h"
#include "model/record_stream.h"

namespace kernlane::klt {

// Appends each batch as one block, in one write, so the file is readable at every moment.
class Writer final : public RecordSink {
 public:
  explicit Writer(Output& output);

  Wanted wanted(std::string_view /*table*/) const override { return Wanted::everything(); }
  void consume(const Batch& batch) override;
  // Marks the file as whole.
  void finish();

 private:
  void write_block(const Batch& batch);

  Output& output_;
  CrossingFinder crossings_;
  ColumnEncoder encoder_;
  std::string payload_;
  uint64_t sequence_ = 0;
};

}  // namespace kernlane::klt
