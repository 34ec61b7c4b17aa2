// The NVTX section: for each range, its time and the work launched inside it.

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "model/loss_kinds.h"
#include "nvprof/reports.h"
#include "nvprof/totals.h"

namespace kernlane::nvprof {
namespace {

// nvprof takes ranges for one if their domain and name agree this far.
constexpr size_t kComparedBytes = 253;

struct GroupKey {
  ProcessId process;
  int64_t tid;
  bool is_default_domain;
  std::string_view domain;
  std::string_view name;
  auto operator<=>(const GroupKey&) const = default;
};

using Groups = std::map<GroupKey, std::vector<RangeId>>;

Groups group_ranges(const View& view) {
  const Trace& trace = view.trace;
  const Ranges& ranges = trace.ranges;
  Groups groups;
  for (const RangeId range : ranges.ids()) {
    if (ranges.kind[range] != RangeKind::kRange || !view.shows(range)) continue;
    const ThreadId thread = ranges.thread[range];
    const std::string_view domain = view.or_unnamed(ranges.domain[range]);
    const std::string_view name = trace.strings[ranges.name[range]].substr(
        0, kComparedBytes - std::min(kComparedBytes, domain.size()));
    groups[{trace.threads.process[thread], trace.threads.tid[thread], !ranges.domain[range].valid(),
            domain, name}]
        .push_back(range);
  }
  for (auto& group : groups)
    std::ranges::stable_sort(group.second, {}, [&](RangeId range) { return ranges.start[range]; });
  return groups;
}

// The ranges are in order of start. Work inside several of them counts once.
void add_launches(const View& view, std::span<const RangeId> group, Section& gpu, Section& api) {
  const Trace& trace = view.trace;
  uint32_t position = 0;
  ApiCallId last_call;
  for (const RangeId range : group) {
    position = std::max(position, trace.ranges.first_launch[range]);
    for (; position < trace.ranges.end_launch[range]; ++position) {
      const GpuOpId op = trace.launch_order[position];
      if (!view.shows(op)) continue;
      gpu.add(view, op);
      const ApiCallId call = trace.gpu_ops.launch[op];
      if (std::exchange(last_call, call) != call) api.add(view, call);
    }
  }
}

void print_group(const View& view, std::span<const RangeId> group, Page& page) {
  const Ranges& ranges = view.trace.ranges;
  const StringId name = ranges.name[std::ranges::min(
      group, {}, [&](RangeId range) { return view.trace.strings[ranges.name[range]]; })];
  page.banner(fmt::format("      Range \"{}\"", view.trace.strings[name]));
  std::vector<Section> sections = {Section(Section::kRange)};
  for (const RangeId range : group)
    sections.front().add(view, name, ranges.end[range] - ranges.start[range]);
  Section gpu(Section::kGpu, "No kernels were profiled in this range.");
  Section api(Section::kApi, "No API activities were profiled in this range.");
  add_launches(view, group, gpu, api);
  if (view.flags.summarises_gpu()) sections.push_back(std::move(gpu));
  if (view.flags.summarises_api()) sections.push_back(std::move(api));
  if (view.flags.openacc_summary)
    sections.emplace_back("", "No OpenACC activities were profiled in this range.");
  print_sections(sections, page);
  page.line();
}

}  // namespace

void print_ranges(const View& view, Page& page) {
  const Trace& trace = view.trace;
  const Groups groups = group_ranges(view);
  const int64_t unpaired = saturating_add(count_loss(trace, loss::kUnpairedRangeStart),
                                          count_loss(trace, loss::kUnpairedRangeEnd));
  if (groups.empty() && unpaired == 0) return;
  page.line();
  page.banner("NVTX result:");
  if (unpaired != 0) page.warn(fmt::format("Found {} invalid range marker(s)", unpaired));
  ThreadId last_thread;
  std::string_view last_domain;
  for (const auto& [key, group] : groups) {
    const ThreadId thread = trace.ranges.thread[group.front()];
    const bool is_new_thread = std::exchange(last_thread, thread) != thread;
    if (is_new_thread) {
      page.banner(fmt::format("  Thread \"{}\" (id = {})",
                              view.or_unnamed(trace.threads.name[thread]), key.tid));
    }
    if (std::exchange(last_domain, key.domain) != key.domain || is_new_thread)
      page.banner(fmt::format("    Domain \"{}\"", key.domain));
    print_group(view, group, page);
  }
}

}  // namespace kernlane::nvprof
