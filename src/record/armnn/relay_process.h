#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "record/armnn/relay.h"
#include "record/armnn/relay_message.h"
#include "record/armnn/socket.h"

namespace kernlane::record {

// The launcher's end of the relay. That is a process of its own, and no child, so that clients are
// served while the launcher waits for a disk, and after it has gone.
class RelayProcess {
 public:
  using Visit = std::function<void(const RelayMessage&, std::string_view content)>;

  // Must come before the launcher becomes a subreaper, or has threads. Throws Error.
  RelayProcess(ArmnnSocket socket, const RelayPlan& plan);
  RelayProcess(const RelayProcess&) = delete;
  RelayProcess& operator=(const RelayProcess&) = delete;
  // The socket's name is free afterwards.
  ~RelayProcess();

  // Becomes readable when there is something to fetch. Negative once the relay has hung up.
  int descriptor() const { return channel_.get(); }
  // Takes what has come, without waiting. Returns whether there was anything.
  bool fetch();
  // Visits the whole messages that have been fetched.
  void visit(const Visit& visit);

  // Asks the relay to pass on what it has, and to hang up.
  void ask_to_stop() const;
  // Waits for more to fetch. Returns false when the relay has hung up, or does not answer.
  bool wait_for_more();
  // Both of those, discarding the rest.
  void stop();

 private:
  Descriptor channel_;
  std::string fetched_;
};

}  // namespace kernlane::record
