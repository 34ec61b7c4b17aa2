#include "formats/nvprof/activity_rows.h"

#include <array>
#include <cstring>

#include "formats/nvprof/callback_ids.h"
#include "model/activity.h"
#include "model/blobs.h"
#include "model/names.h"

namespace kernlane::nvprof {
namespace {

using enum IdKind;

struct IdColumn {
  std::string_view table;  // Empty for any.
  std::string_view column;
  IdKind kind;
};

constexpr auto kIdColumns = std::to_array<IdColumn>({
    {"", "correlationId", kCorrelation},
    {"", "runtimeCorrelationId", kCorrelation},
    {"MARKER", "id", kMarker},
    {"MARKER_DATA", "id", kMarker},
    {"", "processId", kProcess},
    {"", "cuProcessId", kProcess},
    {"RUNTIME", "threadId", kThread},
    {"DRIVER", "threadId", kThread},
    {"INTERNAL_LAUNCH_API", "threadId", kThread},
    {"", "cuThreadId", kThread},
    {"DEVICE", "id", kDevice},
    {"", "deviceId", kDevice},
    {"", "srcDeviceId", kDevice},
    {"", "dstDeviceId", kDevice},
    {"", "endDeviceId", kDevice},
    {"", "cuDeviceId", kDevice},
    {"", "srcId", kDevice},
    {"", "dstId", kDevice},
    {"", "contextId", kContext},
    {"", "srcContextId", kContext},
    {"", "dstContextId", kContext},
    {"", "endContextId", kContext},
    {"", "cuContextId", kContext},
    {"", "parentContextId", kContext},
    {"", "streamId", kStream},
    {"", "cuStreamId", kStream},
    {"", "nullStreamId", kStream},
    {"MODULE", "id", kModule},
    {"", "moduleId", kModule},
    {"FUNCTION", "id", kFunction},
    {"", "functionId", kFunction},
    {"SOURCE_LOCATOR", "id", kSourceLine},
    {"", "sourceLocatorId", kSourceLine},
});

std::optional<IdKind> id_kind_of(std::string_view table, std::string_view column) {
  for (const IdColumn& entry : kIdColumns) {
    if (entry.column == column && (entry.table.empty() || entry.table == table)) return entry.kind;
  }
  return std::nullopt;
}

// In the column of one device, a unified-memory record may have the CPU or a set of devices.
bool holds_device(std::string_view column, int64_t counter_kind) {
  using enum DeviceEventKind;
  const auto kind = static_cast<DeviceEventKind>(counter_kind);
  if (column == "srcId") return kind != kHostToDevice && kind != kCpuFault && kind != kThrashing;
  if (column == "dstId")
    return kind == kHostToDevice || kind == kDeviceToDevice || kind == kRemoteMap;
  return true;
}

class Rewriter {
 public:
  Rewriter(Draft& draft, const Batch& batch)
      : draft_(draft),
        batch_(batch),
        pids_(batch.integers("processId")),
        is_lone_profile_(draft.survey.is_one_profile()) {}

  void rewrite(BatchColumn& column) {
    const FieldSchema* field = batch_.schema->find(column.info.name);
    if (field == nullptr || column.info.storage != storage_of(field->type)) return;
    if (field->type == FieldType::kString) return rename(column);
    if (is_lone_profile_) return;
    if (field->type == FieldType::kTime) {
      for (int64_t& time : column.values) time = draft_.numbering.time(batch_.source, time);
    } else if (field->name == "objectId") {
      renumber_objects(column);
    } else if (field->name == "cbid") {
      use_older_callbacks(column);
    } else if (const auto kind = id_kind_of(batch_.table, field->name)) {
      renumber(column, *kind);
    }
    if (field->type == FieldType::kU32) {
      for (int64_t& value : column.values) value = static_cast<int32_t>(value);
    }
  }

 private:
  void rename(BatchColumn& column) {
    const bool needs_name = !is_lone_profile_ && batch_.table.ends_with("KERNEL");
    StringTable& strings = draft_.strings;
    for (int64_t& id : column.values)
      id = (needs_name ? strings.name(batch_.source, {id}) : strings.id(batch_.source, {id})).id;
  }

  void renumber(BatchColumn& column, IdKind kind) {
    const auto counter_kinds = batch_.integers("counterKind");
    for (size_t row = 0; row < batch_.rows; ++row) {
      if (!holds_device(column.info.name, counter_kinds[row])) continue;
      const Owner owner{batch_.source, static_cast<uint32_t>(pids_[row])};
      int64_t& id = column.values[row];
      id = column.info.name == "processId"
               ? draft_.numbering.pid(owner)
               : draft_.numbering.id(owner, kind, static_cast<uint32_t>(id));
    }
  }

  void renumber_objects(BatchColumn& column) {
    static constexpr std::array kOnHost = {kProcess, kThread};
    static constexpr std::array kOnDevice = {kDevice, kContext, kStream};
    const auto kinds = batch_.integers("objectKind");
    for (size_t row = 0; row < batch_.rows; ++row) {
      const int64_t kind = kinds[row];
      if (kind < 1 || kind > static_cast<int64_t>(ObjectKind::kStream)) continue;
      const auto count = static_cast<size_t>(kind);
      const auto parts = count <= kOnHost.size()
                             ? std::span<const IdKind>(kOnHost).first(count)
                             : std::span<const IdKind>(kOnDevice).first(count - kOnHost.size());
      const std::string_view blob = column.bytes_at(row);
      char* bytes = column.bytes.data() + (blob.data() - column.bytes.data());
      for (size_t part = 0; part < std::min(parts.size(), blob.size() / 4); ++part) {
        const uint32_t id =
            draft_.numbering.id({batch_.source}, parts[part], blob_u32(blob, part * 4));
        std::memcpy(bytes + (part * 4), &id, sizeof id);
      }
    }
  }

  // CUDA 13 gave new ids to some functions that nvprof knows by their old ones.
  void use_older_callbacks(BatchColumn& column) {
    if (!is_one_of<activity::Runtime, activity::Driver>(*batch_.schema)) return;
    const ApiKind kind =
        batch_.schema == &activity::Runtime::schema ? ApiKind::kRuntime : ApiKind::kDriver;
    for (int64_t& id : column.values) {
      const Callback stated{kind, static_cast<uint32_t>(id)};
      if (stated.is_known_to_nvprof()) continue;
      const Callback first = find_callback(api_call_name(kind, stated.id)).value_or(stated);
      if (first.kind == kind && first.is_known_to_nvprof()) {
        id = first.id;
      } else {
        ++draft_.altered[kNewCalls];
      }
    }
  }

  Draft& draft_;
  const Batch& batch_;
  std::span<const int64_t> pids_;
  bool is_lone_profile_;
};

}  // namespace

void add_activity(Draft& draft, const Batch& batch) {
  Batch rewritten = batch.copy();
  Rewriter rewriter(draft, batch);
  for (BatchColumn& column : rewritten.columns) rewriter.rewrite(column);
  draft.file.insert(rewritten);
}

}  // namespace kernlane::nvprof
