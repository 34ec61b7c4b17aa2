// Makes a stream like that of Arm NN 20.08, and takes it in by each way that is measured.
//
// usage: armnn-stream write FILE INFERENCES
//        armnn-stream read|tables|api FILE
//
// `read` prints the number of bytes. The others print the number of events.

#include <fmt/format.h>

#include <array>
#include <fstream>
#include <functional>
#include <stdexcept>

#include "armnn_encoder.h"
#include "formats/detect.h"
#include "kernlane/timeline.h"
#include "model/timeline_tables.h"

namespace kernlane {
namespace {

namespace wire = test::wire;

constexpr size_t kChunkSize = size_t{256} << 10;
constexpr std::array<std::string_view, 7> kLayers = {"image", "conv1",   "relu1", "pool1",
                                                     "fc1",   "softmax", "scores"};

// Arm NN's GUID for a label or an event class.
uint64_t hash_of(std::string_view text) { return std::hash<std::string_view>()(text) | 1ULL << 63; }

class Runtime {
 public:
  Runtime() {
    stream_.greet();
    const wire::Counter runs{4, 4, "Inferences run", "The number of inferences run", "inferences"};
    stream_.add(wire::kCounterDirectory,
                wire::counter_directory({}, {.categories = {{"ArmNN_Runtime", {runs}}}}));
    stream_.add(wire::kSelection, wire::selection({}, 10'000, {4}));
    for (const char* text : {"name", "type", "backendId", "child", "execution_of", "processId",
                             "layer", "workload", "network", "connection", "inference",
                             "workload_execution", "start_of_life", "end_of_life"})
      label(text);
    messages_.event_class(start_, hash_of("start_of_life"))
        .event_class(end_, hash_of("end_of_life"));
    load_network();
  }

  void infer() {
    const uint64_t inference = entity("inference");
    link(timeline::kRetentionLink, network_, inference, "execution_of");
    event(inference, start_);
    for (size_t layer = 0; layer < kLayers.size(); ++layer) {
      const uint64_t work = is_input_or_output(layer) ? workload(layer) : workloads_[layer];
      const uint64_t execution = entity("workload_execution");
      link(timeline::kRetentionLink, inference, execution, "child");
      link(timeline::kRetentionLink, work, execution, "execution_of");
      event(execution, start_);
      event(execution, end_);
    }
    event(inference, end_);
    stream_.add(wire::kMessages, messages_.take());
    if (++unsampled_ == 10) sample();
  }

  void sample() {
    stream_.add(wire::kPeriodic, wire::capture({}, {now_}, {{4, std::exchange(unsampled_, 0)}}));
  }

  std::string take() { return std::exchange(stream_.bytes, {}); }

 private:
  static bool is_input_or_output(size_t layer) { return layer == 0 || layer + 1 == kLayers.size(); }

  void load_network() {
    network_ = entity("network");
    event(network_, start_);
    link(timeline::kLabelLink, network_, label("4242"), "processId");
    for (size_t layer = 0; layer < kLayers.size(); ++layer) {
      layers_[layer] = entity("layer");
      link(timeline::kLabelLink, layers_[layer], label(kLayers[layer]), "name");
      link(timeline::kRetentionLink, network_, layers_[layer], "child");
      if (layer != 0)
        link(timeline::kRetentionLink, layers_[layer - 1], layers_[layer], "connection");
      if (!is_input_or_output(layer)) workloads_[layer] = workload(layer);
    }
    stream_.add(wire::kMessages, messages_.take());
  }

  uint64_t workload(size_t layer) {
    const uint64_t guid = entity("workload");
    link(timeline::kLabelLink, guid, label("CpuRef"), "backendId");
    link(timeline::kRetentionLink, layers_[layer], guid, "child");
    return guid;
  }

  uint64_t label(std::string_view text) {
    messages_.label(hash_of(text), text);
    return hash_of(text);
  }

  uint64_t entity(std::string_view type) {
    const uint64_t guid = next_guid_++;
    messages_.entity(guid);
    link(timeline::kLabelLink, guid, hash_of(type), "type");
    return guid;
  }

  void link(uint32_t kind, uint64_t head, uint64_t tail, std::string_view attribute) {
    messages_.relationship(kind, next_guid_++, head, tail, hash_of(attribute));
  }

  void event(uint64_t owner, uint64_t event_class) {
    const uint64_t guid = next_guid_++;
    now_ += 1000 + (now_ * 0x9e3779b97f4a7c15ULL >> 47);  // Uneven, and about 1 ms an inference.
    messages_.event(now_, 4242, guid);
    messages_.relationship(timeline::kExecutionLink, next_guid_++, owner, guid, event_class);
  }

  wire::Stream stream_;
  wire::Messages messages_{{}};
  uint64_t start_ = hash_of("ARMNN_PROFILING_SOL");
  uint64_t end_ = hash_of("ARMNN_PROFILING_EOL");
  uint64_t next_guid_ = 0;
  uint64_t now_ = 1'000'000'000'000;
  uint32_t unsampled_ = 0;
  uint64_t network_ = 0;
  std::array<uint64_t, kLayers.size()> layers_{};
  std::array<uint64_t, kLayers.size()> workloads_{};
};

size_t write_stream(const std::string& path, size_t inferences) {
  std::ofstream file;
  file.exceptions(std::ios::failbit | std::ios::badbit);
  file.open(path, std::ios::binary);
  Runtime runtime;
  for (size_t count = 1; count <= inferences; ++count) {
    runtime.infer();
    if (count % 100 == 0) file << runtime.take();
  }
  runtime.sample();
  file << runtime.take();
  file.close();
  return 1 + (inferences * 2 * (1 + kLayers.size()));
}

size_t read_chunks(const std::string& path, const std::function<void(std::string_view)>& visit) {
  std::ifstream file(path, std::ios::binary);
  std::string chunk(kChunkSize, '\0');
  size_t total = 0;
  while (file) {
    const auto size = static_cast<size_t>(file.read(chunk.data(), kChunkSize).gcount());
    visit({chunk.data(), size});
    total += size;
  }
  return total;
}

size_t decode_into_tables(const std::string& path) {
  struct EventCounter final : RecordSink {
    Wanted wanted(std::string_view /*table*/) const override { return Wanted::everything(); }
    void consume(const Batch& batch) override {
      if (batch.schema == &timeline::Event::schema) events += batch.rows;
    }
    size_t events = 0;
  } counter;
  open_reader(path)->read(counter, SourceId{0});
  return counter.events;
}

size_t decode_into_model(const std::string& path) {
  const auto check = [](KernlaneStatus status) {
    if (status != KERNLANE_OK) throw std::runtime_error(kernlane_status_message(status));
  };
  KernlaneTimeline* model = nullptr;
  check(kernlane_timeline_create(&model));
  read_chunks(path, [&](std::string_view bytes) {
    check(kernlane_timeline_feed(model, bytes.data(), bytes.size()));
  });
  size_t events = 0;
  check(kernlane_timeline_count(model, KERNLANE_TABLE_EVENTS, &events));
  check(kernlane_timeline_destroy(model));
  return events;
}

size_t run(const std::vector<std::string>& arguments) {
  if (arguments.size() == 3 && arguments[0] == "write")
    return write_stream(arguments[1], std::stoull(arguments[2]));
  if (arguments.size() == 2) {
    if (arguments[0] == "read") return read_chunks(arguments[1], [](std::string_view) {});
    if (arguments[0] == "tables") return decode_into_tables(arguments[1]);
    if (arguments[0] == "api") return decode_into_model(arguments[1]);
  }
  throw std::runtime_error("give write FILE INFERENCES, or read, tables or api and FILE");
}

}  // namespace
}  // namespace kernlane

int main(int argc, char** argv) {
  try {
    fmt::print("{}\n", kernlane::run({argv + 1, argv + argc}));
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "armnn-stream: %s\n", error.what());
    return 1;
  }
}
