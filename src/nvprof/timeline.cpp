// The columns of the GPU and API traces.

#include <fmt/core.h>

#include <algorithm>

#include "nvprof/gauge_cells.h"
#include "nvprof/reports.h"
#include "nvprof/timeline_rows.h"

namespace kernlane::nvprof {
namespace {

using enum Measure;
using Row = TimelineRow;

class Layout {
 public:
  explicit Layout(bool csv) : csv_(csv) {}

  void add(const Heading& heading, std::function<Cell(Row&)> cell_of) {
    headings_.push_back(heading);
    cells_of_.push_back(std::move(cell_of));
  }
  void add(const Heading& heading, Cell Row::* member) {
    add(heading, [member](Row& row) { return std::move(row.*member); });
  }

  // One column in text, and three in CSV.
  void add(const Heading& heading, const std::array<std::string_view, 3>& csv_titles,
           std::optional<Dimensions> Row::* member) {
    if (!csv_) {
      return add(heading, [member](const Row& row) {
        const std::optional<Dimensions>& size = row.*member;
        return size ? bare_cell(fmt::format("({} {} {})", (*size)[0], (*size)[1], (*size)[2]))
                    : Cell{};
      });
    }
    for (size_t axis = 0; axis < csv_titles.size(); ++axis) {
      add({csv_titles[axis]}, [member, axis](const Row& row) {
        return row.*member ? count_cell((*(row.*member))[axis]) : Cell{};
      });
    }
  }

  // The columns of metrics and events come last.
  void print(const TimelineRows& rows, const Measurements& measurements, bool with_gauges,
             Page& page) {
    const GaugeColumns gauges(measurements, page.style());
    if (with_gauges) {
      std::ranges::copy(gauges.headings(), std::back_inserter(headings_));
      page.use_column_units();
    }
    page.table(headings_, rows.size(), [&](size_t index, Page::Cells& cells) {
      Row row = rows[index];
      for (const auto& cell_of : cells_of_) cells.push_back(cell_of(row));
      if (with_gauges) gauges.append(measurements.launch_of(row.op), cells);
    });
  }

 private:
  bool csv_;
  std::vector<Heading> headings_;
  std::vector<std::function<Cell(Row&)>> cells_of_;
};

void add_places(const View& view, Layout& layout) {
  const std::vector<Heading> headings = place_headings(view);
  layout.add(headings[0], &Row::device);
  layout.add(headings[1], &Row::context);
  layout.add(headings[2], &Row::stream);
}

void add_gpu_columns(const View& view, const TimelineRows::Contents& contents, Layout& layout) {
  const bool csv = view.flags.style.csv;
  layout.add({"Grid Size", 19}, {"Grid X", "Grid Y", "Grid Z"}, &Row::grid);
  layout.add({"Block Size", 14}, {"Block X", "Block Y", "Block Z"}, &Row::block);
  layout.add({csv ? "Registers Per Thread" : "Regs*", 8}, &Row::registers);
  layout.add({csv ? "Static SMem" : "SSMem*", 8, kSize}, &Row::static_shared);
  layout.add({csv ? "Dynamic SMem" : "DSMem*", 8, kSize}, &Row::dynamic_shared);
  if (contents.copies) {
    layout.add({"Size", 8, kSize}, &Row::size);
    layout.add({"Throughput", 10, kRate}, &Row::throughput);
    layout.add({"SrcMemType", 10}, &Row::from_memory);
    layout.add({"DstMemType", 10}, &Row::to_memory);
  }
  add_places(view, layout);
  if (contents.peers) {
    layout.add({"Src Dev", 15}, &Row::from_device);
    layout.add({"Src Ctx", 8}, &Row::from_context);
    layout.add({"Dst Dev", 15}, &Row::to_device);
    layout.add({"Dst Ctx", 8}, &Row::to_context);
  }
  if (contents.child_kernels) {
    layout.add({"ID", 10}, &Row::grid_id);
    layout.add({"Parent ID", 10}, &Row::parent_grid_id);
    layout.add({"Parent Block", 19}, {"Parent Block X", "Parent Block Y", "Parent Block Z"},
               &Row::parent_block);
  }
}

// Scripts find the table's end by these lines, so they are nvprof's to the letter.
void print_legend(bool has_copies, Page& page) {
  page.line();
  page.line(
      "Regs: Number of registers used per CUDA thread. This number includes registers used "
      "internally by the CUDA driver and/or tools and can be more than what the compiler shows.");
  page.line("SSMem: Static shared memory allocated per CUDA block.");
  page.line("DSMem: Dynamic shared memory allocated per CUDA block.");
  if (!has_copies) return;
  page.line("SrcMemType: The type of source memory accessed by memory operation/copy");
  page.line("DstMemType: The type of destination memory accessed by memory operation/copy");
}

}  // namespace

std::vector<Heading> place_headings(const View& view) {
  const Streams& streams = view.trace.streams;
  size_t context_width = 8;
  size_t stream_width = 8;
  for (const StreamId stream : streams.ids()) {
    context_width = std::max(
        context_width, view.context_name(streams.process[stream], streams.context[stream]).size());
    stream_width = std::max(stream_width, view.stream_name(stream).size());
  }
  return {{"Device", 15}, {"Context", context_width}, {"Stream", stream_width}};
}

void print_timeline(const View& view, const Measurements& measurements, Page& page) {
  const TimelineRows rows(view, measurements);
  if (rows.size() == 0) return page.line("No kernels were profiled.");
  const TimelineRows::Contents& contents = rows.contents();
  const bool csv = page.style().csv;
  const bool with_gpu = view.flags.gpu_trace;
  Layout layout(csv);
  layout.add({"Start", 8, kTime, contents.work_or_calls ? Scale::kBase : Scale::kGiga},
             [](const Row& row) { return measured_cell(kTime, row.start); });
  layout.add({"Duration", 8, kTime}, &Row::duration);
  if (with_gpu) add_gpu_columns(view, contents, layout);
  if (contents.readings) layout.add({"System", 20}, &Row::system);
  if (contents.unified_memory) layout.add({"Unified Memory", 20, kSize}, &Row::unified_memory);
  if (contents.unified_memory && with_gpu) layout.add({"Virtual Address", 15}, &Row::address);
  if (contents.instant_events)
    layout.add({"Instantaneous Event", kInstantWidth}, &Row::instant_event);
  if (contents.instant_metrics) {
    layout.add(
        {"Instantaneous Metric", kInstantWidth, csv && contents.instant_rates ? kRate : kNone},
        &Row::instant_metric);
  }
  const bool with_gauges = with_gpu && !measurements.columns().empty();
  layout.add({"Name", with_gauges ? kCutNameWidth : 4},
             [](const Row& row) { return text_cell(row.name); });
  if (csv) layout.add({"Correlation_ID"}, &Row::correlation);
  layout.print(rows, measurements, with_gauges, page);
  if (with_gpu && !csv) print_legend(contents.copies, page);
}

}  // namespace kernlane::nvprof
