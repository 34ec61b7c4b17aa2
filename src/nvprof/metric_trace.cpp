// The GPU trace of a run that collected metrics or events and nothing else.

#include <algorithm>

#include "nvprof/gauge_cells.h"
#include "nvprof/reports.h"

namespace kernlane::nvprof {
namespace {

void append_place(const View& view, const MeasuredLaunch& launch, Page::Cells& cells) {
  cells.push_back(text_cell(view.device_name(launch.device)));
  if (!launch.op.valid()) return cells.resize(cells.size() + 2);
  const Streams& streams = view.trace.streams;
  const StreamId stream = view.trace.gpu_ops.stream[launch.op];
  cells.push_back(text_cell(view.context_name(streams.process[stream], streams.context[stream])));
  cells.push_back(text_cell(view.stream_name(stream)));
}

}  // namespace

void print_metric_trace(const View& view, const Measurements& measurements, Page& page) {
  std::vector<const MeasuredLaunch*> launches;
  for (const MeasuredLaunch& launch : measurements.launches()) launches.push_back(&launch);
  if (launches.empty()) return page.line(kNothingMeasured);
  std::ranges::stable_sort(launches, {}, [&](const MeasuredLaunch* launch) {
    return launch->op.valid() ? view.trace.gpu_ops.start[launch->op] : kLatest;
  });

  const bool csv = page.style().csv;
  const GaugeColumns gauges(measurements, page.style());
  std::vector<Heading> headings = place_headings(view);
  headings.push_back({"Kernel", kCutNameWidth});
  if (csv) headings.push_back({"Correlation_ID"});
  headings.insert(headings.end(), gauges.headings().begin(), gauges.headings().end());
  page.use_column_units();
  page.table(headings, launches.size(), [&](size_t row, Page::Cells& cells) {
    const MeasuredLaunch& launch = *launches[row];
    append_place(view, launch, cells);
    cells.push_back(text_cell(launch.op.valid()
                                  ? std::string(view.op_name(view.trace.gpu_ops.name[launch.op]))
                                  : view.symbol_name(launch.symbol)));
    if (csv) cells.push_back(count_cell(launch.correlation));
    gauges.append(&launch, cells);
  });
}

}  // namespace kernlane::nvprof
