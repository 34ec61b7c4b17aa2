#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "analysis/scope.h"

namespace kernlane::causal {

// What each thread was doing between its calls, as far as its ranges tell.
class HostActivity {
 public:
  // A stretch in which one range was the innermost.
  struct Segment {
    TimeSpan time;
    RangeId range;
  };

  explicit HostActivity(const Scope& scope);

  // The ranges that fill most of the time or, if those inside it fill little, the one around it.
  // Empty if there is none.
  std::string_view name_of(ThreadId id, TimeSpan time) const;
  // The operators and layers that touch the time, in order. The first and last can reach past it.
  std::span<const Segment> computing(ThreadId thread, TimeSpan time) const;
  // The thread of the process that spent longest in operators and layers, if any did.
  ThreadId busiest_thread(ProcessId process) const { return busiest_[process.value]; }

 private:
  struct Thread {
    std::vector<RangeId> ranges;  // By start, each before those inside it.
    std::vector<Segment> innermost;
    std::vector<Segment> computing;
  };

  std::string_view plain_name(RangeId range) const;

  const Trace& trace_;
  std::vector<Thread> threads_;
  std::vector<ThreadId> busiest_;
};

}  // namespace kernlane::causal
