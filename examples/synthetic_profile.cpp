// Writes a made-up profile of a small training loop, so that kernlane can be tried without a GPU.
// No program runs and nothing is measured.

#include <algorithm>
#include <array>
#include <exception>
#include <map>
#include <random>
#include <string>

#include "base/bytes.h"
#include "formats/klt/writer.h"
#include "model/activity.h"
#include "model/meta.h"

namespace {

using namespace kernlane;
using namespace kernlane::activity;

constexpr Nanos kMicrosecond = 1000;
constexpr uint32_t kProcess = 1000;
constexpr uint32_t kStream = 7;
constexpr SourceId kSource = SourceId::at(0);

// CUPTI's numbers.
enum Call : uint8_t { kMalloc = 20, kMemcpy = 31, kDeviceSynchronize = 165, kLaunchKernel = 211 };
enum MemoryCode : uint8_t { kPageable = 1, kOnDevice = 3 };
enum Direction : uint8_t { kToDevice = 1, kToHost = 2 };

class Simulation {
 public:
  // NOLINTNEXTLINE(bugprone-random-generator-seed): every run writes the same profile.
  Simulation() {
    add(meta::Source{"synthetic", "synthetic", ""});
    add(Name{.objectKind = 1,
             .objectId = owner(),
             .name = string("(synthetic example: no program ran)")});
    add(Device{.name = string("Synthetic GPU")});
  }

  void call(Call function, Nanos duration) {
    add(Runtime{.cbid = function,
                .start = host_,
                .end = host_ + duration,
                .processId = kProcess,
                .threadId = kProcess,
                .correlationId = ++correlation_});
    host_ += duration + vary(2 * kMicrosecond);
  }

  void launch(std::string_view kernel, Nanos usual_duration) {
    call(kLaunchKernel, vary(6 * kMicrosecond));
    const Nanos start = std::max(gpu_, host_) + kMicrosecond;
    gpu_ = start + vary(usual_duration);
    add(ConcurrentKernel{.registersPerThread = 32,
                         .start = start,
                         .end = gpu_,
                         .streamId = kStream,
                         .gridX = 512,
                         .gridY = 1,
                         .gridZ = 1,
                         .blockX = 256,
                         .blockY = 1,
                         .blockZ = 1,
                         .correlationId = correlation_,
                         .name = string(kernel)});
  }

  // A blocking copy at about 8 GB/s.
  void copy(Direction direction, uint64_t bytes) {
    const Nanos start = std::max(gpu_, host_) + (5 * kMicrosecond);
    gpu_ = start + vary(kMicrosecond + static_cast<Nanos>(bytes / 8));
    call(kMemcpy, gpu_ - host_);
    add(Memcpy{.copyKind = direction,
               .srcKind = direction == kToDevice ? kPageable : kOnDevice,
               .dstKind = direction == kToDevice ? kOnDevice : kPageable,
               .bytes = bytes,
               .start = start,
               .end = gpu_,
               .streamId = kStream,
               .correlationId = correlation_});
  }

  void synchronize() { call(kDeviceSynchronize, std::max<Nanos>(gpu_ - host_, 0) + kMicrosecond); }
  void work_on_host(Nanos usual_duration) { host_ += vary(usual_duration); }

  template <class Body>
  void range(std::string_view name, const Body& body) {
    const uint32_t id = ++markers_;
    add(Marker{.flags = 2,
               .timestamp = ++host_,
               .id = id,
               .objectKind = 2,
               .objectId = owner(),
               .name = string(name)});
    body();
    add(Marker{.flags = 4, .timestamp = ++host_, .id = id, .objectKind = 2, .objectId = owner()});
  }

  void write(Output& output) {
    klt::Writer writer(output);
    for (const auto& table : batches_) writer.consume(table.second);
    send_row(writer, kSource, meta::SourceEnd{});
    writer.finish();
    output.commit();
  }

 private:
  static std::string_view owner() {
    static constexpr std::array<uint32_t, 3> kProcessAndThread = {kProcess, kProcess, 0};
    return bytes_of(kProcessAndThread);
  }

  template <class Row>
  void add(const Row& row) {
    const auto [table, is_new] = batches_.try_emplace(Row::schema.name);
    if (is_new) table->second.reset(kSource, Row::schema);
    append_row(table->second, row);
  }

  field::String string(std::string_view text) {
    const auto [entry, is_new] = strings_.try_emplace(text, std::ssize(strings_) + 1);
    if (is_new) add(StringTable{entry->second, text});
    return {entry->second};
  }

  Nanos vary(Nanos usual) { return usual * static_cast<Nanos>(900 + (random_() % 201)) / 1000; }

  std::map<std::string_view, Batch> batches_;
  std::map<std::string_view, int64_t> strings_;
  std::minstd_rand random_;
  Nanos host_ = 1;
  Nanos gpu_ = 1;
  uint32_t correlation_ = 0;
  uint32_t markers_ = 0;
};

void train(Simulation& run) {
  constexpr std::string_view kMultiply = "_ZN4demo4gemmILi128ELi64EfEEvPKT1_S3_PS1_iii";
  constexpr std::string_view kRelu = "_ZN4demo11elementwiseINS_4ReluIfEEEEvT_Pfi";
  constexpr std::string_view kReluGradient = "_ZN4demo11elementwiseINS_12ReluGradientIfEEEEvT_Pfi";
  constexpr int kSteps = 50;
  constexpr int kLayers = 4;
  const auto each_layer = [&](std::string_view first, Nanos first_time, std::string_view second,
                              Nanos second_time) {
    for (int layer = 0; layer < kLayers; ++layer) {
      run.launch(first, first_time * kMicrosecond);
      run.launch(second, second_time * kMicrosecond);
    }
  };
  run.call(kMalloc, 20'000 * kMicrosecond);
  for (int step = 0; step < kSteps; ++step) {
    run.range("load batch", [&] {
      run.work_on_host(1500 * kMicrosecond);
      run.copy(kToDevice, uint64_t{8} << 20);
    });
    run.range("forward", [&] { each_layer(kMultiply, 210, kRelu, 40); });
    run.range("backward", [&] { each_layer(kReluGradient, 55, kMultiply, 400); });
    run.range("update", [&] {
      run.launch("_ZN4demo4adamEPfPKffi", 300 * kMicrosecond);
      run.synchronize();
      run.copy(kToHost, sizeof(float));
    });
  }
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) {
    write_fully(STDERR_FILENO, "usage: synthetic-profile FILE.klt\n");
    return 2;
  }
  try {
    Simulation run;
    train(run);
    FileOutput output(argv[1], FileOutput::IfExists::kReplace);
    run.write(output);
    return 0;
  } catch (const std::exception& error) {
    write_fully(STDERR_FILENO, std::string("synthetic-profile: ") + error.what() + "\n");
    return 1;
  }
}
