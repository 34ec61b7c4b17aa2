#include <fmt/core.h>

#include "base/units.h"
#include "render/svg/charts.h"
#include "render/svg/plot.h"

namespace kernlane {

void draw_histogram(Markup& out, const ResultTable& bins, bool is_logarithmic, double median) {
  const std::vector<KeyedRow> rows = keyed_rows(bins);
  const Scale time{rows.front().real("low_ns").value_or(0), rows.back().real("high_ns").value_or(0),
                   is_logarithmic};
  Scale calls;
  for (const KeyedRow& bin : rows) calls.high = std::max(calls.high, bin.real("calls").value_or(0));

  const Plot plot(out, 180);
  plot.frame("columns", "How many launches took how long", [&] {
    plot.y_axis(calls.ticks(Unit::kCount, 4), "Calls");
    const auto count = static_cast<double>(rows.size());
    for (double place = 0; const KeyedRow& bin : rows) {
      const double left = place++ / count;
      if (bin.whole("calls") == 0) continue;
      // One outlier among a million is what the user looks for.
      const double top = std::max(calls(bin.real("calls").value_or(0)), 0.02);
      plot.mark(fmt::format("{} from {} to {}", count_of(bin.whole("calls"), "call"),
                            bin.shown("low_ns"), bin.shown("high_ns")),
                timeline_place({bin.whole("start_ns"), bin.whole("end_ns")}, bin.text("record")),
                [&] {
                  plot.box({left, 0}, {left + (1 / count), 1}, "target");
                  plot.box({left + (0.05 / count), 0}, {left + (0.95 / count), top}, "compute");
                });
    }
    plot.x_axis(time.ticks(Unit::kNanos, 6),
                is_logarithmic ? "Duration (logarithmic)" : "Duration");
    const double middle = time(median);
    plot.line({middle, 0}, {middle, 1.03}, "guide");
    plot.label({middle, 1}, {0, -10}, middle > 0.7 ? "tick end" : "tick",
               "median " + format_duration(median, "µ"));
  });
}

}  // namespace kernlane
