#include "cli/nvprof_log.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include "record/launcher/request.h"

namespace kernlane::cli {

bool names_process(const std::string& pattern) {
  return record::expand_output_name(pattern, 1) != record::expand_output_name(pattern, 2);
}

NvprofLog::NvprofLog(const nvprof::Flags& flags) : flags_(flags) {
  if (flags.log_pattern == "%2") {
    output_ = std::make_unique<StreamOutput>(STDERR_FILENO);
  } else if (flags.log_pattern == "%1") {
    stream_ = Descriptor(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
    output_ = std::make_unique<StreamOutput>(stream_.get());
  } else if (!names_process(flags.log_pattern)) {
    turn_to(0);
  }
}

void NvprofLog::turn_to(uint32_t pid) {
  if (is_stream()) return;
  const std::string path = record::expand_output_name(flags_.log_pattern, static_cast<int>(pid));
  if (path == path_) return;
  commit();
  path_ = path;
  output_ = std::make_unique<FileOutput>(path_, FileOutput::IfExists::kReplace);
}

void NvprofLog::print(std::optional<uint32_t> banner_pid, const Print& print) {
  if (flags_.quiet) return;
  nvprof::Page page(*output_, flags_.style, banner_pid);
  print(page);
  page.flush();
}

void NvprofLog::print_error(std::string_view text) {
  nvprof::Page page(*output_, {}, std::nullopt);
  page.banner(fmt::format("Error: {}", text));
  page.flush();
}

void NvprofLog::commit() {
  if (output_) output_->commit();
}

}  // namespace kernlane::cli
