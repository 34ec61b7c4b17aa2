#pragma once

// What the command line asked for, and the commands that answer it. Only arguments.cpp includes
// the parser's large header.

#include <optional>
#include <string>
#include <vector>

#include "analysis/filter.h"
#include "record/launcher/request.h"
#include "render/render.h"

namespace kernlane::cli {

struct Options {
  std::vector<std::string> traces;
  std::string report;
  Question question;
  std::optional<DirectoryPart> directory_part;
  std::optional<Format> format;
  std::optional<size_t> width;
  std::string output;
  bool force = false;
  std::optional<std::string> sql;
  std::optional<std::string> sql_file;
  bool lists_schema = false;
  std::vector<std::string> nvprof_words;  // That command parses them itself.
  record::Request recording;
  enum class Summary : uint8_t { kIfQuick, kAlways, kNever } summary = Summary::kIfQuick;
};

// Returns the exit status.
using Command = int (*)(const Options&);

int run_record(const Options& options);
int run_listen(const Options& options);
int run_doctor(const Options& options);
int run_summary(const Options& options);
int run_report(const Options& options);
int run_info(const Options& options);
int run_counters(const Options& options);
int run_query(const Options& options);
int run_convert(const Options& options);
int run_nvprof(const Options& options);

// Fills `options`, and returns the command, or null if it printed help. Throws UsageError.
Command parse_arguments(int argc, char** argv, Options& options);

}  // namespace kernlane::cli
