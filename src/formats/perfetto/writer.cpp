#include "formats/perfetto/writer.h"

#include <fmt/core.h>
#include <tsl/robin_map.h>

#include <protozero/pbf_builder.hpp>

#include "base/parse.h"
#include "base/unicode_text.h"
#include "formats/export/description.h"
#include "formats/perfetto/fields.h"

namespace kernlane::perfetto {
namespace {

template <class Fields>
using Message = protozero::pbf_builder<Fields>;

template <class Fill>
void add_packet(std::string& bytes, const Fill& fill) {
  Message<TraceFile> file(bytes);
  Message<Packet> packet(file, TraceFile::kPacket);
  packet.add_uint32(Packet::kSequenceId, 1);
  fill(packet);
}

template <class Fill>
void add_event(Message<Packet>& packet, uint64_t time, uint64_t track, EventType type,
               const Fill& fill) {
  packet.add_uint64(Packet::kTimestamp, time);
  Message<TrackEvent> event(packet, Packet::kTrackEvent);
  event.add_enum(TrackEvent::kType, static_cast<int32_t>(type));
  event.add_uint64(TrackEvent::kTrackUuid, track);
  fill(event);
}

// Small, since every event has one: the processes, the counters, and then every row.
class Uuids {
 public:
  explicit Uuids(const Export& exported) : first_counter_(exported.trace.processes.size() + 1) {
    uint64_t next = first_counter_ + exported.counters.size();
    for (const Track& track : exported.tracks)
      first_rows_.push_back(std::exchange(next, next + track.rows));
  }

  static uint64_t of(ProcessId process) { return uint64_t{process.value} + 1; }
  uint64_t of_counter(size_t counter) const { return first_counter_ + counter; }
  uint64_t of_row(size_t track, uint32_t row) const { return first_rows_[track] + row; }

 private:
  uint64_t first_counter_;
  std::vector<uint64_t> first_rows_;
};

// The metadata, and the description of every track.
class Preamble {
 public:
  Preamble(const Export& exported, const Uuids& uuids) : export_(exported), uuids_(uuids) {}

  std::string build() && {
    add_packet(bytes_, [&](Message<Packet>& packet) { add_metadata(packet); });
    for (const ProcessId process : export_.trace.processes.ids()) {
      if (export_.shows(process)) add_process(process);
    }
    for (size_t track = 0; track < export_.tracks.size(); ++track) add_rows(track);
    for (size_t counter = 0; counter < export_.counters.size(); ++counter) add_counter(counter);
    return std::move(bytes_);
  }

 private:
  void add_metadata(Message<Packet>& packet) const {
    Message<ChromeEventBundle> bundle(packet, Packet::kChromeEvents);
    for (const auto& [name, value] : export_.metadata()) {
      Message<ChromeMetadata> entry(bundle, ChromeEventBundle::kMetadata);
      entry.add_string(ChromeMetadata::kName, valid_utf8(name));
      entry.add_string(ChromeMetadata::kStringValue, valid_utf8(value));
    }
  }

  template <class Fill>
  void add_track(uint64_t uuid, const Fill& fill) {
    add_packet(bytes_, [&](Message<Packet>& packet) {
      Message<TrackDescriptor> descriptor(packet, Packet::kTrackDescriptor);
      descriptor.add_uint64(TrackDescriptor::kUuid, uuid);
      fill(descriptor);
    });
  }

  void add_process(ProcessId id) {
    add_track(Uuids::of(id), [&](Message<TrackDescriptor>& descriptor) {
      Message<ProcessDescriptor> process(descriptor, TrackDescriptor::kProcess);
      process.add_uint32(ProcessDescriptor::kPid, export_.numbering.pid(id));
      process.add_string(ProcessDescriptor::kName, valid_utf8(export_.process_name(id)));
    });
  }

