#pragma once

#include <string>

#include "base/output.h"

namespace kernlane::record {

// A recording's file. It is written in place, so that it holds the run so far whatever happens.
// After a failed write the rest is discarded: the program must still run to its end.
class TraceFile final : public Output {
 public:
  // An empty path takes the first free kernlane-N.klt.
  TraceFile(std::string path, bool replace);

  TraceFile(const TraceFile&) = delete;
  TraceFile& operator=(const TraceFile&) = delete;
  // Removes the file unless keep() was called, so that a failed start leaves nothing behind.
  ~TraceFile() override;

  void write(std::string_view bytes) override;
  void keep() { is_kept_ = true; }

  const std::string& path() const { return path_; }
  // The errno of the write that failed, or 0.
  int failure() const { return failure_; }

 private:
  std::string path_;
  Descriptor descriptor_;
  int failure_ = 0;
  bool is_kept_ = false;
};

}  // namespace kernlane::record
