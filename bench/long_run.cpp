// Writes a made-up .klt of any length, for the benchmarks and tests of scale. No program runs.

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <map>
#include <random>
#include <vector>

#include "base/bytes.h"
#include "base/parse.h"
#include "formats/klt/writer.h"
#include "model/activity.h"
#include "model/core_tables.h"
#include "model/event_tables.h"
#include "model/meta.h"

namespace {

using namespace kernlane;

constexpr SourceId kSource = SourceId::at(0);
constexpr uint32_t kProcess = 1000;
constexpr Nanos kEpoch = 1'700'000'000'000'000'000;

struct Shape {
  std::string_view name;
  uint32_t kernel_names = 2000;
  uint32_t threads = 2;
  uint32_t streams = 4;
  uint32_t depth = 1;     // Of the ranges around a few launches.
  uint32_t launches = 6;  // In the innermost.
  bool is_pytorch = false;
  bool is_one_instant = false;
};

constexpr auto kShapes = std::to_array<Shape>({
    {.name = "recorded"},
    {.name = "pytorch", .depth = 3, .launches = 1, .is_pytorch = true},
    {.name = "names", .kernel_names = UINT32_MAX},
    {.name = "threads", .threads = 10'000, .streams = 10'000},
    {.name = "deep", .depth = 10'000, .launches = 10'000},
    {.name = "wrapped", .depth = 10, .launches = 1},
    {.name = "instant", .is_one_instant = true},
});

class LongRun {
 public:
  // NOLINTNEXTLINE(bugprone-random-generator-seed): every run writes the same file.
  LongRun(const Shape& shape, Output& output)
      : shape_(shape), writer_(output), streams_(shape.streams, kEpoch) {
    add(meta::Source{"made-up", "synthetic", ""});
    add(activity::Device{.name = string("Synthetic GPU")});
    for (int number = 0; number < kRangeNames; ++number)
      range_names_.push_back(string(fmt::format("layer_{}", number)));
  }

  void run(uint32_t events) {
    range(RangeKind::kRange, whole_, [&] {
      while (events_ < events) range(RangeKind::kRange, step_, [&] { step(events); });
    });
    add(meta::SourceEnd{});
    for (auto& table : batches_) flush(table.second);
    writer_.finish();
  }

 private:
  static constexpr int kRangeNames = 300;
  static constexpr uint32_t kLayersPerStep = 500;
  // CUPTI's numbers.
  static constexpr uint32_t kMemcpyAsync = 41;
  static constexpr uint32_t kDeviceSynchronize = 165;
  static constexpr uint32_t kLaunchKernel = 211;

  void step(uint32_t events) {
    copy();
    for (uint32_t layer = 0; layer < kLayersPerStep && events_ < events; ++layer) {
      thread_ = layers_++ / (shape_.threads > 2 ? 1 : kLayersPerStep / 2) % shape_.threads;
      nest(layer);
    }
    thread_ = 0;
    call(kDeviceSynchronize, synchronize_,
         std::max<Nanos>(std::ranges::max(streams_) - host_, 0) + 900);
  }

  void nest(uint32_t layer) {
    const RangeKind kind = shape_.is_pytorch ? RangeKind::kOperator : RangeKind::kRange;
    std::vector<Open> open;
    open.reserve(shape_.depth);
    for (uint32_t level = 0; level < shape_.depth; ++level)
      open.push_back(begin(kind, range_names_[(layer + (level * 7)) % kRangeNames]));
    for (uint32_t number = 0; number < shape_.launches; ++number) launch();
    for (; !open.empty(); open.pop_back()) end(open.back());
  }

  struct Open {
    RangeKind kind;
    field::String name;
    Nanos start;
    uint32_t id;
    uint32_t thread;
  };

  Open begin(RangeKind kind, field::String name) {
    host_ += vary(400);
    const Open open{kind, name, at(host_), ++ranges_, kProcess + thread_};
    if (!shape_.is_pytorch) mark(open, 2, open.start);
    return open;
  }

  void end(const Open& open) {
    host_ += vary(400);
    ++events_;
    if (!shape_.is_pytorch) return mark(open, 4, at(host_));
    add(event::Range{.start = open.start,
                     .end = at(host_),
                     .name = open.name,
                     .kind = static_cast<uint32_t>(open.kind),
                     .processId = kProcess,
                     .threadId = open.thread});
  }

  template <class Body>
  void range(RangeKind kind, field::String name, const Body& body) {
    const Open open = begin(kind, name);
    body();
    end(open);
  }

  void mark(const Open& open, uint32_t flags, Nanos time) {
    const std::array<uint32_t, 3> owner = {kProcess, open.thread, 0};
    add(activity::Marker{.flags = flags,
                         .timestamp = time,
                         .id = open.id,
                         .objectKind = 2,
                         .objectId = bytes_of(owner),
                         .name = flags == 2 ? open.name : field::String{}});
  }

