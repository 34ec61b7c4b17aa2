#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/output.h"
#include "formats/reader.h"
#include "model/input_info.h"

namespace kernlane {

// The files and folders of one command line, read as one trace.
class Inputs {
 public:
  using Warn = std::function<void(const std::string&)>;

  Inputs(std::span<const std::string> paths, Warn warn);

  // A file that was named must be readable. In a folder, what is no trace is passed over, and a
  // trace that does not open is a warning and a loss.
  void read(RecordSink& sink);
  RecordSupply supply() {
    return [this](RecordSink& sink) { read(sink); };
  }

  // The files that the last read() used.
  const std::vector<InputInfo>& files() const { return files_; }
  // A file to write, which must not be one of those that were named or lie in a named folder.
  std::unique_ptr<Output> open_output(const std::string& path, bool replaces) const;

 private:
  bool contains(const std::string& path) const;

  struct Candidate {
    std::string path;
    std::unique_ptr<Reader> reader;
    std::string label;
  };
  struct Argument {
    std::string path;
    bool is_folder = false;
    std::vector<Candidate> candidates;
  };

  void label_namesakes();
  int64_t read_folder(Argument& folder, RecordSink& sink);
  void read_open_file(Candidate& file, RecordSink& sink);

  std::vector<Argument> arguments_;
  Warn warn_;
  size_t candidate_count_ = 0;
  bool has_read_ = false;
  std::vector<InputInfo> files_;
};

}  // namespace kernlane
