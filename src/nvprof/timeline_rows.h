#pragma once

// The rows of the GPU and API traces, whatever columns they are printed in.

#include <array>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "nvprof/measurements.h"
#include "nvprof/page.h"
#include "nvprof/profile.h"

namespace kernlane::nvprof {

// Cells that do not apply stay blank.
struct TimelineRow {
  Nanos start = 0;
  Cell duration;
  std::optional<Dimensions> grid, block, parent_block;
  Cell registers, static_shared, dynamic_shared;
  Cell size, throughput, from_memory, to_memory;
  Cell device, context, stream;
  Cell from_device, from_context, to_device, to_context;
  Cell grid_id, parent_grid_id;
  Cell system, unified_memory, address;
  Cell instant_event, instant_metric;
  std::string name;
  Cell correlation;
  GpuOpId op;
};

inline constexpr size_t kInstantWidth = 40;

class TimelineRows {
 public:
  // Which of the optional columns some row needs.
  struct Contents {
    bool work_or_calls = false;
    bool copies = false;
    bool peers = false;
    bool child_kernels = false;
    bool readings = false;
    bool unified_memory = false;
    bool instant_events = false;
    bool instant_metrics = false;
    bool instant_rates = false;
  };

  TimelineRows(const View& view, const Measurements& measurements);

  const Contents& contents() const { return contents_; }
  size_t size() const { return entries_.size(); }
  // In order of time, which counts from the first row.
  TimelineRow operator[](size_t index) const;

 private:
  // In nvprof's order for rows that start together.
  enum class Kind : uint8_t {
    kCopy,
    kSet,
    kKernel,
    kDriverCall,
    kRuntimeCall,
    kMark,
    kRangeStart,
    kRangeEnd,
    kEvent,
    kInstant
  };
  struct Entry {
    Nanos time;
    Kind kind;
    uint32_t row;
    auto operator<=>(const Entry&) const = default;
  };

  void list_ops();
  void list_calls_and_markers();
  void list_events();
  void list_instants();
  void describe(GpuOpId op, TimelineRow& row) const;
  void describe_kernel(GpuOpId op, TimelineRow& row) const;
  void describe_copy(GpuOpId op, TimelineRow& row) const;
  void describe(ApiCallId call, TimelineRow& row) const;
  void describe(DeviceEventId event, TimelineRow& row) const;
  void describe(const InstantValue& instant, TimelineRow& row) const;
  std::string marker_name(Kind kind, RangeId range) const;
  std::string kernel_name(GpuOpId op) const;
  SourceId source_of(GpuOpId op) const;

  const View& view_;
  const Trace& trace_;
  const std::vector<InstantValue>& instants_;
  Contents contents_;
  std::vector<Entry> entries_;
  std::vector<GpuOpId> kernel_of_call_;
  std::map<std::pair<SourceId, int64_t>, Dimensions> parent_blocks_;             // By grid.
  std::map<std::pair<SourceId, Nanos>, std::array<uint32_t, 2>> peer_contexts_;  // By start.
  std::set<std::pair<SourceId, Nanos>> ends_without_domain_;
};

}  // namespace kernlane::nvprof
