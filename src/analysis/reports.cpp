#include "analysis/reports.h"

#include <algorithm>
#include <vector>

#include "model/event_tables.h"
#include "model/meta.h"

namespace kernlane {

std::span<const Report> all_reports() {
  using namespace activity;
  constexpr unsigned kOfHost = kOfTime | kOfProcess | kOfName;
  constexpr unsigned kOfGpu = kOfHost | kOfDevice | kOfStream;
  constexpr unsigned kByGpu = kOfProcess | kOfDevice | kOfStream;
  constexpr unsigned kByHost = kOfProcess | kOfThread;
  constexpr unsigned kByDevice = kOfProcess | kOfDevice;
  static const Needs hardware{.details = {&Device::schema, &event::Gpu::schema,
                                          &DeviceAttribute::schema, &NvLink::schema,
                                          &Pcie::schema}};
  static const std::vector<Report> reports = {
      {"gpu", "Kernels, copies, sets and graphs by name", gpu_report, {}, kOfGpu, kByGpu},
      {"api", "CUDA runtime and driver calls by name", api_report, {}, kOfGpu, kByHost},
      {"ranges",
       "Named ranges, and the GPU work launched inside them",
       ranges_report,
       {.links = true},
       kOfGpu,
       kByHost},
      {"ranges-on-gpu",
       "Ranges projected onto the GPU, from their first work to their last",
       projections_report,
       {.links = true},
       kOfGpu,
       kByHost},
      {"operators",
       "PyTorch's operators: host total and self time, and GPU time",
       operators_report,
       {.links = true},
       kOfGpu,
       kByHost | kOfShape},
      {"python",
       "Python's functions: host total and self time, and GPU time",
       python_report,
       {.links = true},
       kOfGpu,
       kByHost},
      {"os-runtime",
       "Calls of the operating system by name",
       os_runtime_report,
       {},
       kOfHost,
       kByHost},
      {"gpu-trace",
       "Everything that happened on the GPUs, in time order",
       gpu_trace_report,
       {.links = true, .streams = true, .shapes = true, .grids = true, .copies = true},
       kOfGpu,
       0},
      {"api-trace",
       "Every API call, in time order",
       api_trace_report,
       {.links = true, .statuses = true},
       kOfGpu,
       0},
      {"range-trace",
       "Every range and mark, in time order",
       range_trace_report,
       {.links = true, .arguments = true},
       kOfGpu,
       0},
      {"transfers",
       "Copies: bytes and bandwidth, pageable or pinned",
       transfers_report,
       {.copies = true},
       kOfGpu,
       kByGpu},
      {"launches",
       "Time in the launch call, in the queue and running",
       launches_report,
       {.links = true},
       kOfGpu,
       kByGpu},
      {"stacks",
       "Launches and synchronisations by the code that called them",
       stacks_report,
       {.links = true,
        .details = {&meta::CallStack::schema, &meta::StackFrame::schema, &meta::Symbol::schema}},
       kOfGpu,
       kByHost},
      {"syncs", "Synchronisations by kind", syncs_report, {}, kOfHost | kOfStream, kOfProcess},
      {"memory",
       "Allocations and peak use by kind of memory",
       memory_report,
       {},
       kOfHost | kOfDevice,
       kByDevice},
      {"allocations",
       "Every allocation, in time order",
       allocations_report,
       {},
       kOfHost | kOfDevice,
       0},
      {"unified-memory",
       "Migrations, page faults and thrashing",
       unified_memory_report,
       {},
       kOfHost | kOfDevice,
       kByDevice},
      {"openacc",
       "OpenACC events by source line",
       openacc_report,
       {.links = true},
       kOfGpu,
       kByHost},
      {"openmp", "OpenMP events by kind", openmp_report, {.links = true}, kOfGpu, kByHost},
      {"layers", "Arm NN's layers by the time that they took", layers_report, {}, kOfHost, kByHost},
      {"inferences",
       "Latency of each Arm NN network: median, p95 and p99",
       inferences_report,
       {},
       kOfTime | kOfProcess,
       kByHost},
      {"network",
       "Arm NN's layer graphs; --format dot draws them",
       network_report,
       {},
       kOfTime | kOfProcess,
       0},
      {"counter-values",
       "Each sampled counter: its total or its average",
       counter_values_report,
       {},
       kOfHost | kOfDevice,
       0},
      {"counter-samples",
       "Every counter sample, scaled, in time order",
       counter_samples_report,
       {},
       kOfHost | kOfDevice,
       0},
      {"devices", "The GPUs, with their attributes, NVLink and PCIe", devices_report, hardware,
       kByDevice | kOfName, kByDevice},
      {"device-attributes", "Every attribute of every GPU, a row each", device_attributes_report,
       hardware, kByDevice | kOfName, kByDevice},
      {"interconnects", "Every NVLink and PCIe link, a row each", interconnects_report, hardware,
       kByDevice, kOfProcess},
      {"environment",
       "Clocks, temperature, power and fans",
       environment_report,
       {},
       kOfHost | kOfDevice,
       kByDevice},
      {"overhead",
       "Time taken by the profiler and the driver's compiler",
       overhead_report,
       {},
       kOfHost,
       kOfProcess},
      {"losses",
       "What was dropped, untimed, repaired or unpaired",
       losses_report,
       {.links = true, .row_counts = true},
       0,
       0},
  };
  return reports;
}

const Report* find_report(std::string_view name) {
  const auto reports = all_reports();
  const auto found = std::ranges::find(reports, name, &Report::name);
  return found == reports.end() ? nullptr : &*found;
}

Question fit_question(Question question, const Report& report, const Unheeded& unheeded) {
  const auto drop = [&](auto& value, bool is_set, bool applies, std::string_view option) {
    if (!is_set || applies) return;
    unheeded(option);
    value = {};
  };
  const auto filters = [&](Aspect aspect) { return (report.filters & aspect) != 0; };
  const auto groups = [&](Aspect aspect) { return (report.groupings & aspect) != 0; };
  Filter& filter = question.filter;
  drop(filter.window, !filter.window.is_whole(), filters(kOfTime), "--from or --to");
  drop(filter.range, filter.range.has_value(), filters(kOfTime), "--range");
  drop(filter.devices, !filter.devices.empty(), filters(kOfDevice), "--device");
  drop(filter.streams, !filter.streams.empty(), filters(kOfStream), "--stream");
  drop(filter.processes, !filter.processes.empty(), filters(kOfProcess), "--process");
  drop(filter.name, filter.name.has_value(), filters(kOfName), "--name");
  GroupBy& by = question.by;
  drop(by.process, by.process, groups(kOfProcess), "--by process");
  drop(by.thread, by.thread, groups(kOfThread), "--by thread");
  drop(by.device, by.device, groups(kOfDevice), "--by device");
  drop(by.stream, by.stream, groups(kOfStream), "--by stream");
  drop(by.shape, by.shape, groups(kOfShape), "--by shape");
  return question;
}

const std::map<std::string, bool GroupBy::*>& grouping_keys() {
  static const std::map<std::string, bool GroupBy::*> keys = {{"process", &GroupBy::process},
                                                              {"thread", &GroupBy::thread},
                                                              {"device", &GroupBy::device},
                                                              {"stream", &GroupBy::stream},
                                                              {"shape", &GroupBy::shape}};
  return keys;
}

ResultTable make_report(const Report& report, const Scope& scope) {
  ResultTable table = report.make(scope);
  if (scope.question.top) table.limit_rows(*scope.question.top);
  if (scope.is_filtered() && report.filters != 0) {
    table.empty_reason = "No rows match the filters.";
  } else if (!scope.trace.losses.all().empty() && report.filters != 0) {
    table.empty_reason += " See its losses.";
  }
  return table;
}

}  // namespace kernlane
