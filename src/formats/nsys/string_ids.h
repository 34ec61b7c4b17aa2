#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/key_map.h"
#include "formats/nsys/tables.h"
#include "model/source_writer.h"

namespace kernlane::nsys {

// The export's strings. Only those that records use are passed on: the others hold the host's
// environment, its threads and the program's output.
class StringIds {
 public:
  StringIds(Tables& tables, SourceWriter& writer, bool are_wanted);

  // Empty if the export lacks it.
  std::string_view text(int64_t id) const { return find(id).value_or(""); }
  field::String of_id(int64_t id) {
    return sent_.get(static_cast<uint64_t>(id), [&] { return send(id); });
  }
  field::String of_text(std::string_view text) {
    return are_wanted_ ? writer_.string(text) : field::String{};
  }
  // "No name" for NULL, since 0 is an id like any other.
  field::String of_column(const Record& record, std::string_view column) {
    return record.has(column) ? of_id(record.integer(column)) : field::String{};
  }

  int64_t missing() const { return missing_; }

 private:
  struct Place {
    size_t offset;
    size_t size;
  };

  std::optional<std::string_view> find(int64_t id) const;
  field::String send(int64_t id);

  SourceWriter& writer_;
  bool are_wanted_;
  std::string texts_;
  tsl::robin_map<uint64_t, Place, KeyHash> places_;
  KeyMap<uint64_t, field::String> sent_;
  int64_t missing_ = 0;
};

}  // namespace kernlane::nsys
