#pragma once

#include <string>
#include <vector>

#include "model/record_stream.h"

namespace kernlane {

// One open input file of some format.
class Reader {
 public:
  Reader() = default;
  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;
  virtual ~Reader() = default;

  struct Facts {
    std::string format;
    std::string version;
    size_t source_count = 1;
    std::vector<std::string> warnings;
  };
  const Facts& facts() const { return facts_; }

  // Sends the file's records, with its sources numbered from `first` on.
  virtual void read(RecordSink& sink, SourceId first) = 0;

 protected:
  Facts facts_;
};

}  // namespace kernlane
