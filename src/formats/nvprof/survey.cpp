#include "formats/nvprof/survey.h"

#include <charconv>

#include "formats/nvprof/layout.h"
#include "model/blobs.h"
#include "model/event_tables.h"
#include "model/meta.h"

namespace kernlane::nvprof {
namespace {

// The first to hold all that events become. Every nvprof since CUDA 12.1 reads it.
constexpr int kEventVersion = 18;
// The last that is known to have added a column.
constexpr int kFullVersion = 26;

int version_for(const SourceFacts& source) {
  if (source.version.starts_with("CUPTI")) return kFullVersion;
  if (!source.is_profile()) return kEventVersion;
  int stated = 0;
  std::from_chars(source.version.data(), source.version.data() + source.version.size(), stated);
  return stated <= 0 || stated > kNewestVersion ? kFullVersion
                                                : std::max(stated, kOldestWrittenVersion);
}

void add_pid(SourceFacts& source, uint32_t pid) {
  if (pid == 0 || pid == kNoNumber) return;
  if (source.own_pid == kNoNumber) source.own_pid = pid;
  source.correlations_by_pid.try_emplace(pid);
}

void add_correlations(SourceFacts& source, const Batch& batch) {
  const bool has_pids = batch.find("processId") != nullptr;
  const bool is_gpu_work =
      is_one_of<event::Kernel, event::Copy, event::Set, event::Graph>(*batch.schema);
  const auto pids = batch.integers("processId");
  const auto ids = batch.integers("correlationId");
  for (size_t first = 0, end = 0; first < batch.rows; first = end) {
    IdSpan span;
    for (; end < batch.rows && pids[end] == pids[first]; ++end) {
      const auto id = static_cast<uint32_t>(ids[end]);
      if (id != 0 && id != kNoNumber) span.include({id, id});
    }
    const uint32_t pid = has_pids ? static_cast<uint32_t>(pids[first]) : kNoNumber;
    add_pid(source, pid);
    source.correlations_by_pid[pid == 0 ? kNoNumber : pid].include(span);
    if (is_gpu_work && pid != kNoNumber) source.names_gpu_owners = true;
  }
}

void add_objects(SourceFacts& source, const Batch& batch) {
  // A marker has the columns of a name.
  for (const auto& row : Rows<activity::Name>(batch)) {
    const ObjectId object = decode_object_id(row.objectKind, row.objectId);
    add_pid(source, object.process);
    if (batch.schema == &activity::Name::schema && object.kind == ObjectKind::kProcess)
      source.names_process = true;
  }
}

void add_markers(SourceFacts& source, const Batch& batch) {
  if (batch.schema == &activity::Name::schema) return;
  for (const int64_t id : batch.integers("id"))
    source.markers.include({static_cast<uint32_t>(id), static_cast<uint32_t>(id)});
}

class Surveyor final : public RecordSink {
 public:
  explicit Surveyor(Survey& survey) : survey_(survey) {}

  Wanted wanted(std::string_view table) const override {
    const TableSchema* schema = find_table(table);
    if (schema == nullptr || schema == &event::Argument::schema) return {};
    if (is_one_of<meta::Source, meta::ClockShift>(*schema)) return Wanted::everything();
    if (schema == &activity::StringTable::schema) return Wanted::only({"_id_"});
    Wanted wanted =
        Wanted::only({"processId", "correlationId", "objectKind", "objectId", "id", "pid"});
    wanted.add(RowTimes::columns_of(schema));
    return wanted;
  }

  void consume(const Batch& batch) override {
    SourceFacts& source = survey_.sources[batch.source];
    if (batch.schema == nullptr || batch.rows == 0) return;
    const TableSchema& table = *batch.schema;
    if (meta::is_meta(table)) return describe(source, batch);
    source.earliest = std::min(source.earliest, RowTimes(batch).bounds().start);
    if (is_timeline(table)) {
      survey_.has_timeline = true;
      for (const int64_t pid : batch.integers("pid")) add_pid(source, static_cast<uint32_t>(pid));
    } else if (&table == &activity::StringTable::schema) {
      survey_.highest_string_id =
          std::max(survey_.highest_string_id, std::ranges::max(batch.integers("_id_")));
    } else if (is_one_of<activity::Name, activity::Marker, activity::MarkerData>(table)) {
      add_objects(source, batch);
      add_markers(source, batch);
    } else if (!is_one_of<event::Naming, event::Gpu>(table)) {  // These name idle processes too.
      survey_.has_events = survey_.has_events || !is_activity(table);
      add_correlations(source, batch);
    }
  }

 private:
  static void describe(SourceFacts& source, const Batch& batch) {
    if (batch.schema == &meta::Source::schema) {
      for (const auto& row : Rows<meta::Source>(batch)) {
        source.format = row.format;
        source.version = row.version;
      }
    } else if (batch.schema == &meta::ClockShift::schema) {
      for (const auto& row : Rows<meta::ClockShift>(batch)) source.shift = row.offset;
    } else if (batch.schema == &meta::SourceEnd::schema) {
      source.ended = true;
    }
  }

  Survey& survey_;
};

}  // namespace

int Survey::version() const {
  int newest = kOldestWrittenVersion;
  for (const auto& [id, source] : sources) newest = std::max(newest, version_for(source));
  return newest;
}

size_t Survey::process_count() const {
  size_t count = 0;
  for (const auto& [id, source] : sources) {
    const auto& pids = source.correlations_by_pid;
    count += source.names_gpu_owners ? pids.size() - pids.count(kNoNumber) : 1;
  }
  return count;
}

Survey survey_of(const RecordSupply& supply) {
  Survey survey;
  Surveyor surveyor(survey);
  supply(surveyor);
  return survey;
}

}  // namespace kernlane::nvprof
