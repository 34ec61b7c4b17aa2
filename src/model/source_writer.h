#pragma once

#include <map>
#include <string_view>

#include "model/record_stream.h"
#include "model/string_pool.h"

namespace kernlane {

inline constexpr size_t kRowsPerBlock = 16384;

// Gathers one source's rows and strings into batches, in memory that does not grow with the run.
class SourceWriter {
 public:
  // Some programs number every range. Past `most_known_bytes`, strings are forgotten, and stored
  // anew if they recur.
  SourceWriter(SourceId source, RecordSink& sink, size_t most_known_bytes = size_t{4} << 20)
      : source_(source), sink_(sink), most_known_bytes_(most_known_bytes) {}

  SourceId source() const { return source_; }

  template <class Row>
  void add(const Row& row) {
    Batch& batch = batch_for(Row::schema);
    append_row(batch, row);
    if (batch.rows == kRowsPerBlock) send_and_clear(batch);
  }

  // The empty text is "no name".
  field::String string(std::string_view text);
  // Sends a batch that was made elsewhere, after the strings that it may use.
  void send(const Batch& batch);
  void flush();

 private:
  Batch& batch_for(const TableSchema& table);
  void send_and_clear(Batch& batch);
  void deliver(const Batch& batch);

  SourceId source_;
  RecordSink& sink_;
  size_t most_known_bytes_;
  std::map<const TableSchema*, Batch> batches_;
  Batch* last_batch_ = nullptr;
  StringPool known_strings_;
  size_t known_bytes_ = 0;
  int64_t first_known_id_ = 1;
};

}  // namespace kernlane
