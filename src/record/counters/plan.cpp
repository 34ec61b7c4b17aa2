#include "record/counters/plan.h"

#include <fmt/format.h>
#include <regex.h>

#include <algorithm>
#include <array>

#include "base/error.h"

namespace kernlane::record {
namespace {

using wire::Measure;

constexpr Nanos kUsualInterval = 100'000;

// The most telling first, since a chip takes only those that fit one pass.
constexpr std::array kUsualSampledMetrics = {
    "sm__cycles_active.avg.pct_of_peak_sustained_elapsed",
    "dram__read_throughput.avg.pct_of_peak_sustained_elapsed",
    "dram__write_throughput.avg.pct_of_peak_sustained_elapsed",
    "sm__inst_executed_realtime.avg.pct_of_peak_sustained_elapsed",
    "sm__pipe_tensor_cycles_active_realtime.avg.pct_of_peak_sustained_elapsed",
    "gpc__cycles_elapsed.avg.per_second",
    "pcie__read_bytes.sum.per_second",
    "pcie__write_bytes.sum.per_second",
};

// What `report source` shows.
constexpr std::array kSassMetrics = {
    "smsp__sass_inst_executed",
    "smsp__sass_thread_inst_executed",
    "smsp__sass_thread_inst_executed_pred_on",
    "smsp__sass_inst_executed_op_branch",
    "smsp__sass_branch_targets_threads_divergent",
    "smsp__sass_branch_targets_threads_uniform",
    "smsp__sass_inst_executed_op_global",
    "smsp__sass_sectors_mem_global",
    "smsp__sass_sectors_mem_global_ideal",
    "smsp__sass_inst_executed_op_shared",
    "smsp__sass_l1tex_pipe_lsu_wavefronts_mem_shared",
    "smsp__sass_l1tex_pipe_lsu_wavefronts_mem_shared_ideal",
};

void refuse_if(bool is_wrong, const char* message) {
  if (is_wrong) throw UsageError(message);
}

Measure choose_measure(const CounterRequest& request) {
  const bool has_names = !request.metrics.empty() || !request.events.empty();
  const std::array asked = {has_names || request.samples_counters, request.samples_pc,
                            request.counts_instructions};
  refuse_if(std::ranges::count(asked, true) > 1,
            "a GPU serves one of --metrics, --pc-sampling, --sass-metrics and --sample-counters at "
            "a time: record a run for each");
  if (request.samples_pc) return Measure::kPcSamples;
  if (request.counts_instructions) return Measure::kInstructions;
  if (request.samples_counters) return Measure::kCounterSamples;
  if (!has_names) return Measure::kNothing;
  return request.range.empty() ? Measure::kKernels : Measure::kRanges;
}

void check_flags(const CounterRequest& request, Measure measure) {
  const bool has_launches = measure != Measure::kNothing && measure != Measure::kCounterSamples;
  refuse_if(!request.range.empty() && measure != Measure::kRanges,
            "--per-range goes with --metrics or --events alone. --capture-range limits any "
            "recording to a range");
  refuse_if(!request.kernels.empty() && measure == Measure::kRanges,
            "--per-range measures all the kernels of a range, so it takes no --kernels");
  refuse_if(
      !has_launches &&
          (!request.kernels.empty() || request.launch_skip != 0 || request.launch_count),
      "--kernels, --launch-skip and --launch-count choose what --metrics, --events, --pc-sampling "
      "or --sass-metrics measures");
  refuse_if(request.pc_period_exponent && measure != Measure::kPcSamples,
            "--pc-period goes with --pc-sampling");
  refuse_if(request.sample_interval && measure != Measure::kCounterSamples,
            "--sample-interval goes with --sample-counters");
  const Nanos interval = request.sample_interval.value_or(kUsualInterval);
  refuse_if(interval < 10'000 || interval > 100'000'000, "--sample-interval takes 10us to 100ms");
}

// By the C library, which is all that the injected library has.
void check_kernel_pattern(const std::string& pattern) {
  regex_t compiled;
  const int error = regcomp(&compiled, pattern.c_str(), REG_EXTENDED | REG_NOSUB);
  if (error == 0) return regfree(&compiled);
  std::array<char, 200> reason{};
  regerror(error, &compiled, reason.data(), reason.size());
  throw UsageError(fmt::format("--kernels takes a pattern as `grep -E` does, not '{}': {}", pattern,
                               reason.data()));
}

counters::Selection select(const CounterRequest& request, const std::string& cupti) {
  if (cupti.empty()) {
    throw Error("--metrics", "no usable CUPTI was found to look the names up in",
                "Give --cupti the program's libcupti.so, or run `kernlane doctor`");
  }
  counters::SelectionRequest names{request.metrics, request.events};
  if (request.samples_counters) names.profiler = counters::Profiler::kPmSampling;
  if (names.metrics.empty() && names.events.empty())
    names.metrics.assign(kUsualSampledMetrics.begin(), kUsualSampledMetrics.end());
  return {counters::CuptiLibrary(cupti), names};
}

}  // namespace

CounterPlan::CounterPlan(const CounterRequest& request, const std::string& cupti)
    : request_(request), measure_(choose_measure(request)) {
  check_flags(request, measure_);
  check_kernel_pattern(request.kernels);
  if (measure_ == Measure::kInstructions) {
    raw_names_ = fmt::format("{}", fmt::join(kSassMetrics, ","));
  } else if (measure_ != Measure::kNothing && measure_ != Measure::kPcSamples) {
    selection_.emplace(select(request, cupti));
    raw_names_ = fmt::format("{}", fmt::join(selection_->raw_names(), ","));
  }
  // Linux limits a variable to 128 KiB.
  refuse_if(raw_names_.size() > 130'000, "that is too many metrics for one run: split the list");
}

void CounterPlan::fill(wire::Settings& settings, Program::Environment& variables) const {
  settings.measure = static_cast<int64_t>(measure_);
  settings.launch_skip = request_.launch_skip;
  if (request_.launch_count) settings.launch_count = *request_.launch_count;
  settings.sample_period = measure_ == Measure::kCounterSamples
                               ? request_.sample_interval.value_or(kUsualInterval)
                               : request_.pc_period_exponent.value_or(0);
  variables[wire::kMetricsVariable] = raw_names_;
  variables[wire::kKernelsVariable] = request_.kernels;
  variables[wire::kMeasuredRangeVariable] = request_.range;
}

std::string CounterPlan::explain_idleness() const {
  const std::string what =
      measure_ == Measure::kRanges
          ? fmt::format("no NVTX range named '{}' held a launch", request_.range)
      : request_.kernels.empty()
          ? "no kernel was launched"
          : fmt::format("no kernel that matches '{}' was launched", request_.kernels);
  return fmt::format("Nothing was measured: {}{}.", what,
                     request_.launch_skip != 0 ? " after those that were skipped" : "");
}

}  // namespace kernlane::record
