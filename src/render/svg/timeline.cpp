// A still picture of the timeline.

#include <fmt/core.h>

#include <map>

#include "base/units.h"
#include "render/shorten.h"
#include "render/svg/charts.h"
#include "render/svg/plot.h"

namespace kernlane {
namespace {

constexpr double kRow = 17;
constexpr double kHeading = 26;
constexpr double kTrackGap = 4;
constexpr double kMarks = 22;
constexpr int64_t kMostMarks = 9;
// Narrower slices have no name, and are strokes of one path.
constexpr double kNarrowestNamed = 0.025;
constexpr double kStrokeUnits = 4000;
constexpr size_t kSymbolWidth = 60;
constexpr uint32_t kHues = 6;

struct Row {
  std::span<const KeyedRow> slices;
  double top = 0;
  bool starts_group = false;
  bool starts_track = false;
};

std::vector<Row> stack_rows(std::span<const KeyedRow> slices) {
  std::vector<Row> rows;
  double top = kMarks;
  for (size_t first = 0, end = 0; first < slices.size(); first = end) {
    while (end < slices.size() && slices[end].cell("row") == slices[first].cell("row")) ++end;
    const auto changes = [&](std::string_view key) {
      return first == 0 || slices[first].cell(key) != slices[first - 1].cell(key);
    };
    Row row{slices.subspan(first, end - first), 0, changes("group")};
    row.starts_track = row.starts_group || changes("track");
    top += (row.starts_group ? kHeading : 0) + (row.starts_track ? kTrackGap : 0);
    row.top = top;
    top += kRow;
    rows.push_back(row);
  }
  return rows;
}

std::string style_of(const KeyedRow& slice) {
  uint32_t hash = 0;
  for (const char letter : slice.text("name"))
    hash = (hash * 31) + static_cast<unsigned char>(letter);
  return fmt::format("hue-{}", hash % kHues);
}

void draw_named(Markup& out, const KeyedRow& slice, double top, double left, double width) {
  const std::string name = slice.shown("name");
  const auto room = static_cast<size_t>(std::max(4.0, width * 150));
  const std::string label = slice.text("kind") == "kernel"
                                ? short_symbols({&name, 1}, std::max(room, kSymbolWidth)).front()
                                : name;
  const double duration = slice.real("end_ns").value_or(0) - slice.real("start_ns").value_or(0);
  // An inner picture cuts its text off at its edge.
  out.element(
      "svg",
      {{"x", in_percent(left)}, {"y", top}, {"width", in_percent(width)}, {"height", kRow - 1}},
      [&] {
        out.element("title", {},
                    fmt::format("{}: {}", abridged(name, 120), format_duration(duration, "µ")));
        out.element("rect", {{"class", style_of(slice)}, {"width", "100%"}, {"height", "100%"}});
        out.element("text", {{"class", "on-hue"}, {"x", 3}, {"y", 12}}, abridged(label, room));
      });
}

void draw_row(Markup& out, const Row& row, const Scale& time) {
  std::map<std::string, std::string> strokes;  // By style.
  for (const KeyedRow& slice : row.slices) {
    const double start = slice.real("start_ns").value_or(0);
    const double end = slice.real("end_ns").value_or(0);
    const double left = time(start);
    const double width = time(end) - left;
    if (width >= kNarrowestNamed && slice.whole("count") == 1) {
      draw_named(out, slice, row.top, left, width);
      continue;
    }
    const bool is_sparse = 2 * slice.real("busy_ns").value_or(0) < end - start;
    strokes[style_of(slice) + (is_sparse ? " sparse" : "")] +=
        fmt::format("M{:.0f} 1h{:.0f}", left * kStrokeUnits, std::max(4.0, width * kStrokeUnits));
  }
  out.element("svg",
              {{"class", "strokes"},
               {"y", row.top},
               {"height", kRow - 1},
               {"viewBox", fmt::format("0 0 {} 2", kStrokeUnits)},
               {"preserveAspectRatio", "none"}},
              [&] {
                for (const auto& [style, path] : strokes)
                  out.element("path", {{"class", style}, {"d", path}});
              });
}

void mark_findings(const Plot& plot, const ResultTable& diagnosis, const Scale& time,
                   double height) {
  std::vector<KeyedRow> findings = keyed_rows(diagnosis);
  std::erase_if(findings, [&](const KeyedRow& row) {
    return row.whole("rank") == 0 || row.whole("rank") > kMostMarks ||
           row.real("end_ns") < time.low || row.real("start_ns") > time.high;
  });
  std::ranges::stable_sort(findings, {}, [](const KeyedRow& row) { return row.whole("start_ns"); });
  for (double free = 0; const KeyedRow& finding : findings) {
    const double left = time(finding.real("start_ns").value_or(0));
    const double right = std::max(left + 0.002, time(finding.real("end_ns").value_or(0)));
    const Point badge{std::max(left, free), 1 - (8 / height)};
    free = badge.x + 0.018;
    plot.mark(finding.text("title"), "", [&] {
      plot.box({left, 0}, {right, 1 - (kMarks / height)}, "band");
      plot.box({left, 1 - (kMarks / height)}, {right, 1 - ((kMarks - 3) / height)}, "pin");
      plot.dot(badge, 8, "pin");
      plot.label(badge, {0, 4}, "middle on-pin", finding.text("rank"));
    });
  }
}

}  // namespace

void draw_timeline(Markup& out, const ResultTable& slices, TimeSpan shown,
                   const ResultTable& diagnosis) {
  const std::vector<KeyedRow> all = keyed_rows(slices);
  const std::vector<Row> rows = stack_rows(all);
  const Scale time{static_cast<double>(shown.start), static_cast<double>(shown.end)};
  const double height = rows.back().top + kRow + kTrackGap;
  const Plot plot(out, height);
  plot.frame("tracks", "The timeline", [&] {
    plot.x_axis(time.ticks(Unit::kNanos, 10));
    mark_findings(plot, diagnosis, time, height);
    for (const Row& row : rows) {
      const KeyedRow& first = row.slices.front();
      const Point at{0, 1 - (row.top / height)};
      if (row.starts_group)
        plot.label(at, {-170, -9}, "strong", abridged(first.text("title"), 120));
      if (row.starts_track)
        plot.label(at, {-162, 12}, "tick", elide(abridged(first.shown("label"), 200), 25, "…"));
      draw_row(out, row, time);
    }
  });
}

}  // namespace kernlane
