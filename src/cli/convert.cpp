#include <fmt/core.h>

#include "base/error.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "formats/klt/writer.h"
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

}  // namespace

int run_convert(const Options& options) {
  if (options.output.empty()) throw UsageError("give the file to write with -o FILE.klt");
  if (!options.output.ends_with(".klt")) {
    throw UsageError(fmt::format(
        "cannot write '{}': the extension picks the format, and this release writes .klt",
        options.output));
  }
  Inputs inputs(options.traces, warn);
  const auto output = open_output(options, inputs);
  klt::Writer writer(*output);
  LossWatcher sink(writer);

  const Window& window = options.question.filter.window;
  if (window.is_whole()) {
    inputs.read(sink);
  } else if (!cut_window(inputs.supply(), window, sink)) {
    throw Error(options.traces.front(), "the window lies outside the trace",
                "`kernlane info` gives its span");
  }
  writer.finish();
  output->commit();
  return 0;
}

}  // namespace kernlane::cli
