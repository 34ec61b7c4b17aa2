#pragma once

// What the writer must know of a trace before it writes the first row.

#include <map>
#include <string>

#include "model/core_tables.h"
#include "model/record_stream.h"

namespace kernlane::nvprof {

// The lowest and highest of some ids.
struct IdSpan {
  uint32_t lowest = UINT32_MAX;
  uint32_t highest = 0;

  bool empty() const { return highest < lowest; }
  void include(IdSpan other) {
    lowest = std::min(lowest, other.lowest);
    highest = std::max(highest, other.highest);
  }
};

struct SourceFacts {
  std::string format;
  std::string version;
  Nanos shift = 0;
  Nanos earliest = kLatest;
  bool ended = false;
  bool names_process = false;
  // Whether its GPU records say which process they are of.
  bool names_gpu_owners = false;
  // The first that a record names, which stands in for those that name none.
  uint32_t own_pid = kNoNumber;
  // Has every pid, and kNoNumber for the records that name none.
  std::map<uint32_t, IdSpan> correlations_by_pid;
  IdSpan markers;

  bool is_profile() const { return format == "nvprof"; }
};

struct Survey {
  std::map<SourceId, SourceFacts> sources;
  int64_t highest_string_id = 0;
  bool has_timeline = false;
  bool has_events = false;

  // Then every id can stay as it is.
  bool is_one_profile() const {
    return sources.size() == 1 && sources.begin()->second.is_profile() && !has_events;
  }
  // The Version to write.
  int version() const;
  size_t process_count() const;
};

Survey survey_of(const RecordSupply& supply);

}  // namespace kernlane::nvprof
