#pragma once

// Where a kernel's measured launches stand against the GPU's peaks, and what bounds them.

#include <map>

#include "analysis/metrics/launch_figures.h"

namespace kernlane {

// A side of the GPU that is this busy bounds the kernel. Nsight Compute draws its line there too.
inline constexpr double kBoundPercent = 60;

struct Assessment {
  Figure occupancy_percent;
  Figure dram_bytes;  // Of one launch, as are the flops.
  Figure bytes_per_second;
  Figure peak_bytes_per_second;
  ByPrecision flops;
  // The precision that would take longest at its peak. The next two are of it.
  std::string_view precision;
  Figure flops_per_second;
  Figure peak_flops_per_second;
  Figure intensity;       // Its flops for each byte of DRAM.
  Figure ridge;           // The intensity at which both peaks are reached together.
  std::string_view roof;  // "memory" or "compute": the lower of the two at this intensity.
  Figure roof_percent;
  Figure compute_percent;
  Figure memory_percent;
  std::string_view verdict;  // "memory", "compute", "latency", or empty if the metrics do not say.
  std::string_view busiest_unit;
};

// Sums up launches. Rates and percentages are weighted by time.
class Roofline {
 public:
  void add(const LaunchFigures& launch);
  int64_t launches() const { return launches_; }
  Assessment assess() const;

 private:
  // Of the launches that have the figure.
  class Mean {
   public:
    void add(Figure value, double weight = 1);
    Figure value() const { return over(sum_, weight_); }

   private:
    double sum_ = 0;
    double weight_ = 0;
  };

  struct Side {
    Mean percent;
    std::map<std::string_view, double> units;  // How long each was the busiest.
    bool is_whole = true;

    void add(const Load& load, double weight);
    std::string_view busiest_unit() const;
  };

  struct Work {
    Mean amount;
    Mean rate;
    Mean peak;

    void add(Figure done, Figure seconds, Figure most);
  };

  void place(Assessment& result) const;
  void judge(Assessment& result) const;

  int64_t launches_ = 0;
  Mean occupancy_;
  Work dram_;
  std::array<Work, kPrecisions.size()> arithmetic_;
  Side compute_;
  Side memory_;
};

}  // namespace kernlane
