#pragma once

#include <optional>
#include <vector>

#include "base/key_map.h"
#include "formats/nvprof/profile_file.h"
#include "formats/nvprof/survey.h"
#include "model/string_pool.h"

namespace kernlane::nvprof {

// Gathers the strings of all sources into the profile's one table, where each text is unique.
class StringTable {
 public:
  // A lone profile keeps all its strings and their ids. Otherwise only those in use are written.
  StringTable(const Survey& survey, ProfileFile& file);

  void define(const Batch& strings);

  // A string of a source. Empty for "no name", and a stand-in if the source never defined it.
  std::string_view text(SourceId source, field::String string);
  // Its id in the profile.
  field::String id(SourceId source, field::String string);
  // The same, but never "no name".
  field::String name(SourceId source, field::String string);
  field::String id(std::string_view text);

  int64_t missing_count() const { return missing_count_; }

 private:
  static Key<3> key_of(SourceId source, int64_t id);
  StringId find(SourceId source, field::String string);
  field::String store(StringId text, int64_t wished_id = 0);

  ProfileFile& file_;
  bool keeps_ids_;
  int64_t next_id_;
  int64_t missing_count_ = 0;
  StringPool pool_;
  KeyMap<Key<3>, StringId> defined_;
  std::vector<std::optional<int64_t>> stored_;  // By StringId.
};

}  // namespace kernlane::nvprof
