#include "formats/pcsampling/writer.h"

#include <deque>
#include <tuple>

#include "base/bytes.h"
#include "counters/source_lines.h"
#include "formats/pcsampling/buffer.h"
#include "model/activity.h"
#include "model/instructions.h"
#include "model/stall_reasons.h"

namespace kernlane::pcsampling {
namespace {

// A FlatBuffer is made in memory, and cannot pass 2 GiB.
constexpr size_t kBytesPerBuffer = size_t{32} << 20;
// Bounds what absurd counts in a damaged trace can cost.
constexpr int kMostRecordsOfPc = 4096;

struct PcKey {
  uint64_t crc;
  uint32_t function_index;
  std::string_view function;
  uint64_t offset;
  auto operator<=>(const PcKey&) const = default;
};

struct Range {
  SamplerTotals totals;
  std::map<PcKey, std::map<uint32_t, int64_t>> counts;  // By instruction, then by reason's index.
};

class Merger {
 public:
  explicit Merger(const Trace& trace) : records_(trace) {
    records_.for_each_total([&](const Launch& launch, const SamplerTotals& more) {
      periods_.try_emplace({launch.source, launch.correlation}, more.period);
      periods_.try_emplace({launch.source, 0}, more.period);
      SamplerTotals& totals = range_of(launch).totals;
      totals = {saturating_add(totals.total, more.total),
                saturating_add(totals.dropped, more.dropped),
                saturating_add(totals.non_user, more.non_user)};
    });
    records_.for_each_sample([&](const Launch& launch, const auto& at, const StallSamples& stall) {
      const uint64_t crc = at.cubin.empty() ? at.cubin_crc : counters::cubin_crc(at.cubin);
      auto& counts =
          range_of(launch)
              .counts[{crc, at.function_index, records_.names()[at.function], at.offset}];
      const uint32_t index = index_of(stall.reason);
      counts[index] = saturating_add(counts[index], stall.samples);
      counts[index + 1] = saturating_add(counts[index + 1], stall.not_issued);
    });
  }

  std::vector<std::string> encode_buffers() {
    std::vector<std::string> encoded;
    const bool is_serialised = std::ranges::any_of(
        ranges_, [](const auto& range) { return range.first.correlation != 0; });
    for (uint64_t number = 0; auto& [key, range] : ranges_) {
      SampleBuffer buffer{static_cast<uint64_t>(range.totals.total),
                          static_cast<uint64_t>(range.totals.dropped),
                          static_cast<uint64_t>(range.totals.non_user),
                          ++number,
                          static_cast<uint64_t>(key.period),
                          is_serialised,
                          reasons_};
      size_t bytes = 0;
      for (auto& [pc, counts] : range.counts) {
        if (bytes > kBytesPerBuffer) {
          encoded.push_back(encode(buffer));
          buffer.pcs.clear();
          bytes = buffer.total = buffer.dropped = buffer.non_user = 0;
        }
        bytes += add_pc(pc, key.correlation, counts, buffer);
      }
      encoded.push_back(encode(buffer));
    }
    return encoded;
  }

 private:
  // Samples of unknown launches add up across sources, if they were taken at the same period.
  struct RangeKey {
    SourceId source;
    uint32_t correlation;
    int64_t period;
    auto operator<=>(const RangeKey&) const = default;
  };

  Range& range_of(const Launch& launch) {
    const auto own = periods_.find({launch.source, launch.correlation});
    const int64_t period = own != periods_.end() ? own->second : periods_[{launch.source, 0}];
    return ranges_[{launch.correlation == 0 ? SourceId{} : launch.source, launch.correlation,
                    period}];
  }

  // The next index counts the samples that issued nothing.
  uint32_t index_of(StringId reason) {
    const auto [entry, is_new] = indexes_.try_emplace(reason, reasons_.size());
    if (!is_new) return entry->second;
    const std::string name = std::string(kStallPrefix).append(records_.names()[reason]);
    reasons_.push_back({entry->second, names_.emplace_back(name)});
    reasons_.push_back({entry->second + 1, names_.emplace_back(name).append(kNotIssuedSuffix)});
    return entry->second;
  }

  // A count has 32 bits, so a larger one takes several records. Returns about their size.
  static size_t add_pc(const PcKey& pc, uint32_t correlation, std::map<uint32_t, int64_t>& counts,
                       SampleBuffer& buffer) {
    size_t bytes = 0;
    for (int record = 0; record < kMostRecordsOfPc; ++record) {
      std::vector<ReasonCount> parts;
      for (auto& [index, rest] : counts) {
        const auto part = static_cast<uint32_t>(std::min<int64_t>(rest, UINT32_MAX));
        if (part != 0) parts.push_back({index, part});
        rest -= part;
      }
      if (parts.empty()) break;
      bytes += sizeof(Pc) + pc.function.size() + parts.size() * sizeof(ReasonCount);
      buffer.pcs.push_back(
          {pc.crc, pc.offset, pc.function, pc.function_index, correlation, std::move(parts)});
    }
    return bytes;
  }

  Instructions records_;
  std::map<std::pair<SourceId, uint32_t>, int64_t> periods_;
  std::map<RangeKey, Range> ranges_;
  std::map<StringId, uint32_t> indexes_;
  std::deque<std::string> names_;
  std::vector<ReasonName> reasons_;
};

}  // namespace

Needs writer_needs() {
  Needs needs = Instructions::needs_of_samples();
  needs.details.push_back(&activity::Module::schema);
  return needs;
}

bool write_samples(const Trace& trace, Output& output) {
  const std::vector<std::string> buffers = Merger(trace).encode_buffers();
  if (buffers.empty()) return false;
  output.write(bytes_of(FileHeader{kVersion, static_cast<uint32_t>(buffers.size())}));
  for (const std::string& buffer : buffers) output.write(buffer);
  return true;
}

}  // namespace kernlane::pcsampling
