#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "analysis/scope.h"
#include "result/table.h"

namespace kernlane {

// The filters and groupings that mean something for a report, as bits.
enum Aspect : uint16_t {
  kOfTime = 1,  // --from, --to and --range
  kOfDevice = 2,
  kOfStream = 4,
  kOfProcess = 8,
  kOfName = 16,
  kOfThread = 32,
  kOfShape = 64,
  kOfInstance = 128,
  kOfInstruction = 256,
  kOfSourceText = 512,  // --source-dir
  kOfSteps = 1024,      // --step
};

inline constexpr unsigned kOfHost = kOfTime | kOfProcess | kOfName;
inline constexpr unsigned kOfGpu = kOfHost | kOfDevice | kOfStream;
inline constexpr unsigned kByGpu = kOfProcess | kOfDevice | kOfStream;
inline constexpr unsigned kByHost = kOfProcess | kOfThread;
inline constexpr unsigned kByDevice = kOfProcess | kOfDevice;

// Whether the clocks of a job's ranks are aligned on their collectives first.
enum class Clocks : uint8_t { kAsRecorded, kAligned };

struct Report {
  std::string_view name;
  std::string_view description;
  // The table may point into the scope and its trace.
  ResultTable (*make)(const Scope&);
  Needs needs;
  unsigned filters;
  unsigned groupings;
  Clocks clocks = Clocks::kAsRecorded;
};

// The families of reports, each listed beside its code.
std::vector<Report> timeline_reports();
std::vector<Report> metric_reports();
std::vector<Report> source_reports();
std::vector<Report> cause_reports();
std::vector<Report> rank_reports();

std::span<const Report> all_reports();
const Report* find_report(std::string_view name);

// An option that a report cannot honour is named and dropped, never ignored in silence.
using Unheeded = std::function<void(std::string_view option)>;
Question fit_question(Question question, const Report& report, const Unheeded& unheeded);

// The report's table, cut to --top.
ResultTable make_report(const Report& report, const Scope& scope);

ResultTable gpu_report(const Scope& scope);
ResultTable api_report(const Scope& scope);
ResultTable ranges_report(const Scope& scope);
// As the summary shows them: without what has a section of its own.
ResultTable ranges_digest(const Scope& scope);
ResultTable counter_values_digest(const Scope& scope);
ResultTable operators_report(const Scope& scope);
ResultTable python_report(const Scope& scope);
ResultTable os_runtime_report(const Scope& scope);
ResultTable projections_report(const Scope& scope);
ResultTable layers_report(const Scope& scope);
ResultTable inferences_report(const Scope& scope);
ResultTable network_report(const Scope& scope);
ResultTable counter_values_report(const Scope& scope);
ResultTable counter_samples_report(const Scope& scope);
ResultTable openacc_report(const Scope& scope);
ResultTable openmp_report(const Scope& scope);
ResultTable gpu_trace_report(const Scope& scope);
ResultTable api_trace_report(const Scope& scope);
ResultTable range_trace_report(const Scope& scope);
ResultTable transfers_report(const Scope& scope);
ResultTable launches_report(const Scope& scope);
ResultTable stacks_report(const Scope& scope);
ResultTable syncs_report(const Scope& scope);
ResultTable memory_report(const Scope& scope);
ResultTable allocations_report(const Scope& scope);
ResultTable unified_memory_report(const Scope& scope);
ResultTable devices_report(const Scope& scope);
ResultTable device_attributes_report(const Scope& scope);
ResultTable interconnects_report(const Scope& scope);
ResultTable environment_report(const Scope& scope);
ResultTable overhead_report(const Scope& scope);
ResultTable losses_report(const Scope& scope);

}  // namespace kernlane
