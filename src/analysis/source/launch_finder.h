#pragma once

#include <map>
#include <optional>

#include "analysis/metrics/launch_index.h"
#include "analysis/tally.h"
#include "model/instructions.h"

namespace kernlane {

// Ties the records of instructions to the kernels that ran them, and applies the filters.
class LaunchFinder {
 public:
  LaunchFinder(const Scope& scope, const StringPool& names);

  struct Found {
    Place place;              // As far as the question groups by it.
    std::string_view kernel;  // As it is shown. The function, if the launch is not known.
  };
  // Nothing if the filters leave the record out. `function` may be none.
  std::optional<Found> find(const Launch& launch, StringId function);

  // A function's name as the user wants it. It lives as long as the finder.
  std::string_view shown(StringId function);
  // Says so if records of unknown launches passed a filter that cannot apply to them.
  void add_note(ResultTable& table) const;

 private:
  std::optional<Found> look_up(const Launch& launch, StringId function);
  Place grouped(ProcessId process, DeviceId device) const;

  const Scope& scope_;
  const StringPool& names_;
  LaunchIndex launches_;
  KeyMap<Key<4>, std::optional<Found>> found_;
  std::map<StringId, std::string> shown_;
  bool has_unfiltered_ = false;
};

inline auto order_of(const Scope& scope, const Place& place) {
  return std::pair(place.process,
                   place.device.valid() ? scope.trace.devices.ordinal[place.device] : kNoNumber);
}

}  // namespace kernlane
