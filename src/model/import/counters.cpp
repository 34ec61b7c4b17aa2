// Imports Arm NN's runtimes, their counter directories and their samples.

#include <fmt/core.h>

#include <map>

#include "model/import/importer.h"
#include "model/loss_kinds.h"
#include "model/timeline_tables.h"

namespace kernlane {
namespace {

using namespace timeline;

template <class Enum>
Enum enum_within(uint32_t value, Enum last) {
  return static_cast<Enum>(std::min(value, static_cast<uint32_t>(last)));
}

class CounterImporter final : public Importer {
 public:
  using Importer::Importer;

  Wanted wanted(const TableSchema& table) const override {
    const bool mine =
        is_one_of<Client, CounterDevice, CounterSet, CounterCategory, Counter, CounterSample>(
            table);
    return mine ? Wanted::everything() : Wanted{};
  }

  void consume(const Batch& batch) override {
    // A sample can come before its counter, and any row before its client.
    if (batch.schema != &Client::schema) return held_.push_back(batch.copy());
    for (const Client& client : Rows<Client>(batch)) {
      const ProcessId process = registry_.process(batch.source, client.pid);
      const RuntimeId runtime = registry_.runtime(batch.source, client.client, process);
      trace_.runtimes.software[runtime] = text(client.software);
      trace_.runtimes.hardware[runtime] = text(client.hardware);
      names_.emplace_back(process, text(client.process));
    }
  }

  void finish() override {
    for (const auto& [process, name] : names_) {
      if (!trace_.processes.command[process].valid()) trace_.processes.command[process] = name;
    }
    add_held<CounterDevice>();
    add_held<CounterSet>();
    add_held<CounterCategory>();
    add_held<Counter>();
    // A directory can be sent again with more in it. The last word on each UID counts.
    for (const auto& entry : devices_) trace_.counter_devices.append(entry.second);
    for (const auto& entry : sets_) trace_.counter_sets.append(entry.second);
    for (const auto& entry : categories_) trace_.counter_categories.append(entry.second);
    for (const auto& [key, counter] : definitions_) ids_[key] = trace_.counters.append(counter);
    add_held<CounterSample>();
    held_.clear();
  }

 private:
  using UidKey = std::pair<RuntimeId, uint32_t>;

  StringId text(std::string_view words) {
    return words.empty() ? StringId{} : trace_.strings.intern(words);
  }

  template <class Row>
  void add_held() {
    for (const Batch& batch : held_) {
      if (batch.schema != &Row::schema) continue;
      for (const Row& row : Rows<Row>(batch)) add(registry_.runtime(batch.source, row.client), row);
    }
  }

  void add(RuntimeId runtime, const CounterDevice& row) {
    devices_[{runtime, row.uid}] = {runtime, row.uid, text(row.name), row.cores};
  }

  void add(RuntimeId runtime, const CounterSet& row) {
    sets_[{runtime, row.uid}] = {runtime, row.uid, text(row.name), row.count};
  }

  void add(RuntimeId runtime, const CounterCategory& row) {
    const StringId name = text(row.name);
    categories_[{runtime, name.value}] = {runtime, name, row.device, row.counterSet};
  }

  void add(RuntimeId runtime, const Counter& row) {
    definitions_[{runtime, row.uid}] = {
        .process = trace_.runtimes.process[runtime],
        .category = text(row.category),
        .name = text(row.name),
        .description = text(row.description),
        .unit = text(row.units),
        .counter_class = enum_within(row.counterClass, CounterClass::kUnknown),
        .interpolation = enum_within(row.interpolation, Interpolation::kUnknown),
        .multiplier = row.multiplier,
        .runtime = runtime,
        .uid = row.uid,
        .max_uid = row.maxUid,
        .device_uid = row.device,
        .set_uid = row.counterSet};
  }

  CounterId counter_with(RuntimeId runtime, uint32_t uid) {
    if (auto found = ids_.upper_bound({runtime, uid}); found != ids_.begin()) {
      const CounterId counter = (--found)->second;
      if (found->first.first == runtime && uid <= trace_.counters.max_uid[counter]) return counter;
    }
    trace_.losses.add(loss::kUndeclaredCounter);
    return trace_.counters.append({.process = trace_.runtimes.process[runtime],
                                   .name = text(fmt::format("<unknown counter {}>", uid)),
                                   .counter_class = CounterClass::kUnknown,
                                   .interpolation = Interpolation::kUnknown,
                                   .multiplier = 1,
                                   .runtime = runtime,
                                   .uid = uid,
                                   .max_uid = uid});
  }

  void add(RuntimeId runtime, const CounterSample& row) {
    const Counters& counters = trace_.counters;
    const CounterId counter =
        sampled_.get({runtime.value, row.uid}, [&] { return counter_with(runtime, row.uid); });
    const uint32_t change = row.value - row.previous;
    if (counters.uid[counter] == row.uid &&
        trace_.strings[counters.name[counter]] == kInferencesRun &&
        trace_.strings[counters.category[counter]] == kRuntimeCategory) {
      int64_t& run = trace_.runtimes.inferences_run[runtime];
      run = std::max<int64_t>(run, 0) + change;
    }
    if (!is_timed(row.timestamp, row.timestamp)) return;
    trace_.samples.append({row.timestamp, counter, change * counters.multiplier[counter], row.value,
                           static_cast<uint16_t>(row.uid - counters.uid[counter]),
                           enum_within(row.phase, Sampling::kAfterJob), row.job});
  }

  std::vector<Batch> held_;
  std::vector<std::pair<ProcessId, StringId>> names_;
  std::map<UidKey, CounterDevices::Row> devices_;
  std::map<UidKey, CounterSets::Row> sets_;
  std::map<UidKey, CounterCategories::Row> categories_;
  std::map<UidKey, Counters::Row> definitions_;
  std::map<UidKey, CounterId> ids_;
  KeyMap<Key<2>, CounterId> sampled_;
};

}  // namespace

std::unique_ptr<Importer> make_counter_importer(const Importer::Context& context) {
  return std::make_unique<CounterImporter>(context);
}

}  // namespace kernlane
