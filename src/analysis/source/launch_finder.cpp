#include "analysis/source/launch_finder.h"

#include "base/demangle.h"

namespace kernlane {

LaunchFinder::LaunchFinder(const Scope& scope, const StringPool& names)
    : scope_(scope), names_(names), launches_(scope.trace) {}

std::optional<LaunchFinder::Found> LaunchFinder::find(const Launch& launch, StringId function) {
  return found_.get({launch.source.value, launch.correlation, launch.device, function.value},
                    [&] { return look_up(launch, function); });
}

std::string_view LaunchFinder::shown(StringId function) {
  if (scope_.question.mangled) return names_[function];
  const auto [entry, is_new] = shown_.try_emplace(function);
  if (is_new) entry->second = demangle(names_[function]);
  return entry->second;
}

void LaunchFinder::add_note(ResultTable& table) const {
  if (has_unfiltered_) {
    table.notes.emplace_back(
        "Some of these records name no launch, so they cover the whole run, whatever the window, "
        "range or stream.");
  }
}

std::optional<LaunchFinder::Found> LaunchFinder::look_up(const Launch& launch, StringId function) {
  const Trace& trace = scope_.trace;
  const GpuOpId op = launches_.kernel(launch.source, launch.correlation, names_[function]);
  if (op.valid()) {
    if (!scope_.gpu_ops().contains(op)) return std::nullopt;
    const DeviceId device = trace.gpu_ops.device[op];
    return Found{grouped(trace.devices.process[device], device),
                 trace.strings[scope_.shown_name(op)]};
  }

  const Filter& filter = scope_.question.filter;
  const Source& source = trace.sources[launch.source.value];
  const bool is_named = scope_.has_name(names_[function]) || scope_.has_name(shown(function));
  const bool is_on_device =
      filter.devices.empty() || std::ranges::count(filter.devices, launch.device) != 0;
  if (!scope_.has_process(source.process) || !is_named || !is_on_device) return std::nullopt;
  has_unfiltered_ = has_unfiltered_ || !filter.window.is_whole() || filter.range ||
                    !filter.streams.empty() || source.window.start != kEarliest;
  DeviceId device;
  for (const DeviceId known : trace.devices.ids()) {
    if (trace.devices.process[known] == source.process &&
        trace.devices.ordinal[known] == launch.device)
      device = known;
  }
  return Found{grouped(source.process, device), shown(function)};
}

Place LaunchFinder::grouped(ProcessId process, DeviceId device) const {
  const GroupBy& by = scope_.question.by;
  return {by.process || by.device ? process : ProcessId{}, {}, by.device ? device : DeviceId{}, {}};
}

}  // namespace kernlane
