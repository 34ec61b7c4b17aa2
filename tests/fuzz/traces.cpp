// The targets that read a file, and then analyse what it held.

#include <fmt/core.h>

#include <array>
#include <filesystem>
#include <fstream>
#include <random>

#include "analysis/diagnose/diagnosis.h"
#include "analysis/overviews.h"
#include "analysis/reports.h"
#include "analysis/summary.h"
#include "base/error.h"
#include "formats/armnn/reader.h"
#include "formats/chrome/reader.h"
#include "formats/convert.h"
#include "formats/inputs.h"
#include "formats/klt/layout.h"
#include "formats/klt/reader.h"
#include "formats/klt/writer.h"
#include "formats/pcsampling/reader.h"
#include "formats/sqlite/database.h"
#include "klt_seal.h"
#include "model/build_trace.h"
#include "model/packed/packed_events.h"
#include "model/ranks/alignment.h"
#include "render/render.h"
#include "targets.h"
#include "view/needs.h"
#include "viewer.h"
#include "well_formed.h"

namespace kernlane::fuzz {
namespace {

// Each target keeps to its parser, so no input can make the reader start `nsys`.
constexpr const char* kOtherFormat = "refused: another format";
// A block of 100 bytes can hold 65,536 rows. More of them find nothing new, and slowly.
constexpr size_t kMostRowsShown = 50;

struct Text final : Output {
  void write(std::string_view more) override { bytes += more; }
  std::string bytes;
};

const std::string& save(std::string_view bytes) {
  static TemporaryFolder folder;
  static const std::string path = folder.file("trace");
  std::ofstream file;
  file.exceptions(std::ios::failbit | std::ios::badbit);
  file.open(path, std::ios::binary);
  file << bytes << std::flush;
  return path;
}

template <class Result>
void show(const Result& result, Format format) {
  Text text;
  render(result, {.format = format}, text);
  if (format == Format::kJson) require_json(text.bytes);
}

void ignore(const std::string& /*warning*/) {}

// Without a report, it diagnoses. Returns the names of the losses.
std::string print(const std::string& path, const Report* report, Format format) {
  const bool aligns = report == nullptr || report->clocks == Clocks::kAligned;
  const Needs needs =
      view::both(summary_needs(), report != nullptr ? report->needs : diagnosis_needs());
  Inputs inputs({&path, 1}, ignore);
  Trace trace = build_trace(inputs.supply(), aligns ? collective_needs(needs) : needs);
  if (aligns) align_ranks(trace);
  const Scope scope(trace, {.top = kMostRowsShown});
  show(summarize(scope, inputs.files()), format);
  show(report != nullptr ? make_report(*report, scope) : diagnosis_table(scope, diagnose(scope)),
       format);
  std::string losses;
  for (const Loss& loss : trace.losses.all()) losses += " " + loss.name;
  return losses;
}

void summarize_packed(const std::string& path, size_t most_records) {
  Inputs inputs({&path, 1}, ignore);
  PackedEvents packed(most_records);
  Trace trace = build_trace(inputs.supply(), summary_needs(), &packed);
  Scope scope(trace, {.top = kMostRowsShown});
  show(lay_out_summary(scope, inputs.files(), find_summary_content(scope, trace, &packed)),
       Format::kJson);
}

void cut(const std::string& path) {
  Inputs inputs({&path, 1}, ignore);
  Text text;
  klt::Writer writer(text);
  cut_window(inputs.supply(), {0, 20'000}, writer);
  writer.finish();
}

void write(const std::string& path, const std::string& extension) {
  Inputs inputs({&path, 1}, ignore);
  Text text;
  convert(inputs, {.path = "out" + extension, .warn = ignore, .tell_alignment = ignore}, text);
  if (extension == ".json") require_json(text.bytes);
}

void browse(const std::string& path) {
  const Viewer viewer(path, {.needs = Needs::all_columns()});
  const view::Request request({{"from", "0"},
                               {"to", "1000000000"},
                               {"buckets", "64"},
                               {"lanes", "0,1"},
                               {"groups", "0"},
                               {"ref", "op:0"}});
  for (const char* route : {"timeline/outline", "timeline/viewport", "timeline/details",
                            "timeline/span", "overview/charts", "networks"})
    viewer.ask(route, request);
}

// Every use of every input would be too slow, so its checksum picks one.
std::string analyse(const std::string& path, uint32_t checksum) {
  constexpr std::array kExtensions = {".klt", ".json", ".pftrace"};
  std::minstd_rand random(checksum);
  const size_t use = random() % 10;
  const auto format = static_cast<Format>(random() % 4);
  const Report& report = all_reports()[random() % all_reports().size()];
  try {
    if (use >= 8) summarize_packed(path, std::filesystem::file_size(path) / 16);
    if (use == 7) cut(path);
    if (use >= 2) return "read:" + print(path, use >= 4 ? &report : nullptr, format);
    if (use == 0) write(path, kExtensions[random() % kExtensions.size()]);
    if (use == 1) browse(path);
    return "read:";
  } catch (const Error& error) {
    return fmt::format("refused: {}", error.what());
  }
}

std::string analyse(std::string_view bytes) { return analyse(save(bytes), klt::checksum(bytes)); }

}  // namespace

std::string try_klt(std::string_view input) {
  return klt::is_klt(input) ? analyse(seal_klt(std::string(input))) : kOtherFormat;
}

// The reader cuts its text every 256 KiB, far past any input. So the first form feed stands for
// nearly that many spaces, and the cut falls among the events. That is slow, so mostly it is one.
std::string try_json(std::string_view input) {
  const uint32_t checksum = klt::checksum(input);
  std::string text(input);
  if (const size_t feed = text.find('\f'); feed != std::string::npos && !text.starts_with('\x1f'))
    text.replace(feed, 1, checksum % 8 == 0 ? (size_t{256} << 10) - 512 : 1, ' ');
  const std::string& path = save(text);
  return chrome::is_json(InputFile::open(path)) ? analyse(path, checksum) : kOtherFormat;
}

std::string try_armnn(std::string_view input) {
  return armnn::is_capture(input) ? analyse(input) : kOtherFormat;
}

std::string try_sqlite(std::string_view input) {
  return input.starts_with(sqlite::kMagic) ? analyse(input) : kOtherFormat;
}

std::string try_pcsampling(std::string_view input) {
  return pcsampling::is_dat(input) ? analyse(input) : kOtherFormat;
}

}  // namespace kernlane::fuzz
