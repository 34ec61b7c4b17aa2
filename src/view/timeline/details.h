#pragma once

#include <string>
#include <vector>

#include "view/timeline/index.h"

namespace kernlane::timeline {

// What the details panel says of one record.
struct Details {
  struct Property {
    std::string name;
    std::string value;
  };

  std::vector<Property> properties;
  std::vector<Property> arguments;  // The trace's own.
  std::vector<RecordRef> launch;    // One at most.
  std::vector<RecordRef> ranges;    // Those around it or its launch, the outermost first.
  std::vector<RecordRef> work;      // The first of what it launched.
};

// `full` is the same trace, loaded with all columns. The record must be in a lane.
Details describe(const Index& index, const Trace& full, RecordRef ref);

}  // namespace kernlane::timeline
