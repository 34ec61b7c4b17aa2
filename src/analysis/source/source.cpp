// `report source`: what was sampled and counted at each line, or at each instruction.

#include <fmt/core.h>

#include <array>
#include <set>

#include "analysis/source/launch_finder.h"
#include "analysis/source/source_reports.h"
#include "analysis/source/source_text.h"
#include "base/text.h"
#include "base/units.h"

namespace kernlane {
namespace {

using enum Counted;
using Count = std::optional<int64_t>;  // None if no record gave one.

void add_to(Count& count, int64_t more) { count = saturating_add(count.value_or(0), more); }
Cell cell_of(Count count) { return count ? Cell{*count} : Cell{}; }

Cell ratio_of(Count part, Count whole, double scale = 1) {
  if (!part || !whole || *whole == 0) return {};
  return scale * static_cast<double>(*part) / static_cast<double>(*whole);
}

struct Row {
  Count operator[](Counted measure) const { return counts[static_cast<size_t>(measure)]; }

  Count branches() const {
    Count all = (*this)[kUniformBranches];
    if (!all) return (*this)[kBranches];
    add_to(all, (*this)[kDivergentBranches].value_or(0));
    return all;
  }

  Place place;
  Instruction at;
  Count samples;
  Count not_issued;
  std::map<StringId, Count> stalls;
  std::array<Count, static_cast<size_t>(kOther)> counts;
  std::string text;
};

class SourceReport {
 public:
  explicit SourceReport(const Scope& scope)
      : scope_(scope),
        tally_(scope, Tally::Of::kStreams),
        records_(scope.trace),
        launches_(scope, records_.names()),
        texts_(scope.question.source_folders),
        table_(tally_.make_table(
            "source", scope.question.by.instruction ? "Instructions" : "Source lines",
            "The trace has no PC samples and no counts of instructions. Record with "
            "--pc-sampling or --sass-metrics, or give nvprof --analysis-metrics.")) {}

  ResultTable make() && {
    gather();
    sort();
    for (Row& row : rows_)
      if (row.at.file.valid()) row.text = texts_.line(name(row.at.file), row.at.line);
    add_fields();
    for (Row& row : rows_) add_row(row);
    add_notes();
    return std::move(table_);
  }

 private:
  std::string_view name(StringId id) const { return records_.names()[id]; }

  // Null if the filters leave the record out.
  Row* row_of(const Launch& launch, Instruction at) {
    const auto found = launches_.find(launch, at.function);
    if (!found) return nullptr;
    if (!scope_.question.by.instruction) at.offset = 0;
    const Key<7> key{found->place.process.value,
                     found->place.device.value,
                     at.function.value,
                     at.file.value,
                     at.line,
                     static_cast<uint32_t>(at.offset),
                     static_cast<uint32_t>(at.offset >> 32)};
    return &rows_[numbers_.get(key, [&] {
      rows_.push_back({found->place, at});
      return rows_.size() - 1;
    })];
  }

  void gather() {
    records_.for_each_sample([&](const Launch& launch, const auto& at, const StallSamples& stall) {
      Row* row = row_of(launch, at);
      if (row == nullptr) return;
      add_to(row->samples, stall.samples);
      add_to(row->not_issued, stall.not_issued);
      add_to(row->stalls[stall.reason], stall.samples);
      add_to(samples_[order_of(scope_, row->place)], stall.samples);
    });
    records_.for_each_count(
        [&](const Launch& launch, const auto& at, Counted measure, int64_t value) {
          if (measure == kOther) {
            has_other_metrics_ = true;
          } else if (Row* row = row_of(launch, at)) {
            add_to(row->counts[static_cast<size_t>(measure)], value);
          }
        });
  }

  void sort() {
    std::ranges::sort(rows_, {}, [&](const Row& row) {
      return std::tuple(order_of(scope_, row.place), -row.samples.value_or(0),
                        -row[kExecuted].value_or(0), name(row.at.function), name(row.at.file),
                        row.at.line, row.at.offset);
    });
  }

  // Of a program built elsewhere, only a few lines of the toolkit's headers are found.
  bool has_enough_text() const {
    const auto has_text = [](const Row& row) { return !row.text.empty(); };
    return !rows_.empty() && (has_text(rows_.front()) ||
                              4 * std::ranges::count_if(rows_, has_text) >= std::ssize(rows_));
  }

