#include "formats/klt/writer.h"

#include <algorithm>

#include "base/bytes.h"
#include "base/error.h"

namespace kernlane::klt {

Writer::Writer(Output& output) : output_(output) { output_.write(bytes_of(make_file_header())); }

void Writer::consume(const Batch& batch) {
  write_block(batch);
  if (batch.schema == &activity::Marker::schema)
    crossings_.add(batch, [this](const Batch& rows) { write_block(rows); });
}

void Writer::write_block(const Batch& batch) {
  Directory directory{batch.table, {}};
  payload_.clear();
  size_t byte_count = 0;
  for (const BatchColumn* before = nullptr; const BatchColumn& column : batch.columns) {
    directory.columns.push_back(encoder_.encode(column, before, payload_));
    byte_count += column.bytes.size();
    before = &column;
  }
  const std::string encoded = encode_directory(directory);
  if (std::max(payload_.size(), byte_count) > kLargestPayload ||
      encoded.size() > kLargestDirectory) {
    throw Error("table " + batch.table, "a row is too large for a .klt block",
                "Remove that table from a copy of the input");
  }

  const TimeSpan bounds = RowTimes(batch).bounds();
  BlockHeader header{.sync = {},
                     .checksum = 0,
                     .directory_size = static_cast<uint32_t>(encoded.size()),
                     .payload_size = static_cast<uint32_t>(payload_.size()),
                     .payload_checksum = checksum(payload_),
                     .source = batch.source.value,
                     .rows = static_cast<uint32_t>(batch.rows),
                     .sequence = sequence_++,
                     .start = bounds.empty() ? 0 : bounds.start,
                     .end = bounds.empty() ? 0 : bounds.end};
  std::ranges::copy(kSync, header.sync.begin());
  header.checksum = head_checksum(std::string(bytes_of(header)) + encoded);
  output_.write(std::string(bytes_of(header)) + encoded + payload_);
}

void Writer::finish() {
  crossings_.finish([this](const Batch& rows) { write_block(rows); });
  Batch end;
  end.reset(SourceId::at(0), kEndTable, {});
  write_block(end);
}

}  // namespace kernlane::klt
