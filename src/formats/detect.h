#pragma once

#include <memory>
#include <string>

#include "base/error.h"
#include "formats/reader.h"

namespace kernlane {

// The file is no trace of any kind, as a log or a script beside the traces is not.
class NotATrace : public Error {
 public:
  using Error::Error;
};

// The file belongs beside a trace, and holds no records of its own.
class CompanionFile : public Error {
 public:
  using Error::Error;
};

// Finds the format from the file's content and opens it. Throws one of the above, or Error for a
// trace that cannot be read.
std::unique_ptr<Reader> open_reader(const std::string& path);

}  // namespace kernlane
