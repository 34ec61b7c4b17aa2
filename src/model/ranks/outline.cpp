#include "model/ranks/outline.h"

#include <algorithm>

#include "model/clock_shift.h"

namespace kernlane {
namespace {

void add_new(std::vector<std::string>& known, const std::vector<std::string>& more) {
  for (const std::string& text : more) {
    if (std::ranges::find(known, text) == known.end()) known.push_back(text);
  }
}

}  // namespace

Outline outline_of(const Trace& trace) {
  Outline outline{.sources = trace.sources,
                  .losses = trace.losses.all(),
                  .is_partial = trace.losses.partial(),
                  .notes = trace.notes,
                  .doubts = trace.doubts};
  const Processes& processes = trace.processes;
  for (const ProcessId id : processes.ids()) {
    outline.processes.push_back({processes.source[id], processes.pid[id], processes.rank[id],
                                 std::string(trace.strings[processes.command[id]])});
  }
  const Devices& devices = trace.devices;
  for (const DeviceId id : devices.ids()) {
    outline.devices.push_back(
        {devices.process[id], devices.ordinal[id], std::string(trace.strings[devices.name[id]])});
  }
  return outline;
}

void add_outline(Trace& whole, const Outline& outline) {
  const size_t first_source = whole.sources.size();
  const size_t first_process = whole.processes.size();
  const auto name = [&](const std::string& text) {
    return text.empty() ? StringId{} : whole.strings.intern(text);
  };
  for (const Source& source : outline.sources) {
    whole.sources.emplace_back(source).process =
        ProcessId::at(first_process + source.process.value);
    whole.span.include(source.span);
  }
  for (const Outline::Process& process : outline.processes) {
    whole.processes.append({SourceId::at(first_source + process.source.value), process.pid,
                            name(process.command), process.rank});
  }
  for (const Outline::Device& device : outline.devices) {
    whole.devices.append(
        {ProcessId::at(first_process + device.process.value), device.ordinal, name(device.name)});
  }
  for (const Loss& loss : outline.losses)
    whole.losses.add({loss.name, loss.meaning, outline.is_partial}, loss.count);
  add_new(whole.notes, outline.notes);
  add_new(whole.doubts, outline.doubts);
}

ClockShifts find_lent_base_times(const Trace& whole) {
  std::vector<SourceClock> clocks;
  clocks.reserve(whole.sources.size());
  for (const Source& source : whole.sources)
    clocks.push_back({source.span.shifted(-std::max(source.shift, -kLatest)), source.shift});
  lend_base_times(clocks);
  ClockShifts shifts;
  for (size_t place = 0; const Source& source : whole.sources) {
    if (const Nanos shift = clocks[place++].shift; shift != source.shift)
      shifts[clock_of(source)] = saturating_add(shift, -source.shift);
  }
  return shifts;
}

}  // namespace kernlane