  void add_fields() {
    using enum Priority;
    // People see one long text: the source, or else the function. A lone function stands above the
    // rows instead, which leaves room for the figures.
    const bool has_text = has_enough_text();
    const bool is_lone = std::ranges::all_of(
        rows_, [&](const Row& row) { return row.at.function == rows_.front().at.function; });
    const bool ends_in_line = is_lone && !has_text;
    table_.add_fields({has_text && !is_lone ? Field{"function", "Function", Unit::kText, kLow}
                                            : Field{"function", "Function", Unit::kSymbol},
                       {"file", "", Unit::kText, kDataOnly},
                       {"line", "", Unit::kId, kDataOnly},
                       {"location", "Line", ends_in_line ? Unit::kLabel : Unit::kText, kVital}});
    if (scope_.question.by.instruction) table_.add_fields({{"offset", "Offset", Unit::kAddress}});
    table_.add_fields({{"samples", "Samples", Unit::kCount, kMedium},
                       {"percent", "Share", Unit::kShare, kVital},
                       {"not_issued", "", Unit::kCount, kDataOnly},
                       {"top_stall", "Top stall", Unit::kText, kVital},
                       {"top_stall_samples", "", Unit::kCount, kDataOnly},
                       {"executed", "Executed", Unit::kCount, samples_.empty() ? kVital : kMedium},
                       {"threads_executed", "", Unit::kCount, kDataOnly},
                       {"threads_active", "", Unit::kCount, kDataOnly},
                       {"branches", "", Unit::kCount, kDataOnly},
                       {"divergent_branches", "", Unit::kCount, kDataOnly},
                       {"divergent_percent", "Diverged", Unit::kPercent, kHigh},
                       {"global_accesses", "", Unit::kCount, kDataOnly},
                       {"global_transactions", "", Unit::kCount, kDataOnly},
                       {"global_ideal", "", Unit::kCount, kDataOnly},
                       {"global_ratio", "Global", Unit::kReal, kHigh},
                       {"shared_accesses", "", Unit::kCount, kDataOnly},
                       {"shared_transactions", "", Unit::kCount, kDataOnly},
                       {"shared_ideal", "", Unit::kCount, kDataOnly},
                       {"shared_ratio", "Shared", Unit::kReal, kHigh},
                       has_text ? Field{"source", "Source", Unit::kLabel}
                                : Field{"source", "", Unit::kText, kDataOnly}});
  }

  Cell kept(std::string_view text) {
    const auto [entry, is_new] = kept_.try_emplace(text);
    if (is_new) entry->second = table_.keep(std::string(text));
    return entry->second;
  }

  void add_location(const Instruction& at) {
    const std::string_view file = name(at.file);
    const std::string_view leaf = file.substr(file.find_last_of("/\\") + 1);
    table_.add_cells({kept(launches_.shown(at.function)), kept(file), unless_zero(at.line),
                      table_.keep(at.line == 0 ? "" : fmt::format("{}:{}", leaf, at.line))});
    if (scope_.question.by.instruction) table_.add_cells({static_cast<int64_t>(at.offset)});
  }

  void add_samples(const Row& row) {
    if (!row.samples) return table_.add_cells({Cell{}, Cell{}, Cell{}, Cell{}, Cell{}});
    const auto top = std::ranges::min_element(row.stalls, {}, [&](const auto& stall) {
      return std::pair(-stall.second.value_or(0), name(stall.first));
    });
    table_.add_cells({cell_of(row.samples),
                      ratio_of(row.samples, samples_[order_of(scope_, row.place)], 100),
                      cell_of(row.not_issued), kept(name(top->first)), cell_of(top->second)});
  }

  void add_row(Row& row) {
    tally_.add_place(table_, row.place);
    add_location(row.at);
    add_samples(row);
    table_.add_cells({cell_of(row[kExecuted]), cell_of(row[kThreads]), cell_of(row[kActiveThreads]),
                      cell_of(row.branches()), cell_of(row[kDivergentBranches]),
                      ratio_of(row[kDivergentBranches], row.branches(), 100)});
    for (const auto& [accesses, needed, ideal] :
         {std::tuple(kGlobalAccesses, kGlobalTransactions, kGlobalIdeal),
          std::tuple(kSharedAccesses, kSharedTransactions, kSharedIdeal)}) {
      table_.add_cells({cell_of(row[accesses]), cell_of(row[needed]), cell_of(row[ideal]),
                        ratio_of(row[needed], row[ideal])});
    }
    table_.add_cells({table_.keep(std::move(row.text))});
  }

  void add_notes() {
    std::vector<std::string>& notes = table_.notes;
    if (std::ranges::any_of(
            rows_, [](const Row& row) { return row[kGlobalIdeal] > 0 || row[kSharedIdeal] > 0; })) {
      notes.emplace_back(
          "Global and Shared are transactions over the ideal. Above 1, accesses are scattered or "
          "banks conflict.");
    }
    if (!rows_.empty() && std::ranges::none_of(rows_, [](const Row& row) { return row.at.line; })) {
      notes.push_back(fmt::format(
          "No lines are known. Build with -lineinfo, and keep a .dat file's cubins beside it.{}",
          scope_.question.by.instruction ? "" : " --by instruction gives offsets."));
    }
    if (const auto missing = texts_.missing(); !missing.empty()) {
      notes.push_back(fmt::format("Found no text for {}{} {}. Give --source-dir FOLDER.",
                                  count_of(std::ssize(missing), "source file"),
                                  missing.size() == 1 ? ":" : ", such as", printable(missing[0])));
    }
    std::set<int64_t> periods;
    records_.for_each_total([&](const Launch& launch, const SamplerTotals& totals) {
      if (totals.period != 0 && launches_.find(launch, {})) periods.insert(totals.period);
    });
    if (periods.size() > 1) {
      notes.emplace_back(
          "Kernels were sampled at different periods, so compare shares only within a kernel.");
    }
    if (has_other_metrics_)
      notes.emplace_back("The other SASS metrics are in the SQL table record_instruction_count.");
    launches_.add_note(table_);
  }

  const Scope& scope_;
  Tally tally_;
  Instructions records_;
  LaunchFinder launches_;
  SourceText texts_;
  ResultTable table_;
  std::vector<Row> rows_;
  KeyMap<Key<7>, size_t> numbers_;
  std::map<std::pair<ProcessId, uint32_t>, Count> samples_;  // By place.
  std::map<std::string_view, Cell> kept_;
  bool has_other_metrics_ = false;
};

}  // namespace

ResultTable source_report(const Scope& scope) { return SourceReport(scope).make(); }

}  // namespace kernlane
