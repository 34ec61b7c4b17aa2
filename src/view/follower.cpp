#include "view/follower.h"

#include <algorithm>
#include <filesystem>
#include <thread>

#include "base/error.h"
#include "model/loss_kinds.h"

namespace kernlane::view {
namespace {

using namespace std::chrono_literals;

constexpr auto kShortestPause = 250ms;
constexpr auto kQuietTime = 10s;
// Following takes at most a quarter of the time, since the recorded program may share the cores.
constexpr int kPausesPerLoad = 3;

uintmax_t total_size(const Inputs& inputs) {
  uintmax_t total = 0;
  for (const Inputs::File& file : inputs.list_files()) {
    std::error_code error;
    const uintmax_t size = std::filesystem::file_size(file.path, error);
    if (!error) total += size;
  }
  return total;
}

}  // namespace

bool is_unfinished(const Session& session) {
  return std::ranges::count(session.files(), "klt", &InputInfo::format) != 0 &&
         std::ranges::count(session.trace().losses.all(), loss::kCutFile.name, &Loss::name) != 0;
}

void Follower::open(const std::function<void()>& on_open) {
  std::once_flag opened;
  Session::Setup setup = setup_;
  setup.on_rows = [&](size_t rows) {
    rows_read_ += rows;
    std::call_once(opened, on_open);
  };
  try {
    const Clock::time_point start = Clock::now();
    Inputs inputs(paths_, warn_);
    bytes_seen_ = total_size(inputs);
    publish(std::make_shared<Session>(std::move(inputs), std::move(setup)), start);
  } catch (...) {
    publish(nullptr, Clock::now());
    throw;
  }
  std::call_once(opened, on_open);
}

void Follower::follow() {
  std::string last_failure;
  while (is_unfinished(*latest())) {
    std::this_thread::sleep_for(
        std::max<Clock::duration>(kShortestPause, kPausesPerLoad * load_time_));
    try {
      const Clock::time_point start = Clock::now();
      Inputs inputs(paths_, [](const std::string& /*said_at_first*/) {});
      const uintmax_t size = total_size(inputs);
      if (std::exchange(bytes_seen_, size) == size) continue;
      ++setup_.generation;
      publish(std::make_shared<Session>(std::move(inputs), setup_), start);
    } catch (const Error& error) {
      if (std::exchange(last_failure, error.what()) != error.what())
        warn_("still showing what was read before: " + last_failure);
    }
  }
}

void Follower::publish(std::shared_ptr<const Session> session, Clock::time_point begun) {
  const std::scoped_lock lock(mutex_);
  // The old one is freed after the lock is let go.
  latest_.swap(session);
  has_published_ = true;
  published_at_ = Clock::now();
  load_time_ = published_at_ - begun;
  published_.notify_all();
}

std::shared_ptr<const Session> Follower::latest() const {
  const std::scoped_lock lock(mutex_);
  return latest_;
}

std::shared_ptr<const Session> Follower::await() const {
  std::unique_lock lock(mutex_);
  published_.wait(lock, [this] { return has_published_; });
  return latest_;
}

bool Follower::is_growing() const {
  const std::scoped_lock lock(mutex_);
  return latest_ && latest_->generation() > 1 && is_unfinished(*latest_) &&
         Clock::now() - published_at_ < kQuietTime + ((kPausesPerLoad + 1) * load_time_);
}

}  // namespace kernlane::view
