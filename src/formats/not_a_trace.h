#pragma once

#include "base/error.h"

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

}  // namespace kernlane
