#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/diff/measures.h"

namespace kernlane {

enum class Verdict : uint8_t { kSame, kNoise, kUnjudged, kSlower, kFaster, kNew, kGone };

struct ComparedRow {
  SubjectKind kind;
  std::string name;
  Change time;
  double calls_before = 0;
  double calls_after = 0;
  Verdict verdict = Verdict::kSame;

  // Of the time before. None if that is 0.
  std::optional<double> percent(double nanos) const {
    return time.before > 0 ? std::optional(100 * nanos / time.before) : std::nullopt;
  }
};

// A run whose steps were found to hold a multiple of the work of the first run's.
struct Rescaling {
  std::string label;
  double factor;
};

struct Comparison {
  std::vector<RunMeasures> before;
  std::vector<RunMeasures> after;
  bool is_per_step = false;
  NoiseSource noise = NoiseSource::kNone;
  std::vector<Rescaling> rescalings;
  // The totals of the kinds that only one side's format recorded.
  std::vector<std::string_view> uncompared;
  // The first is the headline: the step's time, or that of what the filters chose.
  std::vector<ComparedRow> totals;
  std::vector<ComparedRow> rows;
};

// Each side has at least one run. Throws UsageError if the filters leave nothing on either.
Comparison compare(std::vector<RunMeasures> before, std::vector<RunMeasures> after,
                   const Filter& filter);

// Null if it was not compared.
const ComparedRow* find_total(const Comparison& comparison, std::string_view name);

// The total of a step and its gap, if that counts beside the headline.
const ComparedRow* find_gated_cycle(const Comparison& comparison);

// The total that rose by more than `limit_percent` and, if noise can be judged, by more than that.
const ComparedRow* find_breach(const Comparison& comparison, double limit_percent);

}  // namespace kernlane
