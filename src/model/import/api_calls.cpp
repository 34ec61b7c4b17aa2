// Imports runtime and driver calls.

#include "model/event_tables.h"
#include "model/import/importer.h"
#include "model/import/timed_rows.h"
#include "model/loss_kinds.h"
#include "model/names.h"

namespace kernlane {
namespace {

class ApiCallImporter final : public Importer {
 public:
  using Importer::Importer;

  Wanted wanted(const TableSchema& table) const override {
    if (!is_one_of<activity::Runtime, activity::Driver, event::Call>(table)) return {};
    Wanted wanted = Wanted::only({"start", "end", "cbid", "name", "kind", "processId", "threadId"});
    if (needs_.links) wanted.columns.emplace_back("correlationId");
    if (needs_.statuses) wanted.columns.emplace_back("returnValue");
    if (needs_.arguments) wanted.add(kArgumentColumns);
    return wanted;
  }

  void consume(const Batch& batch) override {
    ApiCalls& calls = trace_.api_calls;

    rows_.choose(batch);
    trace_.losses.add(loss::kUntimedApiCall, rows_.left_out());

    rows_.copy(calls.start, batch.integers("start"));
    rows_.copy(calls.end, batch.integers("end"));
    const bool is_named = batch.schema == &event::Call::schema;
    is_named ? add_names(batch) : name_callbacks(batch);
    rows_.translate(calls.thread, batch.integers("processId"), batch.integers("threadId"),
                    [&](int64_t pid, int64_t tid) {
                      return registry_.thread(batch.source, low_word(pid),
                                              is_named ? tid : low_word(tid));
                    });
    if (needs_.links) rows_.copy(calls.correlation, batch.integers("correlationId"));
    if (needs_.statuses) rows_.copy(calls.status, batch.integers("returnValue"));
    if (needs_.arguments) {
      rows_.copy(calls.external_id, batch.integers("externalId"));
      rows_.translate(calls.arguments, batch.integers("arguments"),
                      [&](int64_t id) { return argument_set(batch.source, id); });
    }
  }

 private:
  void name_callbacks(const Batch& batch) {
    const ApiKind kind =
        batch.schema == &activity::Runtime::schema ? ApiKind::kRuntime : ApiKind::kDriver;
    rows_.fill(trace_.api_calls.kind, kind);
    rows_.translate(trace_.api_calls.name, batch.integers("cbid"), [&](int64_t id) {
      return names_.get({static_cast<uint32_t>(kind), low_word(id)},
                        [&] { return trace_.strings.intern(api_call_name(kind, low_word(id))); });
    });
  }

  void add_names(const Batch& batch) {
    rows_.translate(trace_.api_calls.kind, batch.integers("kind"),
                    [](int64_t kind) { return kind == 0 ? ApiKind::kRuntime : ApiKind::kDriver; });
    rows_.translate(trace_.api_calls.name, batch.integers("name"), [&](int64_t id) {
      const StringId name = registry_.name(batch.source, {id});
      return plain_names_.get(name.value, [&] {
        return trace_.strings.intern(without_api_suffixes(trace_.strings[name]));
      });
    });
  }

  TimedRows rows_;
  KeyMap<Key<2>, StringId> names_;
  KeyMap<uint64_t, StringId> plain_names_;
};

}  // namespace

std::unique_ptr<Importer> make_api_call_importer(const Importer::Context& context) {
  return std::make_unique<ApiCallImporter>(context);
}

}  // namespace kernlane
