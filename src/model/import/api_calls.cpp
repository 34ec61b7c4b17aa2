// Imports runtime and driver calls.

#include "model/activity.h"
#include "model/import/importer.h"
#include "model/import/timed_rows.h"
#include "model/names.h"

namespace kernlane {
namespace {

class ApiCallImporter final : public Importer {
 public:
  using Importer::Importer;

  Wanted wanted(const TableSchema& table) const override {
    if (!is_one_of<activity::Runtime, activity::Driver>(table)) return {};
    Wanted wanted = Wanted::only({"start", "end", "cbid", "processId", "threadId"});
    if (needs_.links) wanted.columns.emplace_back("correlationId");
    if (needs_.statuses) wanted.columns.emplace_back("returnValue");
    return wanted;
  }

  void consume(const Batch& batch) override {
    ApiCalls& calls = trace_.api_calls;
    const ApiKind kind =
        batch.schema == &activity::Runtime::schema ? ApiKind::kRuntime : ApiKind::kDriver;
    rows_.choose(batch);
    trace_.losses.add(loss::kUntimedApiCall, rows_.left_out());

    rows_.copy(calls.start, batch.integers("start"));
    rows_.copy(calls.end, batch.integers("end"));
    rows_.fill(calls.kind, kind);
    rows_.translate(calls.name, batch.integers("cbid"), [&](int64_t id) {
      return names_.get({static_cast<uint32_t>(kind), low_word(id)},
                        [&] { return trace_.strings.intern(api_call_name(kind, low_word(id))); });
    });
    rows_.translate(calls.thread, batch.integers("processId"), batch.integers("threadId"),
                    [&](int64_t pid, int64_t tid) {
                      return registry_.thread(batch.source, low_word(pid), low_word(tid));
                    });
    if (needs_.links) rows_.copy(calls.correlation, batch.integers("correlationId"));
    if (needs_.statuses) rows_.copy(calls.status, batch.integers("returnValue"));
  }

 private:
  TimedRows rows_;
  KeyMap<Key<2>, StringId> names_;
};

}  // namespace

std::unique_ptr<Importer> make_api_call_importer(const Importer::Context& context) {
  return std::make_unique<ApiCallImporter>(context);
}

}  // namespace kernlane
