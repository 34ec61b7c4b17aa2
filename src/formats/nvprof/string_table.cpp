#include "formats/nvprof/string_table.h"

#include <fmt/core.h>

#include "formats/nvprof/layout.h"
#include "model/activity.h"

namespace kernlane::nvprof {

StringTable::StringTable(const Survey& survey, ProfileFile& file)
    : file_(file),
      keeps_ids_(survey.is_one_profile() && survey.highest_string_id < INT32_MAX),
      next_id_(keeps_ids_ ? survey.highest_string_id + 1 : 1),
      stored_{0} {
  pool_.intern(kNoName);
}

Key<3> StringTable::key_of(SourceId source, int64_t id) {
  return {source.value, static_cast<uint32_t>(id), static_cast<uint32_t>(id >> 32)};
}

void StringTable::define(const Batch& strings) {
  for (const auto& row : Rows<activity::StringTable>(strings)) {
    if (row._id_ == 0) continue;
    const StringId text =
        defined_.get(key_of(strings.source, row._id_), [&] { return pool_.intern(row.value); });
    if (keeps_ids_) store(text, row._id_);
  }
}

// nvprof drops a record whose name is not in the table, and the next one too.
StringId StringTable::find(SourceId source, field::String string) {
  if (string.id == 0) return {};
  return defined_.get(key_of(source, string.id), [&] {
    ++missing_count_;
    return pool_.intern(
        source.value == 0 ? fmt::format("<missing name {}>", string.id)
                          : fmt::format("<missing name {} of source {}>", string.id, source.value));
  });
}

field::String StringTable::store(StringId text, int64_t wished_id) {
  if (!text.valid()) return {};
  if (text.value >= stored_.size()) stored_.resize(pool_.size());
  std::optional<int64_t>& id = stored_[text.value];
  if (!id) {
    id = wished_id != 0 ? wished_id : next_id_++;
    file_.insert_string(*id, pool_[text]);
  }
  return {*id};
}

std::string_view StringTable::text(SourceId source, field::String string) {
  return pool_[find(source, string)];
}

field::String StringTable::id(SourceId source, field::String string) {
  return store(find(source, string));
}

field::String StringTable::name(SourceId source, field::String string) {
  return string.id != 0 ? id(source, string) : id("<unnamed>");
}

field::String StringTable::id(std::string_view text) {
  return text.empty() ? field::String{} : store(pool_.intern(text));
}

}  // namespace kernlane::nvprof
