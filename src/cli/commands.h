#pragma once

// What the command line asked for, and the commands that answer it. Only arguments.cpp includes
// the parser's large header.

#include <optional>
#include <string>
#include <vector>

#include "analysis/filter.h"
#include "render/render.h"

namespace kernlane::cli {

struct Options {
  std::vector<std::string> traces;
  std::string report;
  Question question;
  std::optional<Format> format;
  std::optional<size_t> width;
  std::string output;
  bool force = false;
};

using Command = void (*)(const Options&);

void run_summary(const Options& options);
void run_report(const Options& options);
void run_info(const Options& options);
void run_convert(const Options& options);

// Fills `options`, and returns the command, or null if it printed help. Throws UsageError.
Command parse_arguments(int argc, char** argv, Options& options);

}  // namespace kernlane::cli
