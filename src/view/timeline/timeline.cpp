#include "view/timeline/timeline.h"

#include "analysis/graph/graph.h"
#include "base/text.h"
#include "render/shorten.h"

namespace kernlane::timeline {
namespace {

// A narrow slice has room only for the start of a name, which should say something.
std::string_view without_preamble(std::string_view name) {
  for (const std::string_view opening : {"[CUDA ", "[Unified Memory "}) {
    if (name.starts_with(opening) && name.ends_with(']'))
      return name.substr(opening.size(), name.size() - opening.size() - 1);
  }
  constexpr std::string_view kVoid = "void ";
  return name.starts_with(kVoid) ? name.substr(kVoid.size()) : name;
}

struct SessionPath : CriticalPath {
  explicit SessionPath(const view::Session& session)
      : CriticalPath(session.lazy<Timeline>().index, *session.load(causal::Graph::needs())) {}
};

}  // namespace

Timeline::Timeline(const view::Session& session)
    : index(session.scope()),
      session_(session),
      origin_(session.trace().span.empty() ? 0 : session.trace().span.start) {}

Nanos Timeline::from_page(const view::Request& request, std::string_view parameter) const {
  // Room for a trace that counts from both a machine's start and 1970, and yet the difference of
  // two, rounded to whole buckets, cannot overflow.
  constexpr Nanos kLeast = -(Nanos{1} << 60);
  constexpr Nanos kMost = Nanos{1} << 62;
  return saturating_add(origin_, request.integer(parameter, kLeast, kMost));
}

TimeSpan Timeline::span_in(const view::Request& request) const {
  const TimeSpan span{from_page(request, "from"), from_page(request, "to")};
  if (span.empty()) view::bad_request("to must not be before from");
  return span;
}

std::string Timeline::label_of(RecordRef ref) const {
  constexpr size_t kWidth = 72;
  const StringId name = index.name_of(ref);
  const std::scoped_lock lock(labelling_);
  const bool is_symbol = ref.table == SliceTable::kGpuOps;
  std::string& label = labels_[(uint64_t{name.value} * 2) + (is_symbol ? 1 : 0)];
  if (label.empty()) {
    const std::array whole{printable(index.scope.trace.strings[name])};
    const NameKind kind = is_symbol ? NameKind::kSymbol : NameKind::kLabel;
    label = without_preamble(shorten_names(whole, kind, kWidth, "…").front());
    if (label.empty()) label = "(no name)";
  }
  return label;
}

std::shared_ptr<const Highlight> Timeline::matches(const std::string& text) const {
  const std::scoped_lock lock(searching_);
  if (!matches_ || sought_ != text) {
    matches_ = std::make_shared<Highlight>(search(index, text));
    sought_ = text;
  }
  return matches_;
}

const CriticalPath& Timeline::critical_path() const { return session_.lazy<SessionPath>(); }

std::string_view prefix_of(SliceTable table) {
  static constexpr std::array<std::string_view, kSliceTables> kPrefixes = {
      "range", "call", "op", "annotation", "sync", "event", "overhead"};
  return kPrefixes[static_cast<size_t>(table)];
}

}  // namespace kernlane::timeline
