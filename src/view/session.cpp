#include "view/session.h"

#include <algorithm>

#include "formats/row_counter.h"
#include "model/build_trace.h"
#include "model/ranks/alignment.h"
#include "view/needs.h"

namespace kernlane::view {
namespace {

// Beside the first. Each is a whole trace in memory.
constexpr size_t kMostLoadsKept = 2;

bool has_several_clocks(const Trace& trace) {
  return std::ranges::any_of(trace.sources, [&](const Source& source) {
    return clock_of(source) != clock_of(trace.sources.front());
  });
}

// A trace's first scope adds the demangled names to it. Later ones find them there, and so change
// nothing under another thread's eyes.
void add_shown_names(Trace& trace, bool mangled) { const Scope first(trace, {.mangled = mangled}); }

struct OwnedScope {
  OwnedScope(std::shared_ptr<Trace> loaded, const Question& question)
      : trace(std::move(loaded)), scope(*trace, question) {}

  std::shared_ptr<Trace> trace;
  Scope scope;
};

}  // namespace

Session::Session(Inputs inputs, Setup setup)
    : inputs_(std::move(inputs)), generation_(setup.generation) {
  const RecordSupply counted = [&](RecordSink& sink) {
    RowCounter counter(sink, setup.on_rows);
    inputs_.read(counter);
  };
  // Aligning clocks takes wide columns, which one file seldom needs.
  Needs& needs = first_.needs;
  needs = Scope::needs_of(setup.question, std::move(setup.needs));
  if (inputs_.file_count() > 1) needs = collective_needs(needs);
  first_.trace = std::make_shared<Trace>(build_trace(counted, needs));
  has_several_clocks_ = has_several_clocks(*first_.trace);
  if (has_several_clocks_ && !covers(needs, collective_needs(needs))) {
    needs = collective_needs(needs);
    first_.trace.reset();
    first_.trace = std::make_shared<Trace>(build_trace(counted, needs));
  }
  clock_notes_ = align_ranks(*first_.trace);
  scope_ = std::make_unique<Scope>(*first_.trace, std::move(setup.question));
  files_ = inputs_.files();
}

std::shared_ptr<const Scope> Session::load(const Needs& needs, const Question& asked) const {
  const Needs all = Scope::needs_of(asked, needs);
  const auto owned = std::make_shared<OwnedScope>(
      covers(first_.needs, all) ? first_.trace : find_or_read(all), asked);
  return {owned, &owned->scope};
}

std::shared_ptr<Trace> Session::find_or_read(const Needs& needs) const {
  const std::scoped_lock lock(reading_);
  const auto found =
      std::ranges::find_if(recent_, [&](const Load& load) { return covers(load.needs, needs); });
  if (found != recent_.end()) {
    std::rotate(recent_.begin(), found, std::next(found));
    return recent_.front().trace;
  }
  if (recent_.size() == kMostLoadsKept) recent_.pop_back();
  Load load{has_several_clocks_ ? collective_needs(needs) : needs, nullptr};
  load.trace = std::make_shared<Trace>(build_trace(inputs_.supply(), load.needs));
  align_ranks(*load.trace);
  add_shown_names(*load.trace, needs.mangled);
  return recent_.emplace_front(std::move(load)).trace;
}

Session::Slot& Session::slot_of(std::type_index type) const {
  const std::scoped_lock lock(slots_mutex_);
  return slots_[type];
}

}  // namespace kernlane::view
