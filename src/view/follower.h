#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "view/session.h"

namespace kernlane::view {

// Holds the latest snapshot of the traces, and takes a new one when a recording has grown.
class Follower {
 public:
  Follower(std::vector<std::string> paths, Session::Setup setup, Inputs::Warn warn)
      : paths_(std::move(paths)), setup_(std::move(setup)), warn_(std::move(warn)) {}

  // Takes the first snapshot, and calls `on_open` as soon as the files prove to be traces. Throws
  // Error.
  void open(const std::function<void()>& on_open);
  // Returns when every recording has its end mark.
  void follow();

  // Null until the first is taken.
  std::shared_ptr<const Session> latest() const;
  // Waits for the first. Null if that failed.
  std::shared_ptr<const Session> await() const;

  std::span<const std::string> paths() const { return paths_; }
  size_t rows_read() const { return rows_read_; }
  // Whether a recording grew in the last few seconds. One whose recorder was killed never ends.
  bool is_growing() const;

 private:
  using Clock = std::chrono::steady_clock;

  void publish(std::shared_ptr<const Session> session, Clock::time_point begun);

  std::vector<std::string> paths_;
  Session::Setup setup_;
  Inputs::Warn warn_;
  std::atomic<size_t> rows_read_{0};
  uintmax_t bytes_seen_ = 0;

  mutable std::mutex mutex_;
  mutable std::condition_variable published_;
  bool has_published_ = false;
  std::shared_ptr<const Session> latest_;
  Clock::time_point published_at_;
  Clock::duration load_time_{};
};

// Whether it is of a .klt that has no end mark yet.
bool is_unfinished(const Session& session);

}  // namespace kernlane::view
