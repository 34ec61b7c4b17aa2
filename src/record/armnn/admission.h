#pragma once

#include <sys/types.h>

#include <cstdint>

#include "base/descriptor.h"

namespace kernlane::record {

enum class Audience : uint8_t { kDescendants, kSameUser, kAnyUser };

enum class Verdict : uint8_t {
  kKept,
  kRefused,
  kUnproven,  // It ended before its ancestry could be read. The launcher may still know its id.
};

// Who is at the other end of a connection. The socket has no other authentication.
class Peer {
 public:
  // Judges at once, while the process most likely still runs.
  Peer(const Descriptor& connection, Audience audience, int launcher);

  // The client's own word counts only where the kernel gives no process id.
  void hear_claim(uint32_t pid);

  int pid() const { return pid_; }
  Verdict verdict() const { return verdict_; }

 private:
  Verdict judge() const;

  Audience audience_;
  int launcher_;
  int pid_ = 0;
  bool is_same_user_ = false;
  Verdict verdict_;
};

}  // namespace kernlane::record
