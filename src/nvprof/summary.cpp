#include <fmt/core.h>

#include "model/nesting.h"
#include "nvprof/reports.h"
#include "nvprof/totals.h"

namespace kernlane::nvprof {
namespace {

Section gpu_section(const View& view, std::optional<DeviceId> only) {
  Section section(Section::kGpu, "No kernels were profiled.");
  const GpuOps& ops = view.trace.gpu_ops;
  for (const GpuOpId op : ops.ids()) {
    if (view.shows(op) && (!only || ops.device[op] == *only)) section.add(view, op);
  }
  return section;
}

Section api_section(const View& view) {
  Section section(Section::kApi, "No API activities were profiled.");
  for (const ApiCallId call : view.trace.api_calls.ids()) {
    if (view.shows(call)) section.add(view, call);
  }
  return section;
}

// Each event counts for its time less that of the events directly inside it.
Section openacc_section(const View& view, std::string_view if_empty) {
  const Nesting nesting(view.trace, RangeKind::kOpenAcc);
  Section section("OpenACC (excl)", if_empty);
  for (const RangeId event : nesting.order()) {
    if (view.shows(event))
      section.add(view, view.trace.ranges.name[event], nesting.self_time(event));
  }
  return section;
}

Section openmp_section(const View& view) {
  const Ranges& ranges = view.trace.ranges;
  Section section("OpenMP (incl)");
  for (const RangeId range : ranges.ids()) {
    if (ranges.kind[range] == RangeKind::kOpenMp && view.shows(range))
      section.add(view, ranges.name[range], ranges.end[range] - ranges.start[range]);
  }
  return section;
}

void print_summary(const View& view, Page& page) {
  const Flags& flags = view.flags;

  std::vector<Section> sections;
  if (flags.summarises_gpu()) sections.push_back(gpu_section(view, std::nullopt));
  if (flags.summarises_api()) sections.push_back(api_section(view));
  if (flags.summarises_all() || flags.openacc_summary) {
    sections.push_back(
        openacc_section(view, flags.openacc_summary ? "No OpenACC activities were profiled." : ""));
  }
  if (flags.summarises_all()) sections.push_back(openmp_section(view));
  print_sections(sections, page);
  print_ranges(view, page);
  if (flags.summarises_gpu()) {
    print_unified_memory(view, std::nullopt, page);
    print_system(view, std::nullopt, page);
  }
}

void print_summary_per_gpu(const View& view, Page& page) {
  // nvprof repeats these under every GPU.
  const Section openacc = openacc_section(view, "");
  const Section openmp = openmp_section(view);
  for (const DeviceId device : view.devices()) {
    page.line();
    page.banner(fmt::format("Device \"{}\"", view.device_name(device)));
    print_sections(std::vector{gpu_section(view, device), openacc, openmp}, page);
    print_unified_memory(view, device, page);
    print_system(view, device, page);
  }
}

}  // namespace

void print_summaries(const View& view, Page& page) {
  if (view.flags.summary_per_gpu) print_summary_per_gpu(view, page);
  if (!view.flags.summary_per_gpu || view.flags.summary || view.flags.asks_for_part())
    print_summary(view, page);
}

}  // namespace kernlane::nvprof
