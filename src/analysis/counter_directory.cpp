#include "analysis/counter_directory.h"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/networks.h"
#include "model/names.h"

namespace kernlane {
namespace {

constexpr std::string_view kNoCounters = "The trace has no counters.";

ResultTable start_table(const Scope& scope, std::string key, std::string title,
                        std::string_view empty_reason) {
  ResultTable table;
  table.key = std::move(key);
  table.title = std::move(title);
  table.empty_reason = empty_reason;
  table.add_fields({process_field(scope), origin_field(scope), kRuntimeField});
  return table;
}

// Returns false, having added nothing, if the process is not a chosen one.
bool start_row(const Scope& scope, ResultTable& table, ProcessId process, RuntimeId runtime) {
  if (!scope.has_process(process)) return false;
  table.add_cells({scope.pid(process), scope.origin(process), runtime_cell(scope, runtime)});
  return true;
}

template <class Table>
ResultTable sized_table(const Scope& scope, ResultTable table, const Table& rows,
                        const Column<typename Table::RowId, uint32_t>& sizes, Field size_field) {
  table.add_fields({{"name", "Name", Unit::kLabel}, {"uid", "UID", Unit::kId}, size_field});
  for (const auto row : rows.ids()) {
    const RuntimeId runtime = rows.runtime[row];
    if (start_row(scope, table, scope.trace.runtimes.process[runtime], runtime))
      table.add_cells({scope.text(rows.name[row]), int64_t{rows.uid[row]}, int64_t{sizes[row]}});
  }
  return table;
}

template <class Table>
Cell name_with_uid(const Scope& scope, const Table& rows, RuntimeId runtime, uint32_t uid) {
  for (const auto row : rows.ids()) {
    if (rows.runtime[row] == runtime && rows.uid[row] == uid) return scope.text(rows.name[row]);
  }
  return {};
}

// Categories in the order of their first counter, and each one's counters by UID.
using Category = std::vector<CounterId>;
std::vector<Category> group_counters(const Scope& scope) {
  const Counters& counters = scope.trace.counters;
  std::map<std::tuple<ProcessId, RuntimeId, StringId>, size_t> places;
  std::vector<Category> categories;
  for (const CounterId counter : counters.ids()) {
    if (!scope.has_name(counters.name[counter]) && !scope.has_name(counters.category[counter]))
      continue;
    const auto [place, is_new] = places.try_emplace(
        {counters.process[counter], counters.runtime[counter], counters.category[counter]},
        categories.size());
    if (is_new) categories.emplace_back();
    categories[place->second].push_back(counter);
  }
  return categories;
}

ResultTable categories_table(const Scope& scope) {
  const Counters& counters = scope.trace.counters;
  const CounterCategories& categories = scope.trace.counter_categories;
  ResultTable table = start_table(scope, "categories", "Categories", kNoCounters);
  table.add_fields({{"name", "Name", Unit::kLabel},
                    {"counters", "Counters", Unit::kCount},
                    {"device", "Device", Unit::kId, Priority::kHigh},
                    {"counter_set", "Set", Unit::kId, Priority::kHigh}});
  std::map<std::pair<RuntimeId, StringId>, int64_t> counts;
  for (const CounterId counter : counters.ids())
    ++counts[{counters.runtime[counter], counters.category[counter]}];
  for (const CounterCategoryId category : categories.ids()) {
    const RuntimeId runtime = categories.runtime[category];
    if (!start_row(scope, table, scope.trace.runtimes.process[runtime], runtime)) continue;
    table.add_cells(
        {scope.text(categories.name[category]), counts[{runtime, categories.name[category]}],
         unless_zero(categories.device_uid[category]), unless_zero(categories.set_uid[category])});
  }
  // Other formats declare no categories, and their counters only name one.
  for (const Category& category : group_counters(scope)) {
    const CounterId first = category.front();
    if (!counters.runtime[first].valid() && start_row(scope, table, counters.process[first], {}))
      table.add_cells({scope.text(counters.category[first]), std::ssize(category), {}, {}});
  }
  return table;
}

void add_counter(const Scope& scope, CounterId counter, ResultTable& table) {
  const Trace& trace = scope.trace;
  const Counters& counters = trace.counters;
  const RuntimeId runtime = counters.runtime[counter];
  const DeviceId gpu = counters.device[counter];
  if (!start_row(scope, table, counters.process[counter], runtime)) return;
  const auto uid = [&](uint32_t number) {
    return runtime.valid() ? Cell{int64_t{number}} : Cell{};
  };
  table.add_cells({scope.text(counters.category[counter]), scope.text(counters.name[counter]),
                   scope.text(counters.description[counter]), scope.text(counters.unit[counter]),
                   uid(counters.uid[counter]), uid(counters.max_uid[counter]),
                   name_of(counters.counter_class[counter]),
                   name_of(counters.interpolation[counter]), counters.multiplier[counter],
                   gpu.valid() ? scope.ordinal(gpu) : unless_zero(counters.device_uid[counter]),
                   unless_zero(counters.set_uid[counter]),
                   gpu.valid() ? scope.text(trace.devices.name[gpu])
                               : name_with_uid(scope, trace.counter_devices, runtime,
                                               counters.device_uid[counter]),
                   name_with_uid(scope, trace.counter_sets, runtime, counters.set_uid[counter])});
}

ResultTable counters_table(const Scope& scope, std::span<const Category> categories,
                           Priority of_category) {
  ResultTable table = start_table(scope, "counters", "Counters", kNoCounters);
  table.add_fields({{"category", "Category", Unit::kText, of_category},
                    {"name", "Name"},
                    {"description", "Description", Unit::kProse},
                    {"units", "Units", Unit::kText, Priority::kVital},
                    {"uid", "UID", Unit::kId, Priority::kVital},
                    {"max_uid", "Max UID", Unit::kId, Priority::kVital},
                    {"class", "Class"},
                    {"interpolation", "Interp.", Unit::kText, Priority::kVital},
                    {"multiplier", "Scale", Unit::kReal, Priority::kVital},
                    {"device", "Device", Unit::kId, Priority::kVital},
                    {"counter_set", "Set", Unit::kId, Priority::kVital},
                    {"device_name", "", Unit::kText, Priority::kDataOnly},
                    {"counter_set_name", "", Unit::kText, Priority::kDataOnly}});
  for (const Category& category : categories) {
    for (const CounterId counter : category) add_counter(scope, counter, table);
  }
  return table;
}

}  // namespace

ResultTable directory_table(const Scope& scope, DirectoryPart part) {
  const Trace& trace = scope.trace;
  switch (part) {
    case DirectoryPart::kDevices:
      return sized_table(
          scope, start_table(scope, "devices", "Devices", "The directory has no devices."),
          trace.counter_devices, trace.counter_devices.cores, {"cores", "Cores", Unit::kCount});
    case DirectoryPart::kSets:
      return sized_table(
          scope, start_table(scope, "sets", "Counter sets", "The directory has no counter sets."),
          trace.counter_sets, trace.counter_sets.count, {"count", "At once", Unit::kCount});
    case DirectoryPart::kCategories:
      return categories_table(scope);
    case DirectoryPart::kCounters:
      break;
  }
  return counters_table(scope, group_counters(scope), Priority::kEssential);
}

Document describe_directory(const Scope& scope, bool is_for_people) {
  using enum DirectoryPart;
  Document document = {directory_table(scope, kDevices), directory_table(scope, kSets),
                       directory_table(scope, kCategories)};
  const std::vector<Category> categories = group_counters(scope);
  if (!is_for_people || categories.empty()) {
    document.emplace_back(directory_table(scope, kCounters)).is_shown_empty = true;
    return document;
  }
  for (const Category& category : categories) {
    const std::string_view name = scope.trace.strings[scope.trace.counters.category[category[0]]];
    document.emplace_back(counters_table(scope, {&category, 1}, Priority::kDataOnly)).title =
        name.empty() ? "Counters that the directory lacks" : fmt::format("Counters in {}", name);
  }
  return document;
}

}  // namespace kernlane
