#include "analysis/diff/comparison.h"

#include <algorithm>

#include "analysis/diff/matching.h"
#include "base/error.h"

namespace kernlane {
namespace {

// The chances of a false alarm, which add up to 5%. The headline gets most, since it
// decides the gate. The other two are split evenly among their rows, however many those are.
constexpr double kHeadlineChance = 0.04;
constexpr double kTotalsChance = 0.002;
constexpr double kRowsChance = 0.008;

struct Run {
  const RunMeasures* measures;
  size_t steps = 1;  // The samples behind a subject that it lacks.
  double scale = 1;
};

// A pattern may be found at another level in another run: ten launches are ten steps, but one as a
// graph. Then every kernel's calls differ by one factor, and so does the number of steps.
double find_step_factor(std::span<const Match> matches, std::span<const Run> runs, size_t run) {
  const RunMeasures& first = *runs.front().measures;
  const RunMeasures& other = *runs[run].measures;
  if (first.origin == other.origin && first.source != StepSource::kLaunchPattern) return 1;
  if (first.steps * other.processes == other.steps * first.processes) return 1;
  std::vector<double> ratios;
  for (const Match& match : matches) {
    if (match.kind == SubjectKind::kKernel && match.in_run[0] != nullptr &&
        match.in_run[run] != nullptr)
      ratios.push_back(match.in_run[run]->calls / match.in_run[0]->calls);
  }
  if (ratios.empty()) return 1;
  std::ranges::sort(ratios);
  const double usual = ratios[ratios.size() / 2];
  const auto agreeing = std::ranges::count_if(
      ratios, [&](double ratio) { return std::abs(ratio - usual) <= 0.1 * usual; });
  const bool is_clear = 2 * static_cast<size_t>(agreeing) > ratios.size();
  return is_clear && std::max(usual, 1 / usual) > 1.75 ? usual : 1;
}

Verdict judge(const ComparedRow& row) {
  if (row.calls_before == 0) return Verdict::kNew;
  if (row.calls_after == 0) return Verdict::kGone;
  if (row.time.is_nil()) return Verdict::kSame;
  if (!row.time.margin) return Verdict::kUnjudged;
  if (!row.time.exceeds_noise()) return Verdict::kNoise;
  return row.time.difference() > 0 ? Verdict::kSlower : Verdict::kFaster;
}

class Sides {
 public:
  explicit Sides(const Comparison& comparison) : split_(comparison.before.size()) {
    std::vector<std::span<const Measure>> lists;
    for (const auto* side : {&comparison.before, &comparison.after}) {
      for (const RunMeasures& run : *side) {
        lists.emplace_back(comparison.is_per_step ? run.per_step : run.whole);
        runs_.push_back({&run});
        for (const Measure& measure : lists.back())
          runs_.back().steps = std::max(runs_.back().steps, measure.time.steps);
      }
    }
    matches = match_subjects(lists);
  }

  std::vector<Rescaling> rescale() {
    std::vector<Rescaling> rescalings;
    for (size_t run = 1; run < runs_.size(); ++run) {
      const double factor = find_step_factor(matches, runs_, run);
      runs_[run].scale = 1 / factor;
      if (factor != 1) rescalings.push_back({runs_[run].measures->label, factor});
    }
    return rescalings;
  }

  NoiseSource noise_of(const Match& match) const {
    const std::vector<Estimate> all = estimates_of(match);
    return noise_source(std::span(all).first(split_), std::span(all).subspan(split_));
  }

  ComparedRow compare(const Match& match, double chance) const {
    const std::vector<Estimate> all = estimates_of(match);
    ComparedRow row{
        match.kind, std::string(match.name),
        estimate_change(std::span(all).first(split_), std::span(all).subspan(split_), chance)};
    for (size_t run = 0; run < runs_.size(); ++run) {
      if (match.in_run[run] == nullptr) continue;
      (run < split_ ? row.calls_before : row.calls_after) +=
          match.in_run[run]->calls * runs_[run].scale;
    }
    row.calls_before /= static_cast<double>(split_);
    row.calls_after /= static_cast<double>(runs_.size() - split_);
    row.verdict = judge(row);
    return row;
  }

  const Match* find_total(std::string_view name) const {
    const auto found = std::ranges::find_if(matches, [&](const Match& match) {
      return match.kind == SubjectKind::kTotal && match.name == name;
    });
    return found == matches.end() ? nullptr : &*found;
  }

  // What one profiler records and another does not, such as PyTorch's operators, is neither new nor
  // gone. Returns the totals of the kinds that were dropped.
  std::vector<std::string_view> drop_unrecorded() {
    std::vector<std::string_view> dropped;
    if (runs_.front().measures->format == runs_.back().measures->format) return dropped;
    for (const auto& entry : {std::pair(SubjectKind::kApi, total::kApi),
                              std::pair(SubjectKind::kRange, total::kRanges)}) {
      const Match* sum = find_total(entry.second);
      if (sum == nullptr || is_on_both_sides(*sum)) continue;
      std::erase_if(matches, [&](const Match& match) {
        return match.kind == entry.first ||
               (match.kind == SubjectKind::kTotal && match.name == entry.second);
      });
      dropped.push_back(entry.second);
    }
    return dropped;
  }

