#include "counters/selection.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/error.h"
#include "counters/chip_search.h"
#include "counters/nearest.h"
#include "model/metric_sets.h"

namespace kernlane::counters {
namespace {

constexpr std::string_view kAll = "all";

// The same counters under the names that later chips give them.
constexpr auto kRenamed = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"dram__bytes_read", "dram__bytes_op_read"},
    {"dram__bytes_write", "dram__bytes_op_write"},
    {"dram__sectors_read", "dram__sectors_op_read"},
    {"dram__sectors_write", "dram__sectors_op_write"},
    {"lts__t_sectors_aperture_sysmem_op_read", "syslts__t_sectors_aperture_sysmem_op_read"},
    {"lts__t_sectors_aperture_sysmem_op_write", "syslts__t_sectors_aperture_sysmem_op_write"},
});

std::vector<std::string> spellings_of(std::string_view term) {
  if (const size_t bar = term.find('|'); bar != std::string_view::npos)
    return {std::string(term.substr(0, bar)), std::string(term.substr(bar + 1))};
  std::vector<std::string> names = {std::string(term)};
  for (const auto& [old_name, new_name] : kRenamed) {
    if (base_of(term) == old_name)
      names.push_back(fmt::format("{}{}", new_name, term.substr(old_name.size())));
  }
  return names;
}

struct NvprofNames {
  std::span<const Translation> translations;
  std::span<const std::string_view> without_equivalent;

  explicit NvprofNames(bool are_events)
      : translations(are_events ? event_translations() : metric_translations()),
        without_equivalent(are_events ? events_without_equivalent()
                                      : metrics_without_equivalent()) {}

  const Translation* find(std::string_view name) const {
    const auto found = std::ranges::find(translations, name, &Translation::name);
    return found != translations.end() ? &*found : nullptr;
  }
  bool lacks_equivalent(std::string_view name) const {
    return std::ranges::find(without_equivalent, name) != without_equivalent.end();
  }
};

MetricKind kind_of(std::string_view name, const MetricProperties& properties) {
  if (properties.dimension == "percent") return MetricKind::kPercent;
  if (properties.dimension == "byte/second") return MetricKind::kBytesPerSecond;
  const bool is_count = name.ends_with(".sum") || name.ends_with(".min") || name.ends_with(".max");
  return is_count ? MetricKind::kInteger : MetricKind::kReal;
}

}  // namespace

class Selection::Builder {
 public:
  Builder(const CuptiLibrary& cupti, const SelectionRequest& request, Selection& selection)
      : request_(request), chips_(cupti, request.chip, request.profiler), selection_(selection) {}

  void build() {
    for (const std::string& name : request_.metrics) add(name, false);
    for (const std::string& name : request_.events) add(name, true);
    if (!without_equivalent_.empty()) {
      throw UsageError(fmt::format(
          "nvprof's {} {} no equivalent on today's GPUs. `kernlane counters --translations` lists "
          "the names that have one",
          fmt::join(without_equivalent_, ", "), without_equivalent_.size() == 1 ? "has" : "have"));
    }
    if (selection_.raw_names_.empty()) throw UsageError("give the name of at least one metric");
    if (request_.is_to_collect) refuse_conflicts();
  }

 private:
  void add(const std::string& name, bool is_event) {
    if (name.empty()) return;
    const NvprofNames nvprof(is_event);
    if (name == kAll) {
      for (const Translation& translation : nvprof.translations) {
        // The links' counters cannot be collected with the rest.
        if (!translation.name.starts_with("nvlink_") && !translation.name.starts_with("pcie_"))
          add_translated(translation, is_event);
      }
    } else if (nvprof.lacks_equivalent(name)) {
      without_equivalent_.push_back(name);
    } else if (const Translation* translation = nvprof.find(name)) {
      if (!add_translated(*translation, is_event))
        throw UsageError(
            fmt::format("{} is {}, which {}", name, translation->formula, is_lacking()));
    } else if (is_event || !(add_set(name) || add_raw(name))) {
      refuse(name, is_event);
    }
  }

  bool add_set(std::string_view name) {
    const std::span sets = metric::named_sets();
    const auto set = std::ranges::find(sets, name, &metric::NamedSet::name);
    if (set == sets.end()) return false;
    for (const std::string_view member : set->members) {
      // A member that the chip lacks is shown as missing.
      if (!add_raw(std::string(member))) keep({.name = std::string(member)}, Formula(member));
    }
    return true;
  }

  bool add_raw(const std::string& asked) {
    if (asked.find("__") == std::string::npos || asked.find_first_of("| ") != std::string::npos)
      return false;
    const std::string name = chips_.completed(asked);
    for (const std::string& spelling : spellings_of(name)) {
      const std::optional<MetricProperties> found = chips_.properties(spelling);
      if (!found) continue;
      const MetricKind kind = kind_of(name, *found);
      const std::string_view unit = unit_of(kind).empty() ? found->dimension : unit_of(kind);
      return keep({name, std::string(unit), found->description, kind}, Formula(name));
    }
    return false;
  }

