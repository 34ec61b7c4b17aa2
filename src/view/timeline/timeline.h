#pragma once

#include <memory>
#include <mutex>

#include "view/routes.h"
#include "view/session.h"
#include "view/timeline/critical_path.h"

namespace kernlane::timeline {

// What the timeline's routes share for one session: `session.lazy<Timeline>()`.
class Timeline {
 public:
  explicit Timeline(const view::Session& session);

  const Index index;

  // The page counts time from the trace's start.
  Nanos to_page(Nanos time) const { return time - origin_; }
  Nanos from_page(const view::Request& request, std::string_view parameter) const;
  // The parameters `from` and `to`.
  TimeSpan span_in(const view::Request& request) const;

  // A name that is short enough for a slice.
  std::string label_of(RecordRef ref) const;
  // The latest search is kept, since each move of the view asks for it again.
  std::shared_ptr<const Highlight> matches(const std::string& text) const;
  const CriticalPath& critical_path() const;

 private:
  const view::Session& session_;
  Nanos origin_;

  mutable std::mutex labelling_;
  mutable tsl::robin_map<uint64_t, std::string> labels_;
  mutable std::mutex searching_;
  mutable std::string sought_;
  mutable std::shared_ptr<const Highlight> matches_;
};

// What the page calls a table. It refers to a record as "op:17".
std::string_view prefix_of(SliceTable table);

}  // namespace kernlane::timeline
