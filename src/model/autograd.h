#pragma once

#include <vector>

#include "model/trace.h"

namespace kernlane {

// Whether an operator of this name is part of the backward pass.
bool is_backward(std::string_view name);

// PyTorch runs a GPU's backward pass on a thread of its own, while the thread that asked for it
// waits. For each such thread this gives the waiting one, and for any other thread none.
std::vector<ThreadId> find_autograd_callers(const Trace& trace);

// The same for a trace whose ranges are seen some at a time.
class AutogradThreads {
 public:
  void add(const Trace& trace);
  std::vector<ThreadId> find_callers(const Trace& trace) const;

 private:
  struct Operators {
    size_t count = 0;
    TimeSpan first;
    StringId first_name;
  };
  std::vector<Operators> by_thread_;
};

}  // namespace kernlane
