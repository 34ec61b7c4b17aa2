#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/descriptor.h"
#include "record/launcher/ring_reader.h"

namespace kernlane::record {

// The socket at which recorded processes hand over their rings. It has no file, so a killed
// launcher leaves nothing behind. It admits only the launcher's own user and descendants.
class Doorway {
 public:
  Doorway();

  struct Arrival {
    int pid;
    std::unique_ptr<RingReader> ring;  // Null if the process could not make one.
  };

  const std::string& name() const { return name_; }
  int descriptor() const { return socket_.get(); }
  // Never waits.
  std::vector<Arrival> take_arrivals();

 private:
  struct Caller {
    int pid;
    Descriptor connection;
  };

  std::string name_;
  Descriptor socket_;
  std::vector<Caller> callers_;
};

}  // namespace kernlane::record
