#pragma once

#include <deque>
#include <string>
#include <variant>
#include <vector>

#include "formats/export/export.h"

namespace kernlane {

// A slice in words: Kineto's, wherever it has some.
struct Description {
  // A value of the trace's own, which may not be what its kind says.
  struct Stored {
    StringId text;
    ArgumentKind kind;
  };
  struct Argument {
    std::string_view key;
    std::variant<int64_t, std::string_view, Dimensions, Stored> value;
  };

  std::string_view category;
  std::string_view name;
  bool is_instant = false;  // As against work whose duration was rounded to 0.
  std::vector<Argument> arguments;
};

class Describer {
 public:
  Describer(const Export& exported, size_t track)
      : export_(exported), trace_(exported.trace), index_(track), track_(exported.tracks[track]) {}

  // Valid until the next call.
  const Description& describe(const Slice& slice);

 private:
  // Each returns the record's stored arguments.
  ArgumentSetId describe(RangeId range);
  ArgumentSetId describe(ApiCallId call);
  ArgumentSetId describe(GpuOpId op);
  ArgumentSetId describe(GpuRangeId range);
  ArgumentSetId describe(SyncId sync);
  ArgumentSetId describe(DeviceEventId event);
  ArgumentSetId describe(OverheadId overhead);
  ArgumentSetId describe_record(const Slice& slice);

  void begin(std::string_view category, StringId name);
  void add(std::string_view key, int64_t value) { result_.arguments.push_back({key, value}); }
  void add_unless(uint32_t absent, std::string_view key, uint32_t value);
  void add_text(std::string_view key, std::string_view text);
  void add_device(std::string_view key, DeviceId device);
  void add_place(StreamId stream, ProcessId owner);
  void add_shape(ShapeId shape);
  void add_copy(GpuOpId op);
  void add_stored(ArgumentSetId set);
  std::string_view keep(std::string text) { return texts_.emplace_back(std::move(text)); }

  const Export& export_;
  const Trace& trace_;
  size_t index_;
  const Track& track_;
  Description result_;
  std::deque<std::string> texts_;
};

}  // namespace kernlane
