#pragma once

#include <algorithm>
#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "model/batch.h"
#include "model/rows.h"

namespace kernlane {

// What a sink wants of one table. The default is nothing, and the reader skips the table.
struct Wanted {
  bool rows = false;
  bool every_column = false;
  std::vector<std::string_view> columns;

  static Wanted everything() { return {true, true, {}}; }
  static Wanted only(std::vector<std::string_view> names) {
    return {true, false, std::move(names)};
  }

  void add(std::span<const std::string_view> names) {
    rows = rows || !names.empty();
    for (const std::string_view name : names) columns.push_back(name);
  }
  bool has(std::string_view column) const {
    return every_column || std::ranges::find(columns, column) != columns.end();
  }
};

// Takes the records of a trace. Readers decode on many threads but call a sink from one at a time,
// always in the same order, with each source's strings before the records that use them.
class RecordSink {
 public:
  RecordSink() = default;
  RecordSink(const RecordSink&) = delete;
  RecordSink& operator=(const RecordSink&) = delete;
  virtual ~RecordSink() = default;

  virtual Wanted wanted(std::string_view table) const = 0;
  // Asked by readers that know when a run of rows happened before they decode it.
  virtual bool wants_rows_within(SourceId /*source*/, std::string_view /*table*/,
                                 TimeSpan /*bounds*/) {
    return true;
  }
  // The batch is valid only during the call.
  virtual void consume(const Batch& batch) = 0;
};

template <class Row>
void send_row(RecordSink& sink, SourceId source, const Row& row) {
  if (sink.wanted(Row::schema.name).rows) sink.consume(batch_of(source, row));
}

// Sends a whole trace to a sink. It may be called again for another pass.
using RecordSupply = std::function<void(RecordSink&)>;

}  // namespace kernlane
