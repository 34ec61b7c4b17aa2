#pragma once

// nvprof's command line.

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "nvprof/numbers.h"

namespace kernlane::nvprof {

// Patterns for the parts of --kernels. An empty one matches all.
struct KernelPath {
  std::string context;
  std::string stream;
  std::string name;
  std::string invocation;
};

struct Flags {
  std::vector<std::string> command;
  std::string import_path;
  std::string export_pattern;
  std::string log_pattern = "%2";
  bool force = false;
  bool quiet = false;
  bool help = false;
  bool version = false;

  Style style;
  bool demangles = true;
  bool summary = false;
  bool summary_per_gpu = false;
  bool gpu_summary = false;
  bool api_summary = false;
  bool openacc_summary = false;
  bool gpu_trace = false;
  bool api_trace = false;
  bool dependency_analysis = false;
  std::vector<uint32_t> devices;  // Empty for all.
  std::optional<KernelPath> kernels;

  bool queries_metrics = false;
  bool queries_events = false;

  std::vector<std::string> metrics;
  std::vector<std::string> events;
  bool from_start = true;
  bool child_processes = false;
  bool runtime_calls = true;
  bool driver_calls = true;
  bool unified_memory = true;
  bool system = false;
  std::optional<uint32_t> timeout_seconds;

  bool measures() const { return !metrics.empty() || !events.empty(); }
  bool asks_for_trace() const { return gpu_trace || api_trace; }
  bool asks_for_part() const { return gpu_summary || api_summary || openacc_summary; }
  bool asks_for_summary() const { return summary || summary_per_gpu || asks_for_part(); }
  bool summarises_all() const { return summary || !asks_for_part(); }
  bool summarises_gpu() const { return summarises_all() || gpu_summary; }
  bool summarises_api() const { return summarises_all() || api_summary; }
};

// Takes the words after the command's name. Throws UsageError.
Flags parse_flags(std::span<const std::string> words);

std::string help_text();

}  // namespace kernlane::nvprof
