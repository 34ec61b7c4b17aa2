#include "base/parallel.h"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <system_error>
#include <thread>
#include <vector>

namespace kernlane {
namespace {

// Past this, the ordered stage is the limit and more threads only cost memory.
constexpr size_t kMostDefaultThreads = 16;

std::atomic<size_t> chosen_thread_count{0};

size_t usable_cores() {
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) == 0)
    return static_cast<size_t>(CPU_COUNT(&cores));
  return std::max(1U, std::thread::hardware_concurrency());
}

// Runs `work` on this thread and on enough others for `items` pieces of work.
void run_on_threads(size_t items, const std::function<void()>& work) {
  std::vector<std::jthread> others;
  for (size_t running = 1; running < std::min(items, thread_count()); ++running) {
    try {
      others.emplace_back(work);
    } catch (const std::system_error&) {
      break;  // Login nodes limit threads. Those already running do the work.
    }
  }
  work();
}

// Whichever thread finds the next item ready consumes it, so no thread waits for its turn.
class Pipeline {
 public:
  Pipeline(size_t count, const PipelineFetch* fetch, const PipelineStage& produce,
           const PipelineStage& consume)
      : count_(count),
        fetch_(fetch),
        produce_(produce),
        consume_(consume),
        slots_(pipeline_slots()) {}

  void run() {
    run_on_threads(count_, [this] { work(); });
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  void work() {
    std::unique_lock lock(mutex_);
    while (!failure_ && consumed_ < count_) {
      if (!consuming_ && slots_[consumed_ % slots_.size()].ready) {
        consume_next(lock);
      } else if (!fetching_ && started_ < count_ && started_ < consumed_ + slots_.size()) {
        produce_next(lock);
      } else {
        progress_.wait(lock);
      }
    }
  }

  struct Slot {
    bool ready = false;
    std::exception_ptr failure;
  };

  std::exception_ptr run_unlocked(const PipelineStage& stage, size_t item,
                                  std::unique_lock<std::mutex>& lock) {
    std::exception_ptr failure;
    lock.unlock();
    try {
      stage(item, item % slots_.size());
    } catch (...) {
      failure = std::current_exception();
    }
    lock.lock();
    return failure;
  }

  std::exception_ptr fetch(size_t item, std::unique_lock<std::mutex>& lock) {
    bool exists = true;
    fetching_ = true;
    const std::exception_ptr failure =
        run_unlocked([&](size_t /*item*/, size_t slot) { exists = (*fetch_)(slot); }, item, lock);
    fetching_ = false;
    if (!exists || failure) count_ = failure ? item + 1 : item;
    progress_.notify_all();
    return failure;
  }

  void produce_next(std::unique_lock<std::mutex>& lock) {
    const size_t item = started_++;
    Slot& slot = slots_[item % slots_.size()];
    slot.failure = fetch_ != nullptr ? fetch(item, lock) : nullptr;
    if (item == count_) return;
    if (!slot.failure) slot.failure = run_unlocked(produce_, item, lock);
    slot.ready = true;
  }

  void consume_next(std::unique_lock<std::mutex>& lock) {
    Slot& slot = slots_[consumed_ % slots_.size()];
    consuming_ = true;
    failure_ = slot.failure ? slot.failure : run_unlocked(consume_, consumed_, lock);
    consuming_ = false;
    slot.ready = false;
    ++consumed_;
    progress_.notify_all();
  }

  size_t count_;
  const PipelineFetch* fetch_;
  const PipelineStage& produce_;
  const PipelineStage& consume_;
  std::mutex mutex_;
  std::condition_variable progress_;
  std::vector<Slot> slots_;
  size_t started_ = 0;
  size_t consumed_ = 0;
  bool fetching_ = false;
  bool consuming_ = false;
  std::exception_ptr failure_;
};

}  // namespace

size_t thread_count() {
  static const size_t by_default = std::min(usable_cores(), kMostDefaultThreads);
  const size_t chosen = chosen_thread_count;
  return chosen != 0 ? chosen : by_default;
}

void set_thread_count(size_t count) { chosen_thread_count = count; }

void parallel_for(size_t count, const std::function<void(size_t)>& task) {
  std::atomic<size_t> next{0};
  std::mutex mutex;
  std::exception_ptr failure;
  run_on_threads(count, [&] {
    for (size_t index = next++; index < count; index = next++) {
      try {
        task(index);
      } catch (...) {
        const std::scoped_lock lock(mutex);
        if (!failure) failure = std::current_exception();
        next = count;
      }
    }
  });
  if (failure) std::rethrow_exception(failure);
}

size_t pipeline_slots() { return thread_count() + 2; }

void ordered_pipeline(size_t count, const PipelineStage& produce, const PipelineStage& consume) {
  Pipeline(count, nullptr, produce, consume).run();
}

void ordered_pipeline(const PipelineFetch& fetch, const PipelineStage& produce,
                      const PipelineStage& consume) {
  Pipeline(SIZE_MAX, &fetch, produce, consume).run();
}

}  // namespace kernlane
