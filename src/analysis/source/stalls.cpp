// `report stalls`: why the warps of each kernel waited.

#include <fmt/core.h>

#include <set>

#include "analysis/source/launch_finder.h"
#include "analysis/source/source_reports.h"
#include "base/units.h"
#include "model/stall_reasons.h"

namespace kernlane {
namespace {

constexpr size_t kExplainedReasons = 3;

struct Counts {
  void add(const StallSamples& more) {
    samples = saturating_add(samples, more.samples);
    not_issued = saturating_add(not_issued, more.not_issued);
  }
  int64_t samples = 0;
  int64_t not_issued = 0;
};

struct Reasons {
  void add(std::string_view reason, const StallSamples& more) {
    by_name[reason].add(more);
    all.add(more);
  }
  std::vector<std::pair<std::string_view, Counts>> largest_first() const {
    std::vector<std::pair<std::string_view, Counts>> sorted(by_name.begin(), by_name.end());
    std::ranges::stable_sort(sorted, {}, [](const auto& reason) { return -reason.second.samples; });
    return sorted;
  }
  std::map<std::string_view, Counts> by_name;
  Counts all;
};

struct Kernel {
  LaunchFinder::Found found;
  Reasons reasons;
  std::optional<int64_t> dropped;  // None if the sampler does not say which kernel lost them.
  std::set<int64_t> periods;
};

class StallsReport {
 public:
  explicit StallsReport(const Scope& scope)
      : scope_(scope), records_(scope.trace), launches_(scope, records_.names()) {}

  ResultTable make() && {
    gather();
    const Tally tally(scope_, Tally::Of::kStreams);
    ResultTable table = tally.make_table("stalls", "Stall reasons",
                                         "The trace has no PC samples. Record with --pc-sampling, "
                                         "or give nvprof --analysis-metrics.");
    table.add_fields({{"kernel", "Kernel", Unit::kSymbol},
                      {"reason", "Reason"},
                      {"samples", "Samples", Unit::kCount},
                      {"percent", "Share", Unit::kShare},
                      {"not_issued", "Not issued", Unit::kCount, Priority::kLow},
                      {"kernel_samples", "", Unit::kCount, Priority::kDataOnly},
                      {"kernel_dropped", "Kernel's dropped", Unit::kCount, Priority::kMedium},
                      {"period_cycles", "", Unit::kCount, Priority::kDataOnly},
                      {"meaning", "", Unit::kText, Priority::kDataOnly}});
    for (const Kernel* kernel : largest_first()) add_rows(*kernel, tally, table);
    add_notes(table);
    return table;
  }

 private:
  Kernel& kernel_for(const LaunchFinder::Found& found) {
    return kernels_.try_emplace({order_of(scope_, found.place), found.kernel}, found).first->second;
  }

  void gather() {
    // The periods of the samples that name no launch.
    std::map<SourceId, std::set<int64_t>> periods;
    records_.for_each_total([&](const Launch& launch, const SamplerTotals& more) {
      periods[launch.source].insert(more.period);
      const auto found = launches_.find(launch, {});
      if (!found) return;
      totals_ = {saturating_add(totals_.total, more.total),
                 saturating_add(totals_.dropped, more.dropped),
                 saturating_add(totals_.non_user, more.non_user)};
      if (found->kernel.empty()) return;
      Kernel& kernel = kernel_for(*found);
      kernel.dropped = saturating_add(kernel.dropped.value_or(0), more.dropped);
      kernel.periods.insert(more.period);
    });
    records_.for_each_sample([&](const Launch& launch, const auto& at, const StallSamples& stall) {
      const auto found = launches_.find(launch, at.function);
      if (!found) return;
      Kernel& kernel = kernel_for(*found);
      kernel.reasons.add(records_.names()[stall.reason], stall);
      reasons_.add(records_.names()[stall.reason], stall);
      if (!kernel.dropped)
        kernel.periods.insert(periods[launch.source].begin(), periods[launch.source].end());
    });
  }

  std::vector<const Kernel*> largest_first() const {
    std::vector<const Kernel*> sorted;
    sorted.reserve(kernels_.size());
    for (const auto& [key, kernel] : kernels_) sorted.push_back(&kernel);
    std::ranges::stable_sort(sorted, {}, [&](const Kernel* kernel) {
      return std::pair(order_of(scope_, kernel->found.place), -kernel->reasons.all.samples);
    });
    return sorted;
  }

  static void add_rows(const Kernel& kernel, const Tally& tally, ResultTable& table) {
    const Cell name = table.keep(std::string(kernel.found.kernel));
    const int64_t all = kernel.reasons.all.samples;
    auto reasons = kernel.reasons.largest_first();
    if (reasons.empty() && kernel.dropped > 0) reasons.emplace_back();
    for (const auto& [reason, counts] : reasons) {
      const double part = static_cast<double>(counts.samples);
      tally.add_place(table, kernel.found.place);
      table.add_cells({name, table.keep(std::string(reason)), counts.samples,
                       all == 0 ? Cell{} : Cell{100 * part / static_cast<double>(all)},
                       counts.not_issued, all, kernel.dropped ? Cell{*kernel.dropped} : Cell{},
                       kernel.periods.size() == 1 ? unless_zero(*kernel.periods.begin()) : Cell{},
                       text_cell(stall_meaning(reason))});
    }
  }

  void add_notes(ResultTable& table) const {
    auto reasons = reasons_.largest_first();
    reasons.resize(std::min(reasons.size(), kExplainedReasons));
    for (const auto& [reason, counts] : reasons) {
      if (const std::string_view meaning = stall_meaning(reason); !meaning.empty())
        table.notes.push_back(fmt::format("{}: {}.", reason, meaning));
    }
    // A name chooses among the samples of unknown launches, but cannot among their totals.
    if (!scope_.question.filter.name && totals_.total > 0) table.notes.push_back(account());
    launches_.add_note(table);
  }

  std::string account() const {
    std::string text =
        fmt::format("The sampler took {}, and dropped {}.", count_of(totals_.total, "sample"),
                    format_count(totals_.dropped));
    if (totals_.non_user > 0)
      text +=
          fmt::format(" {} fell outside the program's kernels.", format_count(totals_.non_user));
    const int64_t known =
        saturating_add(reasons_.all.samples, saturating_add(totals_.dropped, totals_.non_user));
    if (totals_.total > known)
      text += fmt::format(" {} more have no record.", format_count(totals_.total - known));
    return text;
  }

  const Scope& scope_;
  Instructions records_;
  LaunchFinder launches_;
  std::map<std::pair<std::pair<ProcessId, uint32_t>, std::string_view>, Kernel> kernels_;
  Reasons reasons_;
  SamplerTotals totals_;
};

}  // namespace

ResultTable stalls_report(const Scope& scope) { return StallsReport(scope).make(); }

}  // namespace kernlane
