#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/time.h"

namespace kernlane::record {

// What the user asks of Arm NN's server.
struct ArmnnRequest {
  bool is_asked_for = false;          // Even of a program that does not link Arm NN.
  std::vector<std::string> counters;  // Names, categories, UIDs, "all" or "none".
  uint32_t period_micros = 50'000;
  bool starts_timeline = true;
};

// What the user asks of the GPU's hardware counters and samplers.
struct CounterRequest {
  std::vector<std::string> metrics;  // Today's names, nvprof's, or named sets.
  std::vector<std::string> events;   // nvprof's names.
  std::string range;                 // Measure each NVTX range of this name, not each kernel.
  bool samples_pc = false;
  std::optional<uint32_t> pc_period_exponent;  // A sample every 2^N cycles.
  bool counts_instructions = false;
  bool samples_counters = false;  // `metrics` over time, not for each kernel.
  std::optional<Nanos> sample_interval;

  std::string kernels;  // A POSIX extended pattern; empty for all.
  uint32_t launch_skip = 0;
  std::optional<uint32_t> launch_count;
};

// What the user asks of a recording.
struct Request {
  Request();

  std::vector<std::string> command;
  std::string output;  // A pattern; empty for the first free kernlane-N.klt.
  bool force = false;
  uint32_t features;  // wire::Feature bits.
  Nanos delay = 0;
  std::optional<Nanos> duration;
  std::optional<Nanos> time_limit;  // After it, the program is sent SIGTERM.
  std::string capture_range;
  std::string cupti;
  bool waits_for_children = true;
  std::string raw_output;
  ArmnnRequest armnn;
  CounterRequest counters;

  // For `listen` alone.
  bool admits_any_user = false;
  std::optional<size_t> client_limit;
};

// Applies one list of --trace to `features`. Plain names replace the set; +name and -name change
// it. Throws UsageError.
uint32_t change_features(uint32_t features, const std::vector<std::string>& names);
// For the help: the names that are on by default, or the others.
std::string feature_names(bool on_by_default);

// Expands %p, %h, %q{VAR} and %%. Throws UsageError.
std::string expand_output_name(const std::string& pattern, int pid);
std::string host_name();

}  // namespace kernlane::record
