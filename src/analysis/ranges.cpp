// The reports on named stretches of host time: NVTX ranges, OpenACC and OpenMP.

#include <algorithm>
#include <tuple>

#include "analysis/accumulator.h"
#include "analysis/reports.h"
#include "analysis/work_by_group.h"
#include "model/nesting.h"

namespace kernlane {
namespace {

// The first of the kinds decides the columns.
class RangeTimes final : public Accumulator {
 public:
  RangeTimes(const Scope& scope, std::vector<RangeKind> kinds, Words words)
      : Accumulator(scope, Tally::Of::kThreads),
        kinds_(std::move(kinds)),
        words_(std::move(words)) {}

  void add(const RangeShares& shares) override {
    const Ranges& ranges = scope_.trace.ranges;
    const auto is_mine = [&](RangeKind kind) {
      return std::ranges::find(kinds_, kind) != kinds_.end();
    };
    if (std::ranges::none_of(ranges.kind, is_mine)) return;
    const auto nesting =
        is_exclusive() ? std::optional(Nesting(scope_.trace, RangeKind::kOpenAcc)) : std::nullopt;
    WorkByGroup work(scope_);
    scope_.ranges().for_each([&](RangeId range) {
      if (!is_mine(ranges.kind[range])) return;
      const size_t group = tally_.group_of({ranges.name[range], ranges.domain[range].value},
                                           tally_.place_of(ranges.thread[range]));
      work.add(group, range);
      if (!shares.is_counted(range)) return;
      const Nanos duration = ranges.end[range] - ranges.start[range];
      tally_.add_to(group, nesting ? shares.self_time(*nesting, range) : duration);
      if (!nesting) return;
      Nanos& total = entry_for(inclusive_, group);
      total = saturating_add(total, duration);
    });
    work.add_sums_to(work_);
  }

  ResultTable finish() override {
    const StringPool& strings = scope_.trace.strings;
    const bool has_domains = kinds_.front() == RangeKind::kRange;
    ResultTable table = tally_.make_table(words_.key, words_.title, words_.empty_reason);
    if (has_domains) table.add_fields({{"domain", "Domain", Unit::kText, Priority::kHigh}});
    table.add_fields({{"name", "Name", Unit::kLabel}});
    add_statistics_fields(table);
    if (is_exclusive())
      table.add_fields({{"inclusive_ns", "Inclusive", Unit::kNanos, Priority::kMedium}});
    table.add_fields({{"gpu_ops", "GPU ops", Unit::kCount, Priority::kMedium},
                      {"gpu_ns", "GPU time", Unit::kNanos, Priority::kVital}});
    for (const Tally::Group& group : tally_.finish()) {
      tally_.add_place(table, group.place);
      if (has_domains) table.add_cells({strings[StringId{group.subject.first}]});
      table.add_cells({strings[group.subject.name]});
      add_statistics(table, group);
      if (is_exclusive()) table.add_cells({inclusive_[group.number]});
      const GpuWork work = entry_for(work_, group.number);
      table.add_cells({work.operations, work.duration});
    }
    return table;
  }

 private:
  bool is_exclusive() const { return kinds_.front() == RangeKind::kOpenAcc; }

  std::vector<RangeKind> kinds_;
  Words words_;
  std::vector<Nanos> inclusive_;
  std::vector<GpuWork> work_;
};

Accumulator::Words words_of_ranges() { return {"ranges", "Ranges", "The trace has no ranges."}; }

}  // namespace

std::unique_ptr<Accumulator> accumulate_ranges(const Scope& scope) {
  return std::make_unique<RangeTimes>(scope, std::vector{RangeKind::kRange}, words_of_ranges());
}

std::unique_ptr<Accumulator> accumulate_openacc(const Scope& scope) {
  return std::make_unique<RangeTimes>(scope, std::vector{RangeKind::kOpenAcc},
                                      Accumulator::Words{"openacc", "OpenACC (exclusive time)",
                                                         "The trace has no OpenACC records."});
}

std::unique_ptr<Accumulator> accumulate_openmp(const Scope& scope) {
  return std::make_unique<RangeTimes>(
      scope, std::vector{RangeKind::kOpenMp},
      Accumulator::Words{"openmp", "OpenMP (inclusive time)", "The trace has no OpenMP records."});
}

ResultTable ranges_report(const Scope& scope) {
  using enum RangeKind;
  return RangeTimes(scope, {kRange, kNetwork, kInference, kLayer}, words_of_ranges()).of_all();
}

ResultTable ranges_digest(const Scope& scope) { return accumulate_ranges(scope)->of_all(); }
ResultTable openacc_report(const Scope& scope) { return accumulate_openacc(scope)->of_all(); }
ResultTable openmp_report(const Scope& scope) { return accumulate_openmp(scope)->of_all(); }

}  // namespace kernlane
