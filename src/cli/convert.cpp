#include <fmt/core.h>

#include <array>

#include "base/error.h"
#include "base/gzip_output.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "formats/chrome/writer.h"
#include "formats/klt/writer.h"
#include "formats/perfetto/writer.h"
#include "model/build_trace.h"
#include "model/meta.h"
#include "model/window.h"

namespace kernlane::cli {
namespace {

// Passes records on, and tells the user of the losses that go into the file with them.
class LossWatcher final : public RecordSink {
 public:
  explicit LossWatcher(RecordSink& next) : next_(next) {}

  Wanted wanted(std::string_view table) const override { return next_.wanted(table); }

  void consume(const Batch& batch) override {
    next_.consume(batch);
    if (batch.schema != &meta::Loss::schema) return;
    for (const auto& loss : Rows<meta::Loss>(batch))
      warn_of_loss(loss.name, loss.count, loss.meaning);
  }

 private:
  RecordSink& next_;
};

void write_klt(const RecordSupply& supply, const Options& /*options*/, Output& output) {
  klt::Writer writer(output);
  LossWatcher sink(writer);
  supply(sink);
  writer.finish();
  output.commit();
}

template <void (*Write)(const Export&, Output&)>
void write_export(const RecordSupply& supply, const Options& options, Output& output) {
  const Trace trace = build_trace(supply, Export::needs(options.question.mangled));
  Write(Export(trace, options.question.mangled), output);
  output.commit();
  if (trace.losses.partial()) warn("this trace is partial");
  for (const Loss& loss : trace.losses.all()) warn_of_loss(loss.name, loss.count, loss.meaning);
  for (const std::string& doubt : trace.doubts) warn(doubt);
}

void write_gzipped_json(const RecordSupply& supply, const Options& options, Output& output) {
  GzipOutput gzip(output);
  write_export<chrome::write_trace>(supply, options, gzip);
}

struct Target {
  std::string_view extension;
  void (*write)(const RecordSupply&, const Options&, Output&);
};

constexpr std::array<Target, 4> kTargets = {{{".klt", write_klt},
                                             {".pftrace", write_export<perfetto::write_trace>},
                                             {".json", write_export<chrome::write_trace>},
                                             {".json.gz", write_gzipped_json}}};

const Target& target_for(const std::string& path) {
  constexpr std::string_view kExtensions = ".klt, .pftrace, .json or .json.gz";
  if (path.empty())
    throw UsageError(fmt::format("give the file to write with -o FILE, ending in {}", kExtensions));
  for (const Target& target : kTargets) {
    if (path.ends_with(target.extension)) return target;
  }
  throw UsageError(
      fmt::format("cannot write '{}': the extension picks the format. Use {}", path, kExtensions));
}

}  // namespace

int run_convert(const Options& options) {
  const Target& target = target_for(options.output);
  Inputs inputs(options.traces, warn);
  const auto output = open_output(options, inputs);
  const Window& window = options.question.filter.window;
  const auto supply = [&](RecordSink& sink) {
    if (window.is_whole()) {
      inputs.read(sink);
    } else if (!cut_window(inputs.supply(), window, sink)) {
      throw Error(options.traces.front(), "the window lies outside the trace",
                  "`kernlane info` gives its span");
    }
  };
  target.write(supply, options, *output);
  return 0;
}

}  // namespace kernlane::cli
