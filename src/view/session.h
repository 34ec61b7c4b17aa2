#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <typeindex>
#include <vector>

#include "analysis/scope.h"
#include "formats/inputs.h"

namespace kernlane::view {

// One snapshot of the traces, on one clock. It never changes, and any thread may use it.
class Session {
 public:
  struct Setup {
    Question question;  // Without filters: only --mangled, --step and --source-dir.
    Needs needs;        // Of scope().
    uint32_t generation = 1;
    // Told of each batch's rows during the first load.
    std::function<void(size_t rows)> on_rows;
  };

  // Reads the traces. Throws Error.
  Session(Inputs inputs, Setup setup);

  const Scope& scope() const { return *scope_; }
  const Trace& trace() const { return scope_->trace; }
  // What to start from when asking load() a narrower one.
  const Question& question() const { return scope_->question; }
  std::span<const InputInfo> files() const { return files_; }
  // What was done to put ranks on one clock.
  std::span<const std::string> clock_notes() const { return clock_notes_; }
  // Counts the snapshots of a file that is still being recorded.
  uint32_t generation() const { return generation_; }

  // For an analysis that needs other columns than scope() has, or filters. The files are read
  // again unless a recent load will do. The result keeps its trace alive.
  std::shared_ptr<const Scope> load(const Needs& needs, const Question& asked) const;
  std::shared_ptr<const Scope> load(const Needs& needs) const { return load(needs, question()); }

  // T(session), made on first use. Its constructor may ask for other types.
  template <class T>
  const T& lazy() const {
    Slot& slot = slot_of(typeid(T));
    const std::scoped_lock lock(slot.making);
    if (!slot.value) slot.value = std::make_shared<T>(*this);
    return *static_cast<const T*>(slot.value.get());
  }

 private:
  struct Load {
    Needs needs;
    std::shared_ptr<Trace> trace;
  };
  struct Slot {
    std::mutex making;
    std::shared_ptr<const void> value;
  };

  std::shared_ptr<Trace> find_or_read(const Needs& needs) const;
  Slot& slot_of(std::type_index type) const;

  mutable std::mutex reading_;  // Guards the next two.
  mutable Inputs inputs_;
  mutable std::deque<Load> recent_;  // The latest first.

  uint32_t generation_;
  bool has_several_clocks_ = false;
  Load first_;
  std::unique_ptr<const Scope> scope_;
  std::vector<InputInfo> files_;
  std::vector<std::string> clock_notes_;

  mutable std::mutex slots_mutex_;
  mutable std::map<std::type_index, Slot> slots_;
};

}  // namespace kernlane::view
