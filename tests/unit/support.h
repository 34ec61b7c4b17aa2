#pragma once

#include <cstdint>
#include <map>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include "base/output.h"
#include "model/record_stream.h"

namespace kernlane::test {

class Random {
 public:
  explicit Random(uint64_t seed) : engine_(seed) {}
  size_t below(size_t limit) { return engine_() % limit; }
  bool one_in(size_t odds) { return below(odds) == 0; }
  // Every width of integer is equally likely.
  int64_t integer() { return static_cast<int64_t>(engine_()) >> below(64); }
  std::string bytes(size_t count);

 private:
  std::mt19937_64 engine_;
};

struct StringOutput final : Output {
  void write(std::string_view bytes) override { text += bytes; }
  std::string text;
};

// One line of text for each row, in which every difference between values shows.
std::vector<std::string> describe_rows(const Batch& batch);

// Keeps the rows of every table, and the losses apart from them.
struct Collector final : RecordSink {
  Wanted wanted(std::string_view table) const override;
  void consume(const Batch& batch) override;

  Wanted choice = Wanted::everything();
  std::vector<std::string> rows;
  std::map<std::string, int64_t> losses;
};

void write_file(const std::string& path, std::string_view bytes);
std::string read_file(const std::string& path);

}  // namespace kernlane::test
