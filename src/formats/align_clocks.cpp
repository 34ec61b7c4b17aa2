#include "formats/align_clocks.h"

#include <algorithm>
#include <iterator>
#include <map>

#include "model/build_trace.h"
#include "model/meta.h"
#include "model/ranks/outline.h"

namespace kernlane {

RecordSupply align_clocks(Inputs& inputs, const Inputs::Warn& tell) {
  if (inputs.file_count() < 2) return inputs.supply();
  Trace whole;
  std::vector<Lane> lanes;
  std::vector<FileVerdict> verdicts;
  verdicts.reserve(inputs.file_count());
  for (size_t file = 0; file < inputs.file_count(); ++file) {
    verdicts.push_back(inputs.try_file(file, [&](const RecordSupply& supply) {
      const Trace trace = build_trace(supply, collective_needs());
      add_outline(whole, outline_of(trace));
      std::ranges::move(lanes_of(trace), std::back_inserter(lanes));
    }));
  }
  inputs.accept(verdicts);

  const ClockShifts lent = find_lent_base_times(whole);
  shift_sources(whole, lent);
  shift_lanes(lanes, lent);
  const std::vector<LaneClock> clocks = find_clocks(lanes);
  std::ranges::for_each(describe_clocks(lanes, clocks), tell);
  const ClockShifts alignment = shifts_for(lanes, clocks);
  shift_sources(whole, alignment);

  std::map<SourceId, Nanos> shifts;
  for (const SourceId id : IdRange<SourceId>(alignment.empty() ? 0 : whole.sources.size())) {
    const Source& source = whole.sources[id.value];
    if (alignment.contains(clock_of(source)) || lent.contains(clock_of(source)))
      shifts[id] = source.shift;
  }
  return [&inputs, shifts](RecordSink& sink) {
    inputs.read(sink);
    for (const auto& [source, shift] : shifts) send_row(sink, source, meta::ClockShift{shift});
  };
}

}  // namespace kernlane
