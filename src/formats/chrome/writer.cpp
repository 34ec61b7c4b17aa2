#include "formats/chrome/writer.h"

#include <fmt/compile.h>
#include <simdjson.h>

#include <map>
#include <set>

#include "base/unicode_text.h"
#include "formats/export/description.h"
#include "model/event_tables.h"

namespace kernlane::chrome {
namespace {

std::string json_string(std::string_view value) {
  std::string text;
  append_json_string(value, text);
  return text;
}

void append_number(auto number, std::string& text) {
  const fmt::format_int digits(number);
  text.append(digits.data(), digits.size());
}

// Perfetto multiplies microseconds by 1000 as doubles, and truncates: 1.001 becomes 1000 ns. Where
// that would happen, a tenth of a nanosecond is added.
void append_microseconds(uint64_t nanos, std::string& text) {
  const auto survives = [](uint64_t value) {
    const auto real = static_cast<double>(value);
    return real / 1000 * 1000 >= real;
  };
  const uint64_t fraction = nanos % 1000;
  append_number(nanos / 1000, text);
  const size_t point = text.size();
  append_number(1000 + fraction, text);
  text[point] = '.';
  if (!survives(nanos) || !survives(fraction)) text += '1';
}

// For each of the trace's strings, whether it is an argument's value that can be written as it is.
std::vector<bool> find_json_values(const Trace& trace) {
  constexpr size_t kMostDepth = 64;
  simdjson::dom::parser parser;
  if (parser.allocate(0, kMostDepth) != simdjson::SUCCESS) throw std::bad_alloc();
  std::vector<bool> seen(trace.strings.size());
  std::vector<bool> valid(trace.strings.size());
  for (const ArgumentId id : trace.arguments.ids()) {
    const StringId value = trace.arguments.value[id];
    if (trace.arguments.kind[id] == ArgumentKind::kText || !value.valid() || seen[value.value])
      continue;
    const std::string_view text = trace.strings[value];
    seen[value.value] = true;
    valid[value.value] = parser.parse(text.data(), text.size()).error() == simdjson::SUCCESS;
  }
  return valid;
}

// Kineto has one list for the file, so the first GPU with each number stands for the others.
std::string device_properties(const Trace& trace) {
  std::map<uint32_t, std::string_view> names;
  for (const DeviceId device : trace.devices.ids()) {
    if (trace.devices.name[device].valid())
      names.emplace(trace.devices.ordinal[device], trace.strings[trace.devices.name[device]]);
  }
  std::string text;
  const auto add = [&](SourceId /*source*/, const auto& row) {
    const auto name = names.extract(row.id);
    if (name.empty()) return;
    text += fmt::format(R"({}{{"id":{},"name":{})", text.empty() ? "\n" : ",\n", row.id,
                        json_string(name.mapped()));
    const std::initializer_list<std::pair<std::string_view, uint64_t>> numbers = {
        {"totalGlobalMem", row.globalMemorySize},
        {"computeMajor", row.computeCapabilityMajor},
        {"computeMinor", row.computeCapabilityMinor},
        {"maxThreadsPerBlock", row.maxThreadsPerBlock},
        {"maxThreadsPerMultiprocessor",
         uint64_t{row.maxWarpsPerMultiprocessor} * row.numThreadsPerWarp},
        {"regsPerBlock", row.maxRegistersPerBlock},
        {"regsPerMultiprocessor", row.maxRegistersPerMultiprocessor},
        {"warpSize", row.numThreadsPerWarp},
        {"sharedMemPerBlock", row.maxSharedMemoryPerBlock},
        {"sharedMemPerMultiprocessor", row.maxSharedMemoryPerMultiprocessor},
        {"numSms", row.numMultiprocessors}};
    for (const auto& [key, number] : numbers) text += fmt::format(R"(,"{}":{})", key, number);
    text += '}';
  };
  trace.for_each_detail<activity::Device>(add);
  trace.for_each_detail<event::Gpu>(add);
  return text;
}

// A file has one rank, so several are told only by their processes' names.
std::string distributed_info(const Trace& trace) {
  std::set<uint32_t> ranks(trace.processes.rank.begin(), trace.processes.rank.end());
  ranks.erase(kNoNumber);
  if (ranks.size() != 1) return "";
  return fmt::format("\"distributedInfo\":{{\"rank\":{}}},\n", *ranks.begin());
}

std::string heading(const Export& exported) {
  std::string metadata;
  for (const auto& [name, value] : exported.metadata())
    metadata += fmt::format("{}\n{}:{}", metadata.empty() ? "" : ",", json_string(name),
                            json_string(value));
  return fmt::format(
      "{{\n\"schemaVersion\":1,\n\"deviceProperties\":[{}],\n{}\"otherData\":{{{}}},\n"
      "\"displayTimeUnit\":\"ns\",\n\"baseTimeNanoseconds\":{},\n\"traceEvents\":[",
      device_properties(exported.trace), distributed_info(exported.trace), metadata, exported.base);
}

// The events that name and order processes and rows. Like all events, each starts with a comma.
std::string names_of_tracks(const Export& exported) {
  const Trace& trace = exported.trace;
  std::string text;
  const auto add = [&](std::string_view what, uint32_t pid, uint32_t tid, std::string_view key,
                       const auto& value) {
    text += fmt::format(
        ",\n"
        R"({{"ph":"M","name":"{}","pid":{},"tid":{},"ts":0,"args":{{"{}":{}}}}})",
        what, pid, tid, key, value);
  };
  std::map<ProcessId, std::set<DeviceId>> groups;
  for (const Track& track : exported.tracks)
    groups[track.process].insert({DeviceId{}, track.device});
  for (const CounterTrack& track : exported.counters)
    groups[track.process].insert({DeviceId{}, track.device});
  for (size_t order = 0; const auto& [process, devices] : groups) {
    const std::string name = exported.process_name(process);
    const size_t host_order = std::exchange(order, order + devices.size());
    for (size_t gpu_order = host_order + 1; const DeviceId device : devices) {
      const uint32_t pid = exported.numbering.pid(process, device);
      const bool is_gpu = device.valid();
      add("process_name", pid, pid, "name",
          json_string(is_gpu ? title_of(trace, device) + " of " + name : name));
      add("process_labels", pid, pid, "labels",
          json_string(is_gpu ? fmt::format("GPU {}", trace.devices.ordinal[device]) : "CPU"));
      add("process_sort_index", pid, pid, "sort_index", is_gpu ? gpu_order++ : host_order);
    }
  }
  for (size_t index = 0, order = 0; index < exported.tracks.size(); ++index) {
    const Track& track = exported.tracks[index];
    const uint32_t pid = exported.numbering.pid(track.process, track.device);
    for (uint32_t row = 0; row < track.rows; ++row) {
      const uint32_t tid = exported.numbering.tid(index, row);
      // Viewers put the tid after the name.
      if (track.name != fmt::format("thread {}", tid))
        add("thread_name", pid, tid, "name",
            json_string(row == 0 ? track.name : fmt::format("{}, row {}", track.name, row + 1)));
      add("thread_sort_index", pid, tid, "sort_index", order++);
    }
  }
  return text;
}

class SliceWriter {
 public:
  SliceWriter(const Export& exported, const std::vector<bool>& is_json, size_t track,
              std::string& text)
      : export_(exported),
        is_json_(is_json),
        track_(track),
        pid_(exported.numbering.pid(exported.tracks[track].process, exported.tracks[track].device)),
        text_(text) {}