  void name_child(Message<TrackDescriptor>& descriptor, ProcessId process, DeviceId device,
                  const std::string& name) const {
    descriptor.add_uint64(TrackDescriptor::kParentUuid, Uuids::of(process));
    descriptor.add_string(
        TrackDescriptor::kName,
        valid_utf8(device.valid()
                       ? fmt::format("GPU {} {}", export_.trace.devices.ordinal[device], name)
                       : name));
  }

  // Perfetto draws the rows that share a name as one track.
  void add_rows(size_t index) {
    const Track& track = export_.tracks[index];
    const bool is_thread = track.kind == TrackKind::kThread;
    const std::string name = is_thread ? track.name + ", overlapping" : track.name;
    for (uint32_t row = 0; row < track.rows; ++row) {
      add_track(uuids_.of_row(index, row), [&](Message<TrackDescriptor>& descriptor) {
        if (!is_thread || row != 0)
          return name_child(descriptor, track.process, track.device, name);
        Message<ThreadDescriptor> thread(descriptor, TrackDescriptor::kThread);
        const uint32_t tid = export_.numbering.tid(index, 0);
        thread.add_uint32(ThreadDescriptor::kPid, export_.numbering.pid(track.process));
        thread.add_uint32(ThreadDescriptor::kTid, tid);
        // Perfetto puts the tid after the name.
        thread.add_string(ThreadDescriptor::kName, track.name == fmt::format("thread {}", tid)
                                                       ? "thread"
                                                       : valid_utf8(track.name));
      });
    }
  }

  void add_counter(size_t index) {
    const CounterTrack& track = export_.counters[index];
    add_track(uuids_.of_counter(index), [&](Message<TrackDescriptor>& descriptor) {
      name_child(descriptor, track.process, track.device, track.name);
      Message<CounterDescriptor> counter(descriptor, TrackDescriptor::kCounter);
      // Even if it is empty, since protozero leaves out a message without fields.
      counter.add_string(CounterDescriptor::kUnitName, valid_utf8(track.unit));
    });
  }

  const Export& export_;
  const Uuids& uuids_;
  std::string bytes_;
};

// Each run of slices interns its names afresh, so that runs can be written on any thread.
class SliceWriter {
 public:
  SliceWriter(const Export& exported, std::string& bytes) : export_(exported), bytes_(bytes) {
    add_packet(bytes_, [](Message<Packet>& packet) {
      packet.add_uint32(Packet::kSequenceFlags, kIncrementalStateCleared);
    });
  }

  // A slice's end follows its start at once. Perfetto sorts by time and keeps the file's order
  // within a time, which puts each end before the starts that touch it.
  void add(const Slice& slice, uint64_t track, const Description& description) {
    const bool has_end = slice.end != slice.start;
    const Arrow arrow =
        slice.table == SliceTable::kGpuOps ? export_.arrow_to(GpuOpId{slice.record}) : Arrow::kNone;
    const auto add_flow = [](Message<TrackEvent>& event, uint32_t op) {
      event.add_fixed64(TrackEvent::kFlowIds, uint64_t{op} + 1);
    };
    add_packet(bytes_, [&](Message<Packet>& packet) {
      packet.add_uint32(Packet::kSequenceFlags, kNeedsIncrementalState);
      add_event(packet, export_.since_base(slice.start), track,
                has_end ? EventType::kSliceBegin : EventType::kInstant,
                [&](Message<TrackEvent>& event) {
                  add_description(event, description);
                  for (const GpuOpId op : export_.launched_by(slice)) add_flow(event, op.value);
                  if (arrow == Arrow::kToStart || arrow == Arrow::kBackward)
                    add_flow(event, slice.record);
                });
      if (!new_names_.empty())
        packet.add_message(Packet::kInternedData, std::exchange(new_names_, {}));
    });
    if (!has_end) return;
    add_packet(bytes_, [&](Message<Packet>& packet) {
      add_event(packet, export_.since_base(slice.end), track, EventType::kSliceEnd,
                [&](Message<TrackEvent>& event) {
                  if (arrow == Arrow::kToMiddle) add_flow(event, slice.record);
                });
    });
  }

