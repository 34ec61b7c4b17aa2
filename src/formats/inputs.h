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

// What came of reading one file by itself.
struct FileVerdict {
  enum class Kind : uint8_t { kRead, kNoTrace, kCompanion, kFailed };
  Kind kind = Kind::kRead;
  InputInfo file;
  std::vector<std::string> messages;  // Its warnings, or else why it was not read.
};

// The files and folders of one command line, read as one trace.
class Inputs {
 public:
  using Warn = std::function<void(const std::string&)>;
  struct File {
    std::string path;
    std::string label;  // Goes before the names of its sources.
  };

  Inputs(std::span<const std::string> paths, Warn warn);
  // One of list_files(), for another process to try.
  explicit Inputs(const File& file);

  // A file that was named must be readable. In a folder, what is no trace is passed over, and a
  // trace that does not open is a warning and a loss.
  void read(RecordSink& sink);
  RecordSupply supply() {
    return [this](RecordSink& sink) { read(sink); };
  }

  // In place of read(): try each file, here or elsewhere, then accept the verdicts on all. A trace
  // in a folder is then also left out, from later reads too, if damage shows while it is read.
  size_t file_count() const { return candidates_.size(); }
  std::vector<File> list_files() const;
  FileVerdict try_file(size_t index, const std::function<void(const RecordSupply&)>& use);
  // Warns and throws as read() does. Returns how many traces were left out.
  int64_t accept(std::span<const FileVerdict> verdicts);

  // The files that the last read() or accept() used.
  const std::vector<InputInfo>& files() const { return files_; }
  // A file to write, which must not be one of those that were named or lie in a named folder.
  std::unique_ptr<Output> open_output(const std::string& path, bool replaces) const;

 private:
  bool contains(const std::string& path) const;

  struct Candidate {
    std::string path;
    std::unique_ptr<Reader> reader;
    std::string label;
    std::string failure;  // Why accept() left it out.
  };
  struct Argument {
    std::string path;
    bool is_folder = false;
    size_t first = 0;  // Its candidates.
    size_t end = 0;
  };
  // Why files of a folder were not read.
  struct Refusals {
    std::vector<std::string> failures;
    std::vector<std::string> companions;

    void add(const FileVerdict& verdict);
  };

  void label_namesakes();
  int64_t read_folder(const Argument& folder, RecordSink& sink);
  int64_t settle_folder(const Argument& folder, bool has_traces, const Refusals& refusals) const;
  SourceId add_file(const FileVerdict& verdict);
  void send_file(Candidate& file, RecordSink& sink, SourceId first) const;

  std::vector<Candidate> candidates_;
  std::vector<Argument> arguments_;
  Warn warn_;
  bool has_read_ = false;
  std::vector<InputInfo> files_;
};

}  // namespace kernlane