  bool add_translated(const Translation& nvprof, bool is_event) {
    return keep(
        {std::string(nvprof.name), std::string(unit_of(nvprof.kind)),
         std::string(nvprof.description), nvprof.kind, is_event, std::string(nvprof.formula)},
        Formula(nvprof.formula));
  }

  // Returns whether it can be collected. If not, it is kept without terms.
  bool keep(SelectedMetric metric, Formula formula) {
    std::vector<std::vector<std::string>> terms;
    for (const std::string& term : formula.names()) {
      std::vector<std::string>& names = terms.emplace_back(spellings_of(term));
      std::erase_if(names, [&](const std::string& name) { return !chips_.properties(name); });
    }
    if (std::ranges::any_of(terms, [](const auto& names) { return names.empty(); })) terms.clear();
    const bool is_repeated = std::ranges::any_of(selection_.metrics_, [&](const auto& earlier) {
      return earlier.name == metric.name && earlier.is_event == metric.is_event;
    });
    if (!is_repeated) {
      selection_.metrics_.push_back(std::move(metric));
      Recipe& recipe = selection_.recipes_.emplace_back(Recipe{std::move(formula), {}});
      for (const std::vector<std::string>& names : terms) recipe.terms.push_back(places_of(names));
    }
    return !terms.empty();
  }

  Alternatives places_of(const std::vector<std::string>& names) {
    std::vector<std::string>& all = selection_.raw_names_;
    Alternatives places;
    for (const std::string& name : names) {
      places.push_back(static_cast<size_t>(std::ranges::find(all, name) - all.begin()));
      if (places.back() == all.size()) all.push_back(name);
    }
    return places;
  }

  std::string is_lacking() const {
    const bool is_sampled = request_.profiler == Profiler::kPmSampling;
    if (request_.chip.empty()) return is_sampled ? "no chip can sample" : "no chip has";
    return request_.chip + (is_sampled ? " cannot sample" : " lacks");
  }

  [[noreturn]] void refuse(const std::string& name, bool is_event) {
    const NvprofNames others(!is_event);
    if (others.find(name) != nullptr || others.lacks_equivalent(name) ||
        (is_event && chips_.properties(name))) {
      throw UsageError(fmt::format("{} is {}: give it to {}", name,
                                   is_event ? "a metric" : "an event",
                                   is_event ? "--metrics" : "--events"));
    }
    if (name.starts_with("launch__") || name.starts_with("device__")) {
      throw UsageError(fmt::format(
          "{} is no hardware counter. `kernlane report kernels` and `report devices` give such "
          "figures for any recording",
          name));
    }
    std::set<std::string> names;
    if (!is_event) {
      names = chips_.candidates_for(name);
      for (const metric::NamedSet& set : metric::named_sets()) names.emplace(set.name);
    }
    for (const Translation& known : NvprofNames(is_event).translations) names.emplace(known.name);
    // Another base need not take the same suffix.
    std::vector<std::string> nearest = nearest_names(name, names);
    for (std::string& near : nearest) {
      if (!chips_.properties(near)) near.resize(base_of(near).size());
    }
    throw UsageError(fmt::format("{} '{}'. The nearest: {}",
                                 is_event ? "nvprof has no event" : is_lacking() + " the metric",
                                 name, fmt::join(nearest, ", ")));
  }

  void refuse_conflicts() {
    const Catalogue& chip = chips_.best_for(selection_.raw_names_);
    const std::vector<std::string> names = chip.known_among(selection_.raw_names_);
    if (const std::optional<size_t> conflict = chip.first_conflict(names)) {
      throw UsageError(fmt::format(
          "CUPTI cannot collect {} together with the metrics before it. Those of PCIe, NVLink and "
          "C2C count for the whole device, and need a run of their own",
          names[*conflict]));
    }
  }

  const SelectionRequest& request_;
  ChipSearch chips_;
  Selection& selection_;
  std::vector<std::string> without_equivalent_;
};

Selection::Selection(const CuptiLibrary& cupti, const SelectionRequest& request) {
  Builder(cupti, request, *this).build();
}

std::optional<double> Selection::value(size_t metric, std::span<const double> raw_values) const {
  const Recipe& recipe = recipes_[metric];
  if (recipe.terms.empty()) return std::nullopt;
  std::vector<double> terms;
  for (const Alternatives& places : recipe.terms) {
    const auto found = std::ranges::find_if(places, [&](size_t place) {
      return place < raw_values.size() && std::isfinite(raw_values[place]);
    });
    if (found == places.end()) return std::nullopt;
    terms.push_back(raw_values[*found]);
  }
  const double value = recipe.formula.evaluate(terms);
  const MetricKind kind = metrics_[metric].kind;
  // nvprof's level is the tenth of the peak that the use reaches into.
  if (kind == MetricKind::kLevel) return std::min(std::ceil(value / 10), 10.0);
  return kind == MetricKind::kInteger ? std::round(value) : value;
}

std::vector<std::string> Selection::raw_names_of(size_t metric) const {
  std::vector<std::string> names;
  for (const Alternatives& places : recipes_[metric].terms) {
    for (const size_t place : places) names.push_back(raw_names_[place]);
  }
  return names;
}

}  // namespace kernlane::counters
