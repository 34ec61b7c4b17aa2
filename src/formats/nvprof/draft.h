#pragma once

#include <map>
#include <string>

#include "formats/nvprof/numbering.h"
#include "formats/nvprof/profile_file.h"
#include "formats/nvprof/string_table.h"

namespace kernlane::nvprof {

// A profile while it is written: what the translations of each kind of record share.
struct Draft {
  explicit Draft(const Survey& facts)
      : survey(facts),
        file(facts.version(), facts.is_one_profile()),
        strings(facts, file),
        numbering(facts) {}

  const Survey& survey;
  ProfileFile file;
  StringTable strings;
  Numbering numbering;
  // How many there are of each thing that the user should hear of, by its description.
  std::map<std::string, int64_t, std::less<>> left_out;
  std::map<std::string_view, int64_t> altered;
};

}  // namespace kernlane::nvprof
