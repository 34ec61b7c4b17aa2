#include "record/launcher/trace_file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <cerrno>
#include <filesystem>

namespace kernlane::record {

TraceFile::TraceFile(std::string path, bool replace) : path_(std::move(path)) {
  // O_EXCL also keeps two ranks that chose one name from writing over each other.
  const auto create = [&](int flags) {
    descriptor_ = Descriptor(open(path_.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | flags, 0666));
  };
  if (!path_.empty()) {
    std::error_code missing;
    create(replace || std::filesystem::is_other(path_, missing) ? O_TRUNC : O_EXCL);
  } else {
    for (int number = 1; number == 1 || (!descriptor_.valid() && errno == EEXIST); ++number) {
      path_ = fmt::format("kernlane-{}.klt", number);
      create(O_EXCL);
    }
  }
  if (!descriptor_.valid()) fail_to_write(path_, errno);
}

void TraceFile::write(std::string_view bytes) {
  if (failure_ == 0) failure_ = write_fully(descriptor_.get(), bytes);
}

void TraceFile::remove() const {
  if (struct stat status{}; lstat(path_.c_str(), &status) == 0 && S_ISREG(status.st_mode))
    unlink(path_.c_str());
}

}  // namespace kernlane::record
