#include "model/packed/open_ranges.h"

namespace kernlane {
namespace {

// For each thread, the last instant up to `time` that no range of this kind lies across.
Column<ThreadId, Nanos> find_last_gaps(const Trace& trace, RangeKind kind, Nanos time) {
  // Two passes do, unless ranges that overlap without nesting come in no order.
  constexpr int kMostPasses = 16;
  const Ranges& ranges = trace.ranges;
  Column<ThreadId, Nanos> gaps(trace.threads.size(), kLatest);
  bool has_moved = true;
  for (int pass = 0; has_moved; ++pass) {
    has_moved = false;
    for (size_t row = ranges.size(); row-- > 0;) {
      const RangeId range = RangeId::at(row);
      if (ranges.kind[range] != kind) continue;
      Nanos& gap = gaps[ranges.thread[range]];
      if (ranges.start[range] >= gap || ranges.end[range] <= std::min(gap, time)) continue;
      gap = pass < kMostPasses ? ranges.start[range] : kEarliest;
      has_moved = true;
    }
  }
  return gaps;
}

}  // namespace

std::vector<bool> find_open_ranges(const Trace& trace, Nanos time) {
  const Ranges& ranges = trace.ranges;
  std::vector<bool> is_open(ranges.size());
  if (time == kLatest) return is_open;
  const auto operator_gaps = find_last_gaps(trace, RangeKind::kOperator, time);
  const auto openacc_gaps = find_last_gaps(trace, RangeKind::kOpenAcc, time);
  for (const RangeId range : ranges.ids()) {
    const RangeKind kind = ranges.kind[range];
    const auto& gaps = kind == RangeKind::kOperator ? operator_gaps : openacc_gaps;
    const bool nests = kind == RangeKind::kOperator || kind == RangeKind::kOpenAcc;
    is_open[range.value] =
        nests ? ranges.start[range] >= gaps[ranges.thread[range]] : ranges.end[range] > time;
  }
  return is_open;
}

}  // namespace kernlane