  void add(const Slice& slice, const Description& description) {
    text_ += description.is_instant ? ",\n"
                                      R"({"ph":"i","s":"t","cat":")"
                                    : ",\n"
                                      R"({"ph":"X","cat":")";
    text_.append(description.category).append(R"(","name":)");
    append_json_string(description.name, text_);
    append_place(slice, slice.start);
    if (!description.is_instant) {
      text_ += R"(,"dur":)";
      append_microseconds(export_.since_base(slice.end) - export_.since_base(slice.start), text_);
    }
    text_ += R"(,"args":{)";
    for (const Description::Argument& argument : description.arguments) {
      if (&argument != description.arguments.data()) text_ += ',';
      append_json_string(argument.key, text_);
      text_ += ':';
      std::visit([&](const auto& value) { append_value(value); }, argument.value);
    }
    text_ += "}}";
    add_arrows(slice);
  }

 private:
  void append_place(const Slice& slice, Nanos time) {
    text_ += R"(,"pid":)";
    append_number(pid_, text_);
    text_ += R"(,"tid":)";
    append_number(export_.numbering.tid(track_, slice.row), text_);
    text_ += R"(,"ts":)";
    append_microseconds(export_.since_base(time), text_);
  }

  void append_value(int64_t value) { append_number(value, text_); }
  void append_value(std::string_view value) { append_json_string(value, text_); }
  void append_value(const Dimensions& sizes) {
    fmt::format_to(std::back_inserter(text_), FMT_COMPILE("[{},{},{}]"), sizes[0], sizes[1],
                   sizes[2]);
  }
  void append_value(Description::Stored stored) {
    const std::string_view value = export_.trace.strings[stored.text];
    if (stored.kind == ArgumentKind::kText || value.empty() || !is_json_[stored.text.value])
      return append_value(value);
    // In valid JSON, a line break is only a space.
    std::ranges::replace_copy_if(
        value, std::back_inserter(text_),
        [](char letter) { return letter == '\n' || letter == '\r'; }, ' ');
  }

