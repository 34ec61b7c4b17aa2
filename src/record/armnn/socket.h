#pragma once

#include <string>

#include "base/descriptor.h"

namespace kernlane::record {

// The one socket that every Arm NN runtime on the host connects to.
struct ArmnnSocket {
  // Takes the name. Clients are refused until someone listens.
  static ArmnnSocket bind();

  bool is_taken() const;
  // Why it could not be had, and what to do about that.
  std::string cause() const;
  std::string remedy() const;

  Descriptor descriptor;
  int failure = 0;  // An errno.
};

}  // namespace kernlane::record
