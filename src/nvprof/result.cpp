// Which tables make up "Profiling result", and in what order.

#include <algorithm>

#include "nvprof/reports.h"

namespace kernlane::nvprof {
namespace {

template <class Table>
bool shows_any(const View& view, const Table& table) {
  for (const auto row : table.ids()) {
    if (view.shows(row)) return true;
  }
  return false;
}

// More than the kernels, which a run that collects metrics always has.
bool has_traced_gpu(const View& view) {
  return std::ranges::any_of(view.trace.copies.op, [&](GpuOpId op) { return view.shows(op); }) ||
         shows_any(view, view.trace.device_events);
}

void print_times(const View& view, const Measurements& measurements, Page& page) {
  if (view.flags.asks_for_trace()) return print_timeline(view, measurements, page);
  print_summaries(view, page);
  print_instant_summary(view, measurements, page);
}

void print_measured(const View& view, const Measurements& measurements, Page& page) {
  const Flags& flags = view.flags;
  const bool has_calls = shows_any(view, view.trace.api_calls);
  const bool has_more = has_traced_gpu(view) || !measurements.instants().empty();
  if (!flags.gpu_trace) {
    print_metric_summary(view, measurements, page);
  } else if (has_more || (flags.api_trace && has_calls)) {
    print_timeline(view, measurements, page);
  } else {
    print_metric_trace(view, measurements, page);
  }
  if (measurements.has_values_without_kernel())
    page.warn("Some events/metrics can't be associated with any kernel.");
  if (!flags.gpu_trace && (has_calls || has_more)) {
    page.banner("Trace result:");
    print_times(view, measurements, page);
  }
}

}  // namespace

void print_result(const View& view, Page& page) {
  page.banner("Profiling result:");
  const Measurements measurements(view);
  if (measurements.is_of_kernels() || view.flags.measures()) {
    print_measured(view, measurements, page);
  } else {
    print_times(view, measurements, page);
  }
  print_pc_samples(view, page);
}

}  // namespace kernlane::nvprof