  std::vector<Match> matches;

 private:
  bool is_on_both_sides(const Match& match) const {
    const auto is_there = [](const Measure* measure) { return measure != nullptr; };
    const std::span in_run(match.in_run);
    return std::ranges::any_of(in_run.first(split_), is_there) &&
           std::ranges::any_of(in_run.subspan(split_), is_there);
  }

  std::vector<Estimate> estimates_of(const Match& match) const {
    std::vector<Estimate> estimates;
    estimates.reserve(runs_.size());
    for (size_t run = 0; run < runs_.size(); ++run) {
      const Estimate time =
          match.in_run[run] != nullptr ? match.in_run[run]->time : Estimate{0, 0, runs_[run].steps};
      estimates.push_back(
          {time.mean * runs_[run].scale, time.error * runs_[run].scale, time.steps});
    }
    return estimates;
  }

  size_t split_;
  std::vector<Run> runs_;
};

// These filters cannot cut a step's time, so the headline is the sum of what they leave.
const Match& choose_headline(const Sides& sides, const Filter& filter, bool is_per_step) {
  if (filter.name || filter.range || !filter.devices.empty() || !filter.streams.empty()) {
    for (const std::string_view name : {total::kGpu, total::kLayers, total::kRanges, total::kApi}) {
      if (const Match* chosen = sides.find_total(name)) return *chosen;
    }
    throw UsageError(is_per_step ? "the filters leave nothing in the steady steps of any run"
                                 : "the filters leave nothing in any run");
  }
  return *sides.find_total(is_per_step ? total::kStep : total::kRun);
}

// A step with its gap says something new only if every run has it, and gaps are more than slivers.
bool adds_to_step(const Match& cycle, const Match& step) {
  if (std::ranges::count(cycle.in_run, nullptr) != 0) return false;
  return !std::ranges::equal(cycle.in_run, step.in_run,
                             [](const Measure* with, const Measure* without) {
                               return with->time.mean <= 1.001 * without->time.mean;
                             });
}

}  // namespace

Comparison compare(std::vector<RunMeasures> before, std::vector<RunMeasures> after,
                   const Filter& filter) {
  const auto has_steps = [](const RunMeasures& run) { return !run.per_step.empty(); };
  Comparison comparison{.before = std::move(before), .after = std::move(after)};
  comparison.is_per_step = std::ranges::all_of(comparison.before, has_steps) &&
                           std::ranges::all_of(comparison.after, has_steps);
  Sides sides(comparison);
  comparison.uncompared = sides.drop_unrecorded();
  if (comparison.is_per_step) comparison.rescalings = sides.rescale();
  const Match& headline = choose_headline(sides, filter, comparison.is_per_step);
  comparison.noise = sides.noise_of(headline);
  comparison.totals.push_back(sides.compare(headline, kHeadlineChance));

  std::vector<const Match*> totals;
  for (const std::string_view name : {total::kStep, total::kCycle, total::kRun, total::kGpu,
                                      total::kIdle, total::kLayers, total::kApi}) {
    const Match* match = sides.find_total(name);
    if (match == nullptr || match == &headline) continue;
    if (name == total::kIdle && std::ranges::count(match->in_run, nullptr) != 0) continue;
    if (name != total::kCycle || adds_to_step(*match, *sides.find_total(total::kStep)))
      totals.push_back(match);
  }
  for (const Match* match : totals)
    comparison.totals.push_back(
        sides.compare(*match, kTotalsChance / static_cast<double>(totals.size())));

  const auto is_row = [](const Match& match) { return match.kind != SubjectKind::kTotal; };
  const auto rows = static_cast<double>(std::ranges::count_if(sides.matches, is_row));
  for (const Match& match : sides.matches) {
    if (is_row(match)) comparison.rows.push_back(sides.compare(match, kRowsChance / rows));
  }
  return comparison;
}

const ComparedRow* find_total(const Comparison& comparison, std::string_view name) {
  const auto found = std::ranges::find(comparison.totals, name, &ComparedRow::name);
  return found == comparison.totals.end() ? nullptr : &*found;
}

const ComparedRow* find_gated_cycle(const Comparison& comparison) {
  // What lies between inferences, or between the ranges that the user chose, is not asked about.
  const StepSource source = comparison.after.front().source;
  if (comparison.totals.front().name != total::kStep || source == StepSource::kInference ||
      source == StepSource::kChosenRange)
    return nullptr;
  const ComparedRow* cycle = find_total(comparison, total::kCycle);
  return cycle != nullptr && cycle->time.margin ? cycle : nullptr;
}

const ComparedRow* find_breach(const Comparison& comparison, double limit_percent) {
  for (const ComparedRow* row : {&comparison.totals.front(), find_gated_cycle(comparison)}) {
    if (row == nullptr) continue;
    const Change& time = row->time;
    const bool is_over = !time.is_nil() && 100 * time.difference() > limit_percent * time.before;
    if (is_over && (!time.margin || time.exceeds_noise())) return row;
  }
  return nullptr;
}

}  // namespace kernlane
