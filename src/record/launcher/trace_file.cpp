#include "record/launcher/trace_file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <cerrno>
#include <csignal>
#include <filesystem>
#include <optional>

namespace kernlane::record {
namespace {

// The launcher has blocked its signals by now, and opening a named pipe waits for a reader.
class Interruptible {
 public:
  Interruptible() {
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, &previous_);
  }
  Interruptible(const Interruptible&) = delete;
  Interruptible& operator=(const Interruptible&) = delete;
  ~Interruptible() { sigprocmask(SIG_SETMASK, &previous_, nullptr); }

 private:
  sigset_t previous_{};
};

}  // namespace

TraceFile::TraceFile(std::string path, bool replace) : path_(std::move(path)) {
  // O_EXCL also keeps two ranks that chose one name from writing over each other.
  const auto create = [&](int flags) {
    const int opened = open(path_.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | flags, 0666);
    failure_ = opened < 0 ? errno : 0;
    descriptor_ = Descriptor(opened);
  };
  if (!path_.empty()) {
    std::error_code missing;
    std::optional<Interruptible> interruptible;
    if (std::filesystem::is_fifo(path_, missing)) interruptible.emplace();
    create(replace || std::filesystem::is_other(path_, missing) ? O_TRUNC : O_EXCL);
  } else {
    for (int number = 1; number == 1 || failure_ == EEXIST; ++number) {
      path_ = fmt::format("kernlane-{}.klt", number);
      create(O_EXCL);
    }
  }
  if (failure_ != 0) fail_to_write(path_, failure_);
}

void TraceFile::write(std::string_view bytes) {
  if (failure_ == 0) failure_ = write_fully(descriptor_.get(), bytes);
}

TraceFile::~TraceFile() {
  if (struct stat status{};
      !is_kept_ && lstat(path_.c_str(), &status) == 0 && S_ISREG(status.st_mode))
    unlink(path_.c_str());
}

}  // namespace kernlane::record