 private:
  uint64_t intern(InternedData table, std::string_view text) {
    auto& known = iids_[static_cast<size_t>(table) - 1];
    if (const auto found = known.find(text); found != known.end()) return found->second;
    const uint64_t iid = known.size() + 1;
    known.emplace(texts_.emplace_back(text), iid);
    Message<InternedData> data(new_names_);
    Message<InternedEntry> entry(data, table);
    entry.add_uint64(InternedEntry::kIid, iid);
    entry.add_string(InternedEntry::kName, valid_utf8(text));
    return iid;
  }

  void add_description(Message<TrackEvent>& event, const Description& description) {
    event.add_uint64(TrackEvent::kCategoryIids,
                     intern(InternedData::kCategories, description.category));
    event.add_uint64(TrackEvent::kNameIid, intern(InternedData::kEventNames, description.name));
    for (const Description::Argument& argument : description.arguments) {
      Message<DebugAnnotation> annotation(event, TrackEvent::kDebugAnnotations);
      annotation.add_uint64(DebugAnnotation::kNameIid,
                            intern(InternedData::kAnnotationNames, argument.key));
      std::visit([&](const auto& value) { add_value(annotation, value); }, argument.value);
    }
  }

  static void add_value(Message<DebugAnnotation>& annotation, int64_t value) {
    annotation.add_int64(DebugAnnotation::kInt, value);
  }

  static void add_value(Message<DebugAnnotation>& annotation, std::string_view text) {
    annotation.add_string(DebugAnnotation::kString, valid_utf8(text));
  }

  static void add_value(Message<DebugAnnotation>& annotation, const Dimensions& sizes) {
    annotation.add_string(DebugAnnotation::kString,
                          fmt::format("[{}, {}, {}]", sizes[0], sizes[1], sizes[2]));
  }

  // Lists stay text, which Perfetto would spread over a line for each element.
  void add_value(Message<DebugAnnotation>& annotation, Description::Stored stored) const {
    const std::string_view text = export_.trace.strings[stored.text];
    if (stored.kind != ArgumentKind::kNumber) return add_value(annotation, text);
    if (const auto whole = parse_whole<int64_t>(text)) return add_value(annotation, *whole);
    // A whole number of 64 bits keeps its digits as text.
    if (const auto real = parse_whole<double>(text);
        real && text.find_first_of(".eE") != std::string_view::npos)
      return annotation.add_double(DebugAnnotation::kDouble, *real);
    add_value(annotation, text);
  }

  const Export& export_;
  std::string& bytes_;
  std::array<tsl::robin_map<std::string_view, uint64_t>, 3> iids_;
  std::deque<std::string> texts_;
  std::string new_names_;
};

}  // namespace

void write_trace(const Export& exported, Output& output) {
  const Uuids uuids(exported);
  output.write(Preamble(exported, uuids).build());
  exported.write_slices(
      [&](size_t track, std::span<const Slice> slices, std::string& bytes) {
        Describer describer(exported, track);
        SliceWriter writer(exported, bytes);
        for (const Slice& slice : slices)
          writer.add(slice, uuids.of_row(track, slice.row), describer.describe(slice));
      },
      output);
  exported.write_points(
      [&](size_t counter, std::span<const CounterTrack::Point> points, std::string& bytes) {
        for (const CounterTrack::Point& point : points) {
          add_packet(bytes, [&](Message<Packet>& packet) {
            add_event(packet, exported.since_base(point.time), uuids.of_counter(counter),
                      EventType::kCounter, [&](Message<TrackEvent>& event) {
                        event.add_double(TrackEvent::kDoubleCounterValue, point.value);
                      });
          });
        }
      },
      output);
}

}  // namespace kernlane::perfetto
