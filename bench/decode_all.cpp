// Decodes every column of a trace, keeps nothing, and prints the number of rows.

#include <fmt/core.h>

#include <cstdio>

#include "formats/inputs.h"

namespace {

using namespace kernlane;

struct RowCounter final : RecordSink {
  size_t rows = 0;

  Wanted wanted(std::string_view /*table*/) const override { return Wanted::everything(); }
  void consume(const Batch& batch) override { rows += batch.rows; }
};

}  // namespace

int main(int count, char** arguments) try {
  const std::vector<std::string> paths(arguments + 1, arguments + count);
  RowCounter counter;
  Inputs(paths, [](const std::string& warning) {
    fmt::print(stderr, "{}\n", warning);
  }).read(counter);
  fmt::print("{}\n", counter.rows);
  return 0;
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
