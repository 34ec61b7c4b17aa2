#pragma once

// What the metrics of one launch say, under nvprof's names or under today's.

#include <string_view>
#include <vector>

#include "analysis/metrics/peaks.h"

namespace kernlane {

// The metrics that were collected for a launch.
class LaunchMetrics {
 public:
  // The name must outlive this. Several values of one name give their mean.
  void add(std::string_view name, double value);
  Figure operator[](std::string_view name) const;

 private:
  struct Entry {
    std::string_view name;
    double sum;
    double count;
  };
  std::vector<Entry> entries_;
};

// How busy the busiest unit of one side of the GPU was.
struct Load {
  Figure percent;
  std::string_view unit;
  // Whether enough units were measured for a low figure to show that the side was not busy.
  bool is_whole = false;
};

struct LaunchFigures {
  Figure seconds;
  Figure dram_bytes;
  ByPrecision flops;
  Peaks peaks;
  Figure occupancy_percent;
  Load compute;
  Load memory;
};

// `seconds` and `described` serve where the metrics do not say.
LaunchFigures figures_of(const LaunchMetrics& metrics, Figure seconds, const Peaks& described);

// Whether figures_of() takes this metric as a mean over the SMs, if it is given for each.
bool is_mean_of_instances(std::string_view name);

// Each is none if a part is. The quotient is none also if the divisor is not positive.
inline Figure plus(Figure a, Figure b) { return a && b ? Figure(*a + *b) : std::nullopt; }
inline Figure times(Figure a, Figure b) { return a && b ? Figure(*a * *b) : std::nullopt; }
inline Figure over(Figure a, Figure b) { return a && b && *b > 0 ? Figure(*a / *b) : std::nullopt; }

}  // namespace kernlane