  void call(uint32_t callback, field::String name, Nanos duration) {
    const Nanos start = at(host_);
    ++correlation_;
    ++events_;
    if (shape_.is_pytorch) {
      add(event::Call{.start = start,
                      .end = start + duration,
                      .name = name,
                      .processId = kProcess,
                      .threadId = kProcess + thread_,
                      .correlationId = correlation_});
    } else {
      add(activity::Runtime{.cbid = callback,
                            .start = start,
                            .end = start + duration,
                            .processId = kProcess,
                            .threadId = kProcess + thread_,
                            .correlationId = correlation_});
    }
    host_ += duration + vary(2000);
  }

  // The row for GPU work that the last call launched.
  template <class Row>
  Row work(Nanos duration) {
    Row row{};
    const auto stream = static_cast<uint32_t>(random_() % streams_.size());
    const Nanos start = std::max(streams_[stream], host_) + vary(1500);
    streams_[stream] = start + duration;
    ++events_;
    row.start = at(start);
    row.end = row.start + duration;
    row.streamId = stream + 7;
    row.correlationId = correlation_;
    return row;
  }

  void launch() {
    call(kLaunchKernel, launch_, vary(5000));
    // A few kernels make most of the calls, and their usual times run from 2 us to 1 ms.
    const double draw = std::pow(std::uniform_real_distribution<>()(random_), 3);
    const size_t number = shape_.kernel_names == UINT32_MAX
                              ? kernels_.size()
                              : static_cast<size_t>(draw * shape_.kernel_names);
    while (kernels_.size() <= number)
      kernels_.push_back(
          string(fmt::format("_ZN4demo6kernelILi{}EfEEvPKT0_PS1_i", kernels_.size())));
    const double share = static_cast<double>(number * 7919 % 1000) / 1000;
    const Nanos duration = vary(2000 * std::pow(500, share * share));
    shape_.is_pytorch ? add_kernel<event::Kernel>(number, duration)
                      : add_kernel<activity::ConcurrentKernel>(number, duration);
  }

  template <class Row>
  void add_kernel(size_t number, Nanos duration) {
    Row row = work<Row>(duration);
    if constexpr (std::is_same_v<Row, event::Kernel>) row.processId = kProcess;
    row.name = kernels_[number];
    row.gridX = static_cast<decltype(row.gridX)>(64U << (number % 6));
    row.blockX = 128;
    row.gridY = row.gridZ = row.blockY = row.blockZ = 1;
    add(row);
  }

  void copy() {
    call(kMemcpyAsync, copy_, vary(9000));
    const Nanos duration = vary(300'000);
    auto row = work<activity::Memcpy>(duration);
    row.copyKind = 1;
    row.srcKind = 2;
    row.dstKind = 3;
    row.bytes = static_cast<uint64_t>(duration) * 12;
    add(row);
  }

  template <class Row>
  void add(const Row& row) {
    const auto [table, is_new] = batches_.try_emplace(&Row::schema);
    Batch& batch = table->second;
    if (is_new) batch.reset(kSource, Row::schema);
    append_row(batch, row);
    if (batch.rows == batch_row_limit(batch.columns.size())) flush(batch);
  }

  void flush(Batch& batch) {
    if (batch.rows != 0) writer_.consume(batch);
    batch.clear();
  }

  field::String string(std::string_view text) {
    add(activity::StringTable{++strings_, text});
    return {strings_};
  }

  Nanos at(Nanos time) const { return shape_.is_one_instant ? kEpoch : time; }
  Nanos vary(double usual) { return 1 + static_cast<Nanos>(usual * spread_(random_)); }

  // By name, so that the order of the last blocks is always the same.
  struct ByName {
    bool operator()(const TableSchema* a, const TableSchema* b) const {
      return a != b && a->name < b->name;
    }
  };

  Shape shape_;
  klt::Writer writer_;
  std::map<const TableSchema*, Batch, ByName> batches_;
  std::mt19937_64 random_;
  std::lognormal_distribution<> spread_{0, 0.25};
  int64_t strings_ = 0;
  field::String whole_ = string("training");
  field::String step_ = string("step");
  field::String launch_ = string("cudaLaunchKernel");
  field::String copy_ = string("cudaMemcpyAsync");
  field::String synchronize_ = string("cudaDeviceSynchronize");
  std::vector<field::String> range_names_;
  std::vector<field::String> kernels_;
  std::vector<Nanos> streams_;  // When each is free.
  Nanos host_ = kEpoch;
  uint32_t thread_ = 0;
  uint32_t layers_ = 0;
  uint32_t ranges_ = 0;
  uint32_t correlation_ = 0;
  uint32_t events_ = 0;
};

}  // namespace

int main(int count, char** arguments) try {
  const auto* shape = std::ranges::find(kShapes, count == 4 ? arguments[1] : "", &Shape::name);
  if (shape == kShapes.end()) {
    std::fputs(
        "usage: long-run recorded|pytorch|names|threads|deep|wrapped|instant EVENTS FILE.klt\n",
        stderr);
    return 2;
  }
  FileOutput output(arguments[3], FileOutput::IfExists::kReplace);
  LongRun(*shape, output).run(parse_number("EVENTS", arguments[2]));
  output.commit();
  return 0;
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