  // An end is tied to the slice that its row began last, so it follows that slice at once.
  void add_arrows(const Slice& slice) {
    for (const GpuOpId op : export_.launched_by(slice))
      add_arrow_end(slice, op, slice.start, export_.arrow_to(op) != Arrow::kBackward);
    if (slice.table != SliceTable::kGpuOps) return;
    const GpuOpId op{slice.record};
    const Arrow arrow = export_.arrow_to(op);
    if (arrow == Arrow::kNone) return;
    const Nanos launch = export_.trace.api_calls.start[export_.trace.gpu_ops.launch[op]];
    add_arrow_end(slice, op, arrow == Arrow::kToMiddle ? launch : slice.start,
                  arrow == Arrow::kBackward);
  }

  // Kineto's id is the correlation, which processes and the kernels of a graph share.
  void add_arrow_end(const Slice& slice, GpuOpId op, Nanos time, bool is_tail) {
    text_ += is_tail ? ",\n"
                       R"({"ph":"s")"
                     : ",\n"
                       R"({"ph":"f","bp":"e")";
    text_ += R"(,"cat":"ac2g","name":"ac2g","id":)";
    append_number(op.value + 1, text_);
    append_place(slice, time);
    text_ += '}';
  }

  const Export& export_;
  const std::vector<bool>& is_json_;
  size_t track_;
  uint32_t pid_;
  std::string& text_;
};

void append_points(const Export& exported, const CounterTrack& track,
                   std::span<const CounterTrack::Point> points, std::string& text) {
  const uint32_t pid = exported.numbering.pid(track.process, track.device);
  const std::string start = fmt::format(
      ",\n"
      R"({{"ph":"C","name":{},"pid":{},"tid":{},"ts":)",
      json_string(track.name), pid, pid);
  const std::string key = json_string(track.unit.empty() ? "value" : track.unit);
  for (const CounterTrack::Point& point : points) {
    text += start;
    append_microseconds(exported.since_base(point.time), text);
    fmt::format_to(std::back_inserter(text), FMT_COMPILE(R"(,"args":{{{}:{}}}}})"), key,
                   point.value);
  }
}

}  // namespace

void write_trace(const Export& exported, Output& output) {
  output.write(heading(exported));
  if (const std::string names = names_of_tracks(exported); !names.empty())
    output.write(std::string_view(names).substr(1));
  const std::vector<bool> is_json = find_json_values(exported.trace);
  exported.write_slices(
      [&](size_t track, std::span<const Slice> slices, std::string& text) {
        Describer describer(exported, track);
        SliceWriter writer(exported, is_json, track, text);
        for (const Slice& slice : slices) writer.add(slice, describer.describe(slice));
      },
      output);
  exported.write_points(
      [&](size_t counter, std::span<const CounterTrack::Point> points, std::string& text) {
        append_points(exported, exported.counters[counter], points, text);
      },
      output);
  output.write("\n]\n}\n");
}

}  // namespace kernlane::chrome
