#pragma once

#include <memory>
#include <vector>

#include "base/output.h"

struct isal_zstream;  // NOLINT(readability-identifier-naming): the name is ISA-L's.

namespace kernlane {

// Compresses what is written, and passes it on as one gzip member.
class GzipOutput final : public Output {
 public:
  explicit GzipOutput(Output& next);
  ~GzipOutput() override;

  void write(std::string_view bytes) override;
  void commit() override;

 private:
  void deflate(std::string_view bytes);

  Output& next_;
  std::unique_ptr<isal_zstream> stream_;
  std::vector<uint8_t> work_area_;
  std::vector<char> compressed_;
};

}  // namespace kernlane
