#include "model/source_writer.h"

#include "model/activity.h"

namespace kernlane {
namespace {

using activity::StringTable;

constexpr size_t kBytesToKnowAString = 128;

}  // namespace

field::String SourceWriter::string(std::string_view text) {
  if (text.empty()) return {};
  if (known_bytes_ > most_known_bytes_) {
    first_known_id_ += static_cast<int64_t>(known_strings_.size());
    known_strings_ = {};
    known_bytes_ = 0;
    send_and_clear(batch_for(StringTable::schema));
  }
  const size_t known_before = known_strings_.size();
  const int64_t id = first_known_id_ + known_strings_.intern(text).value;
  if (known_strings_.size() != known_before) {
    known_bytes_ += text.size() + kBytesToKnowAString;
    add(StringTable{id, text});
  }
  return {id};
}

Batch& SourceWriter::batch_for(const TableSchema& table) {
  if (last_batch_ != nullptr && last_batch_->schema == &table) return *last_batch_;
  const auto [entry, is_new] = batches_.try_emplace(&table);
  if (is_new) entry->second.reset(source_, table);
  last_batch_ = &entry->second;
  return *last_batch_;
}

void SourceWriter::send(const Batch& batch) {
  if (batch.rows == 0) return;
  Batch& strings = batch_for(StringTable::schema);
  if (&batch != &strings && strings.rows != 0) {
    deliver(strings);
    strings.clear();
  }
  deliver(batch);
}

void SourceWriter::deliver(const Batch& batch) {
  if (sink_.wanted(batch.table).rows) sink_.consume(batch);
}

void SourceWriter::send_and_clear(Batch& batch) {
  if (batch.rows == 0) return;
  send(batch);
  batch.clear();
}

void SourceWriter::flush() {
  for (auto& entry : batches_) send_and_clear(entry.second);
}

}  // namespace kernlane
