#include "formats/inputs.h"

#include <algorithm>
#include <filesystem>
#include <map>

#include "base/text.h"
#include "formats/detect.h"
#include "formats/nsys/report.h"
#include "model/loss_kinds.h"
#include "model/meta.h"

namespace kernlane {
namespace {

namespace fs = std::filesystem;

// A few files stay open between passes, since a pipe cannot be opened twice. A thousand ranks
// would run out of descriptors.
constexpr size_t kMostKeptOpen = 8;

bool is_sidecar(std::string_view name) {
  return name.ends_with("-journal") || name.ends_with("-wal") || name.ends_with("-shm");
}

bool is_named_as_trace(std::string_view name) {
  return name.ends_with(".nvvp") || name.ends_with(".nvprof") || name.ends_with(".klt") ||
         name.find(".pt.trace.json") != std::string_view::npos;
}

std::vector<std::string> list_folder(const std::string& folder) {
  std::vector<std::string> paths;
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
    const std::string name = entry.path().filename();
    std::error_code dangling;
    if (entry.is_regular_file(dangling) && !name.starts_with('.') && !is_sidecar(name)) {
      paths.push_back(entry.path());
    }
  }
  if (error)
    throw Error(folder, "cannot list the folder: " + error.message(), "Check its permissions");
  nsys::drop_exported_reports(paths);
  std::ranges::sort(paths, natural_less);
  return paths;
}

// Puts a folder's name before the names of a file's sources.
class SourceLabeller final : public RecordSink {
 public:
  SourceLabeller(RecordSink& next, const std::string& label) : next_(next), label_(label) {}

  Wanted wanted(std::string_view table) const override { return next_.wanted(table); }
  bool wants_rows_within(SourceId source, std::string_view table, TimeSpan bounds) override {
    return next_.wants_rows_within(source, table, bounds);
  }
  void consume(const Batch& batch) override {
    if (label_.empty() || batch.schema != &meta::Source::schema) return next_.consume(batch);
    for (meta::Source row : Rows<meta::Source>(batch)) {
      const std::string name = label_ + std::string(row.name);
      row.name = name;
      send_row(next_, batch.source, row);
    }
  }

 private:
  RecordSink& next_;
  const std::string& label_;
};

}  // namespace

Inputs::Inputs(std::span<const std::string> paths, Warn warn) : warn_(std::move(warn)) {
  for (const std::string& path : paths) {
    std::error_code missing;
    Argument& argument =
        arguments_.emplace_back(Argument{path, fs::is_directory(path, missing), {}});
    for (std::string& file : argument.is_folder ? list_folder(path) : std::vector{path}) {
      argument.candidates.push_back({std::move(file), nullptr});
    }
    candidate_count_ += argument.candidates.size();
  }
  label_namesakes();
}

// With a folder for each rank, all files have one name. Their folders then tell them apart.
void Inputs::label_namesakes() {
  std::map<std::string, std::vector<Candidate*>> by_name;
  for (Argument& argument : arguments_) {
    for (Candidate& file : argument.candidates)
      by_name[fs::path(file.path).filename()].push_back(&file);
  }
  const auto folder_of = [](const Candidate* file) {
    return file->path.substr(0, file->path.rfind('/') + 1);
  };
  for (const auto& [name, files] : by_name) {
    std::string shared = folder_of(files.front());
    for (const Candidate* file : files) {
      while (!file->path.starts_with(shared))
        shared.resize(shared.size() < 2 ? 0 : shared.rfind('/', shared.size() - 2) + 1);
    }
    for (Candidate* file : files) file->label = folder_of(file).substr(shared.size());
  }
}

void Inputs::read(RecordSink& sink) {
  files_.clear();
  int64_t unreadable = 0;
  for (Argument& argument : arguments_) {
    if (argument.is_folder) {
      unreadable += read_folder(argument, sink);
    } else {
      Candidate& file = argument.candidates.front();
      if (!file.reader) file.reader = open_reader(file.path);
      read_open_file(file, sink);
    }
  }
  send_loss(sink, SourceId::at(0), loss::kUnreadableFile, unreadable);
  has_read_ = true;
}

int64_t Inputs::read_folder(Argument& folder, RecordSink& sink) {
  const size_t files_before = files_.size();
  std::vector<Error> failures;
  std::vector<Error> companions;
  for (Candidate& file : folder.candidates) {
    try {
      if (!file.reader) file.reader = open_reader(file.path);
    } catch (const NotATrace& error) {
      // A rank that died at once leaves an empty file where its trace should be.
      if (is_named_as_trace(file.path)) failures.push_back(error);
      continue;
    } catch (const CompanionFile& error) {
      companions.push_back(error);
      continue;
    } catch (const Error& error) {
      failures.push_back(error);
      continue;
    }
    read_open_file(file, sink);
  }
  if (files_.size() == files_before) {
    if (!failures.empty()) throw Error(failures.front());
    if (!companions.empty()) throw Error(companions.front());
    throw Error(folder.path, "the folder holds no traces",
                "Give a folder with traces directly in it");
  }
  if (!has_read_) {
    for (const Error& failure : failures) warn_(std::string("left out ") + failure.what());
  }
  return static_cast<int64_t>(failures.size());
}

void Inputs::read_open_file(Candidate& file, RecordSink& sink) {
  const Reader::Facts& facts = file.reader->facts();
  const SourceId first = SourceId::at(
      files_.empty() ? 0 : files_.back().first_source.value + files_.back().source_count);
  files_.push_back({file.path, facts.format, facts.version, first, facts.source_count});
  if (!has_read_) {
    for (const std::string& warning : facts.warnings) warn_(file.path + ": " + warning);
  }
  SourceLabeller labelled(sink, file.label);
  file.reader->read(labelled, first);
  if (candidate_count_ > kMostKeptOpen) file.reader.reset();
}

std::unique_ptr<Output> Inputs::open_output(const std::string& path, bool replaces) const {
  if (contains(path))
    throw Error(path, "the output is one of the inputs, which are never changed",
                "Write somewhere else");
  return std::make_unique<FileOutput>(
      path, replaces ? FileOutput::IfExists::kReplace : FileOutput::IfExists::kRefuse);
}

bool Inputs::contains(const std::string& path) const {
  return std::ranges::any_of(arguments_, [&](const Argument& argument) {
    return std::ranges::any_of(argument.candidates, [&](const Candidate& file) {
      std::error_code missing;
      return fs::equivalent(file.path, path, missing);
    });
  });
}

}  // namespace kernlane
