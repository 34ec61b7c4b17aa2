#pragma once

// What the command line asked for, and the commands that answer it.

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "analysis/filter.h"
#include "record/launcher/request.h"
#include "render/render.h"

namespace kernlane::cli {

class Crew;

struct Options {
  Crew* crew = nullptr;  // Other processes to share files with.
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
  std::vector<std::string> nvprof_words;
  record::Request recording;
  enum class Summary : uint8_t { kIfQuick, kAlways, kNever } summary = Summary::kIfQuick;
};

class CommandFlags;

// Returns the exit status.
using Command = std::function<int()>;

// Each declares its flags, and returns what to run once they are parsed.
Command declare_record(CommandFlags& flags, Options& options);
Command declare_listen(CommandFlags& flags, Options& options);
Command declare_summary(CommandFlags& flags, Options& options);
Command declare_report(CommandFlags& flags, Options& options);
Command declare_info(CommandFlags& flags, Options& options);
Command declare_counters(CommandFlags& flags, Options& options);
Command declare_diff(CommandFlags& flags, Options& options);
Command declare_diagnose(CommandFlags& flags, Options& options);
Command declare_query(CommandFlags& flags, Options& options);
Command declare_view(CommandFlags& flags, Options& options);
Command declare_convert(CommandFlags& flags, Options& options);
Command declare_html(CommandFlags& flags, Options& options);
Command declare_doctor(CommandFlags& flags, Options& options);
// This one parses its words itself.
int run_nvprof(const Options& options);

// Fills `options`, and returns the command, or none if it printed help. Throws UsageError.
Command parse_arguments(int argc, char** argv, Options& options);

}  // namespace kernlane::cli
