#include "record/armnn/admission.h"

#include <sys/socket.h>

#include "record/launcher/processes.h"

namespace kernlane::record {

Peer::Peer(const Descriptor& connection, Audience audience, int launcher)
    : audience_(audience), launcher_(launcher) {
  ucred peer{};
  socklen_t size = sizeof peer;
  if (getsockopt(connection.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0) {
    is_same_user_ = peer.uid == geteuid();
    // The id is 0 for a process outside this namespace. gVisor may give 0, or the server's own.
    if (peer.pid != getpid() && peer.pid != launcher) pid_ = peer.pid;
  }
  verdict_ = judge();
}

void Peer::hear_claim(uint32_t pid) {
  if (pid_ != 0 || pid > INT32_MAX) return;
  pid_ = static_cast<int>(pid);
  if (is_same_user_) verdict_ = judge();
}

Verdict Peer::judge() const {
  if (audience_ != Audience::kDescendants)
    return is_same_user_ || audience_ == Audience::kAnyUser ? Verdict::kKept : Verdict::kRefused;
  if (pid_ == 0 || pid_ == launcher_) return Verdict::kRefused;
  // A program may change its user, so only ancestry counts.
  if (is_descendant(pid_, launcher_)) return Verdict::kKept;
  return parent_of(pid_) ? Verdict::kRefused : Verdict::kUnproven;
}

}  // namespace kernlane::record
