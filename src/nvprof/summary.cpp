#include <fmt/core.h>

#include <algorithm>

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

std::vector<RangeId> ranges_of(const View& view, RangeKind kind) {
  std::vector<RangeId> found;
  for (const RangeId range : view.trace.ranges.ids()) {
    if (view.trace.ranges.kind[range] == kind && view.shows(range)) found.push_back(range);
  }
  return found;
}

// Each event counts for its time less that of the events directly inside it.
Section openacc_section(const View& view, std::string_view if_empty) {
  const Ranges& ranges = view.trace.ranges;
  std::vector<RangeId> events = ranges_of(view, RangeKind::kOpenAcc);
  std::ranges::stable_sort(events, {}, [&](RangeId range) {
    return std::tuple(ranges.thread[range], ranges.start[range], -ranges.end[range]);
  });
  std::vector<Nanos> own_times;
  std::vector<size_t> open;
  for (const RangeId event : events) {
    const auto encloses = [&](RangeId outer) {
      return ranges.thread[outer] == ranges.thread[event] && ranges.end[outer] >= ranges.end[event];
    };
    while (!open.empty() && !encloses(events[open.back()])) open.pop_back();
    const Nanos duration = ranges.end[event] - ranges.start[event];
    if (!open.empty()) own_times[open.back()] -= std::min(duration, own_times[open.back()]);
    open.push_back(own_times.size());
    own_times.push_back(duration);
  }
  Section section("OpenACC (excl)", if_empty);
  for (size_t index = 0; index < events.size(); ++index)
    section.add(view, ranges.name[events[index]], own_times[index]);
  return section;
}

Section openmp_section(const View& view) {
  const Ranges& ranges = view.trace.ranges;
  Section section("OpenMP (incl)");
  for (const RangeId range : ranges_of(view, RangeKind::kOpenMp))
    section.add(view, ranges.name[range], ranges.end[range] - ranges.start[range]);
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
