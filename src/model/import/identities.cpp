// Imports what names things: sources, strings, processes, threads, devices and streams.

#include <map>
#include <set>

#include "model/activity.h"
#include "model/blobs.h"
#include "model/import/importer.h"
#include "model/meta.h"

namespace kernlane {
namespace {

using namespace activity;

class IdentityImporter final : public Importer {
 public:
  using Importer::Importer;

  Wanted wanted(const TableSchema& table) const override {
    if (&table == &Device::schema) return Wanted::only({"id", "name"});
    return is_one_of<StringTable, Name, meta::Source, meta::Window, meta::Note, meta::SourceEnd>(
               table)
               ? Wanted::everything()
               : Wanted{};
  }

  void consume(const Batch& batch) override {
    Source& source = trace_.sources[batch.source.value];
    if (batch.schema == &StringTable::schema) {
      for (const auto& row : Rows<StringTable>(batch))
        registry_.define_string(batch.source, row._id_, row.value);
    } else if (batch.schema == &Name::schema) {
      for (const auto& row : Rows<Name>(batch)) add_name(batch.source, row);
    } else if (batch.schema == &Device::schema) {
      for (const auto& row : Rows<Device>(batch)) {
        const DeviceId device = registry_.device(batch.source, row.id);
        trace_.devices.name[device] = registry_.string(batch.source, row.name);
      }
    } else if (batch.schema == &meta::Source::schema) {
      for (const auto& row : Rows<meta::Source>(batch)) {
        source.name = row.name;
        source.format = row.format;
        source.version = row.version;
        source.host = row.host;
      }
    } else if (batch.schema == &meta::Window::schema) {
      for (const auto& row : Rows<meta::Window>(batch)) {
        source.window = source.window.clipped_to({row.from, row.to});
      }
    } else if (batch.schema == &meta::Note::schema) {
      for (const auto& row : Rows<meta::Note>(batch)) {
        if (known_notes_.emplace(row.text).second) trace_.notes.emplace_back(row.text);
      }
    } else {
      source.ended = true;
    }
  }

  // A name that was given in context 0 is that of the stream with its number in any context.
  void finish() override {
    Streams& streams = trace_.streams;
    for (const StreamId stream : streams.ids()) {
      const auto named = stream_names_.find({streams.process[stream], streams.number[stream]});
      if (named != stream_names_.end()) streams.name[stream] = named->second;
    }
  }

 private:
  void add_name(SourceId source, const Name& row) {
    const ObjectId object = decode_object_id(row.objectKind, row.objectId);
    const StringId name = registry_.string(source, row.name);
    // Each id is found first, because finding it can grow the column that is then written.
    if (object.kind == ObjectKind::kProcess) {
      const ProcessId process = registry_.process(source, object.process);
      trace_.processes.command[process] = name;
    } else if (object.kind == ObjectKind::kThread) {
      const ThreadId thread = registry_.thread(source, object.process, object.thread);
      trace_.threads.name[thread] = name;
    } else if (object.kind == ObjectKind::kDevice) {
      const DeviceId device = registry_.device(source, object.device);
      trace_.devices.label[device] = name;
    } else if (object.kind == ObjectKind::kStream && object.context == 0) {
      stream_names_[{registry_.process(source), object.stream}] = name;
    } else if (object.kind == ObjectKind::kStream) {
      const StreamId stream = registry_.stream(source, object.context, object.stream);
      trace_.streams.name[stream] = name;
    }
  }

  std::set<std::string> known_notes_;
  std::map<std::pair<ProcessId, uint32_t>, StringId> stream_names_;
};

}  // namespace

std::unique_ptr<Importer> make_identity_importer(const Importer::Context& context) {
  return std::make_unique<IdentityImporter>(context);
}

}  // namespace kernlane
