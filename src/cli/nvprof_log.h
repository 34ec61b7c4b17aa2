#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "base/descriptor.h"
#include "base/output.h"
#include "nvprof/flags.h"
#include "nvprof/page.h"

namespace kernlane::cli {

// Whether a file's name has %p in it. Throws UsageError if the pattern is wrong.
bool names_process(const std::string& pattern);

// Where `kernlane nvprof` prints: a standard stream, a file, or a file for each process.
class NvprofLog {
 public:
  using Print = std::function<void(nvprof::Page&)>;

  // Fails now, before any program runs, if a file whose name is known cannot be made.
  explicit NvprofLog(const nvprof::Flags& flags);

  bool is_stream() const { return flags_.log_pattern == "%1" || flags_.log_pattern == "%2"; }
  // The process that %p stands for from now on.
  void turn_to(uint32_t pid);
  // Prints nothing under --quiet.
  void print(std::optional<uint32_t> banner_pid, const Print& print);
  void print_error(std::string_view text);
  void commit();

 private:
  const nvprof::Flags& flags_;
  Descriptor stream_;  // A copy, since the launcher lets go of standard output.
  std::string path_;
  std::unique_ptr<Output> output_;
};

}  // namespace kernlane::cli
