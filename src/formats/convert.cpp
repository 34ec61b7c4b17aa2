#include "formats/convert.h"

#include <fmt/core.h>

#include <array>

#include "base/error.h"
#include "base/gzip_output.h"
#include "formats/chrome/writer.h"
#include "formats/klt/writer.h"
#include "formats/nvprof/writer.h"
#include "formats/one_process.h"
#include "formats/perfetto/writer.h"
#include "model/build_trace.h"
#include "model/meta.h"
#include "model/warnings.h"
#include "model/window.h"

namespace kernlane {
namespace {

// Passes records on, and tells the user of the losses that go into the file with them.
class LossWatcher final : public RecordSink {
 public:
  LossWatcher(RecordSink& next, const Inputs::Warn& warn) : next_(next), warn_(warn) {}

  Wanted wanted(std::string_view table) const override { return next_.wanted(table); }

  void consume(const Batch& batch) override {
    next_.consume(batch);
    if (batch.schema != &meta::Loss::schema) return;
    for (const auto& loss : Rows<meta::Loss>(batch))
      warn_(describe_loss(loss.name, loss.count, loss.meaning));
  }

 private:
  RecordSink& next_;
  const Inputs::Warn& warn_;
};

void write_klt(const RecordSupply& supply, const Conversion& conversion, Output& output) {
  klt::Writer writer(output);
  LossWatcher sink(writer, conversion.warn);
  supply(sink);
  writer.finish();
  output.commit();
}

template <void (*Write)(const Export&, Output&)>
void write_export(const RecordSupply& supply, const Conversion& conversion, Output& output) {
  const Trace trace = build_trace(supply, Export::needs(conversion.mangled));
  Write(Export(trace, conversion.mangled), output);
  output.commit();
  std::ranges::for_each(warnings_of(trace), conversion.warn);
}

void write_gzipped_json(const RecordSupply& supply, const Conversion& conversion, Output& output) {
  GzipOutput gzip(output);
  write_export<chrome::write_trace>(supply, conversion, gzip);
}

void write_nvvp(const RecordSupply& supply, const Conversion& conversion, Output& output) {
  nvprof::write_profile(supply, conversion.mangled, output, conversion.warn);
}

struct Target {
  std::string_view extension;
  void (*write)(const RecordSupply&, const Conversion&, Output&);
};

constexpr std::array<Target, 6> kTargets = {{{".klt", write_klt},
                                             {".nvvp", write_nvvp},
                                             {".nvprof", write_nvvp},
                                             {".pftrace", write_export<perfetto::write_trace>},
                                             {".json", write_export<chrome::write_trace>},
                                             {".json.gz", write_gzipped_json}}};

const Target& target_for(const std::string& path) {
  constexpr std::string_view kExtensions = ".klt, .nvvp, .pftrace, .json or .json.gz";
  if (path.empty())
    throw UsageError(fmt::format("give the file to write with -o FILE, ending in {}", kExtensions));
  for (const Target& target : kTargets) {
    if (path.ends_with(target.extension)) return target;
  }
  throw UsageError(
      fmt::format("cannot write '{}': the extension picks the format. Use {}", path, kExtensions));
}

}  // namespace

void check_target(const std::string& path) { target_for(path); }

void convert(Inputs& inputs, const Conversion& conversion, Output& output) {
  const Target& target =
      target_for(conversion.format.empty() ? conversion.path : conversion.format);
  RecordSupply whole = inputs.supply();
  if (conversion.only_pid) whole = one_process(whole, *conversion.only_pid);
  if (!whole) {
    throw Error(inputs.files().front().path,
                fmt::format("the trace has no process {}", *conversion.only_pid),
                "`kernlane info` lists its processes");
  }
  const auto supply = [&](RecordSink& sink) {
    if (conversion.window.is_whole()) {
      whole(sink);
    } else if (!cut_window(whole, conversion.window, sink)) {
      throw Error(inputs.files().front().path, "the window lies outside the trace",
                  "`kernlane info` gives its span");
    }
  };
  target.write(supply, conversion, output);
}

}  // namespace kernlane
