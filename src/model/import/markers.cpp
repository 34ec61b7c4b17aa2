// Imports NVTX ranges and marks, with their colours, categories and payloads.

#include <fmt/core.h>

#include "model/activity.h"
#include "model/blobs.h"
#include "model/import/importer.h"
#include "model/pairing.h"

namespace kernlane {
namespace {

using activity::Marker;
using activity::MarkerData;

class MarkerImporter final : public Importer {
 public:
  using Importer::Importer;

  Wanted wanted(const TableSchema& table) const override {
    const bool mine =
        &table == &Marker::schema || (&table == &MarkerData::schema && needs_.arguments);
    return mine ? Wanted::everything() : Wanted{};
  }

  void consume(const Batch& batch) override {
    if (batch.schema == &MarkerData::schema) return data_.push_back(batch.copy());
    for (const Marker& marker : Rows<Marker>(batch)) {
      const MarkerRole role = role_of(marker);
      if (role == MarkerRole::kOther) continue;
      const Edge edge = edge_of(batch.source, static_cast<uint32_t>(labels_.size()), marker);
      if (role != MarkerRole::kEnd) labels_.push_back(label_of(batch.source, marker));
      if (role == MarkerRole::kInstant) {
        add_range(RangeKind::kMark, edge, edge);
      } else {
        edges_.push_back(edge);
      }
    }
  }

  void finish() override {
    pair_edges(std::move(edges_), [&](const Edge* open, const Edge* close) {
      if (open != nullptr && close != nullptr) return add_range(RangeKind::kRange, *open, *close);
      trace_.losses.add(open != nullptr ? loss::kUnpairedRangeStart : loss::kUnpairedRangeEnd);
    });
    for (const Batch& batch : data_) {
      for (const MarkerData& data : Rows<MarkerData>(batch)) {
        const RangeId range =
            range_of_marker_.get({batch.source.value, data.id}, [] { return RangeId{}; });
        if (range.valid()) add_arguments(range, data);
      }
    }
  }

 private:
  struct Label {
    StringId name;
    StringId domain;
    ThreadId thread;
  };

  Label label_of(SourceId source, const Marker& marker) {
    // nvprof takes the blob as a process and a thread whatever objectKind says.
    return {registry_.name(source, marker.name), registry_.string(source, marker.domain),
            registry_.thread(source, blob_u32(marker.objectId), blob_u32(marker.objectId, 4))};
  }

  void add_range(RangeKind kind, const Edge& open, const Edge& close) {
    // To CUPTI a time of 0 means "not collected", but other writers start their clocks there.
    constexpr Nanos kYear = 365LL * 24 * 3600 * 1'000'000'000;
    const bool on_own_clock = open.time == 0 && close.time > 0 && trace_.span.end < kYear;
    if (!on_own_clock && !is_timed(open.time, close.time)) return;
    if (on_own_clock) trace_.span.start = trace_.sources[open.source.value].span.start = 0;
    const Label& label = labels_[open.row];
    const RangeId range =
        trace_.ranges.append({open.time, close.time, kind, label.name, label.domain, label.thread});
    if (needs_.arguments) {
      range_of_marker_.get({open.source.value, static_cast<uint32_t>(open.key)},
                           [&] { return range; });
    }
  }

  void add_arguments(RangeId range, const MarkerData& data) {
    const auto add = [&](std::string_view key, const std::string& value) {
      trace_.arguments.append({range, trace_.strings.intern(key), trace_.strings.intern(value)});
    };
    constexpr uint32_t kHasColor = 2;
    if ((data.flags & kHasColor) != 0) add("color", fmt::format("#{:06x}", data.color & 0xffffffU));
    if (data.category != 0) add("category", std::to_string(data.category));
    // A marker without a payload is stored as one whose payload is all zeros.
    if (blob_u64(data.payload) != 0 &&
        data.payloadKind <= static_cast<uint32_t>(ValueKind::kInt64)) {
      add("payload",
          std::visit([](auto value) { return fmt::format("{}", value); },
                     decode_value(static_cast<ValueKind>(data.payloadKind), data.payload)));
    }
  }

  std::vector<Edge> edges_;
  std::vector<Label> labels_;
  std::vector<Batch> data_;
  KeyMap<Key<2>, RangeId> range_of_marker_;
};

}  // namespace

std::unique_ptr<Importer> make_marker_importer(const Importer::Context& context) {
  return std::make_unique<MarkerImporter>(context);
}

}  // namespace kernlane
