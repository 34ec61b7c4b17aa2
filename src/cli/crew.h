#pragma once

#include <functional>

#include "analysis/parts/part.h"
#include "formats/inputs.h"

namespace kernlane::cli {

struct FileResult {
  FileVerdict verdict;
  Part part;  // If the file was read.
};

FileResult work_on_file(Inputs& inputs, size_t file, const Order& order);

// Processes that share the files of the inputs among them.
class Crew {
 public:
  Crew() = default;
  Crew(const Crew&) = delete;
  Crew& operator=(const Crew&) = delete;
  virtual ~Crew() = default;

  // Has work_on_file() done for every file, and hands over the results in the files' order.
  using Take = std::function<void(FileResult)>;
  virtual void share(Inputs& inputs, const Order& order, const Take& take) = 0;
};

}  // namespace kernlane::cli
