#include "formats/pcsampling/reader.h"

#include <fmt/core.h>

#include <filesystem>
#include <set>

#include "base/bytes.h"
#include "base/error.h"
#include "formats/pcsampling/cubins.h"
#include "formats/pcsampling/walk.h"
#include "model/instruction_tables.h"
#include "model/loss_kinds.h"
#include "model/meta.h"
#include "model/source_writer.h"
#include "model/stall_reasons.h"

namespace kernlane::pcsampling {
namespace {

using ReasonNames = std::map<uint32_t, std::string>;

// CUPTI lists these two among the reasons.
constexpr std::string_view kSampleCount = "smsp__pcsamp_sample_count";
constexpr std::string_view kDroppedFlag = "smsp__pcsamp_samples_data_dropped";
constexpr size_t kLongestName = 128;

void learn_names(const SampleBuffer& buffer, ReasonNames& names) {
  for (const auto& [reason, name] : buffer.reasons) names[reason] = name.substr(0, kLongestName);
}

// 0 unless all its records are of one launch.
uint32_t launch_of(const SampleBuffer& buffer) {
  const uint32_t first = buffer.pcs.empty() ? 0 : buffer.pcs.front().correlation;
  return std::ranges::all_of(buffer.pcs, [&](const Pc& pc) { return pc.correlation == first; })
             ? first
             : 0;
}

// One pass over a file.
class Transcriber {
 public:
  Transcriber(SourceWriter& writer, ReasonNames names, Cubins* cubins)
      : writer_(writer), names_(std::move(names)), cubins_(cubins) {}

  void add(const SampleBuffer& buffer) {
    learn_names(buffer, names_);
    writer_.add(instruction::Totals{launch_of(buffer), 0, buffer.total, buffer.dropped,
                                    buffer.non_user, buffer.period});
    for (const Pc& pc : buffer.pcs) {
      const field::String function = writer_.string(pc.function);
      add_samples(pc, function);
      if (cubins_ == nullptr || !looked_up_.emplace(pc.cubin_crc, function.id, pc.offset).second)
        continue;
      if (const auto line = cubins_->find(pc.cubin_crc, pc.function, pc.offset)) {
        writer_.add(instruction::Line{pc.cubin_crc, function, pc.offset, writer_.string(line->file),
                                      line->line});
      }
    }
  }

 private:
  struct Counts {
    uint64_t samples = 0;
    uint64_t not_issued = 0;
  };

  void add_samples(const Pc& pc, field::String function) {
    std::map<std::string_view, Counts> stalls;
    uint64_t counted = 0;
    for (const auto [reason, samples] : pc.counts) {
      std::string& known = names_[reason];
      if (known.empty()) known = fmt::format("reason_{}", reason);
      std::string_view name = stall_name(known);
      if (name == kSampleCount) {
        counted += samples;
      } else if (name.ends_with(kNotIssuedSuffix)) {
        name.remove_suffix(kNotIssuedSuffix.size());
        stalls[name].not_issued += samples;
      } else if (name != kDroppedFlag) {
        stalls[name].samples += samples;
      }
    }
    if (stalls.empty() && counted != 0) stalls["unknown"].samples = counted;
    for (const auto& [reason, counts] : stalls) {
      writer_.add(instruction::Samples{pc.correlation, 0, pc.function_index, pc.cubin_crc, function,
                                       pc.offset, writer_.string(reason), counts.samples,
                                       counts.not_issued});
    }
  }

  SourceWriter& writer_;
  ReasonNames names_;
  Cubins* cubins_;  // Null if no lines are wanted.
  std::set<std::tuple<uint64_t, int64_t, uint64_t>> looked_up_;
};

class DatReader final : public Reader {
 public:
  explicit DatReader(InputFile file)
      : file_(std::move(file)), cubins_(std::filesystem::absolute(file_.name()).parent_path()) {
    const auto header = load_little<FileHeader>(file_.peek(0, sizeof(FileHeader)).data());
    facts_.format = "pcsampling";
    facts_.version = std::to_string(header.version);
    if (header.version != kVersion) {
      throw Error(
          file_.name(),
          fmt::format("these PC samples are in version {} of the format, and only {} is known",
                      header.version, kVersion),
          "Copy the file again, or try a later kernlane");
    }
    bool has_buffer = false;
    walk_buffers(file_, [&](const SampleBuffer& buffer) {
      has_buffer = true;
      learn_names(buffer, names_);
      return names_.empty();
    });
    if (!has_buffer) {
      throw Error(file_.name(), "the file holds no whole buffer of PC samples",
                  "Copy it again, or sample again");
    }
    if (names_.empty()) {
      facts_.warnings.emplace_back(
          "the file does not name its stall reasons, so samples that issued nothing may count "
          "twice");
    }
  }

  void read(RecordSink& sink, SourceId source) override {
    const std::string name = std::filesystem::path(file_.name()).filename();
    send_row(sink, source, meta::Source{name, facts_.format, facts_.version});
    SourceWriter writer(source, sink);
    const bool wants_lines = sink.wanted(instruction::Line::schema.name).rows;
    Transcriber rows(writer, names_, wants_lines ? &cubins_ : nullptr);
    const Damage damage = walk_buffers(file_, [&](const SampleBuffer& buffer) {
      rows.add(buffer);
      return true;
    });
    writer.flush();
    send_loss(sink, source, loss::kDamagedBlock, damage.stretches);
    send_loss(sink, source, loss::kCutFile, damage.is_cut ? 1 : 0);
    send_row(sink, source, meta::SourceEnd{});
  }

 private:
  InputFile file_;
  Cubins cubins_;
  ReasonNames names_;  // Those of the first buffer that has any.
};

}  // namespace

bool is_dat(std::string_view head) {
  // "CUPS" can be there in a text, but the high bytes of a version cannot.
  constexpr size_t kFirstMagic = sizeof(FileHeader) + kMagicOffset;
  return head.size() > kFirstMagic && head.substr(kFirstMagic).starts_with(kMagic) &&
         load_little<FileHeader>(head.data()).version <= UINT16_MAX;
}

std::unique_ptr<Reader> open(InputFile file) {
  return std::make_unique<DatReader>(std::move(file));
}

}  // namespace kernlane::pcsampling
