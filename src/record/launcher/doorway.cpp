#include "record/launcher/doorway.h"

#include <fmt/core.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <array>
#include <cerrno>
#include <optional>
#include <random>

#include "base/bytes.h"
#include "base/error.h"
#include "record/launcher/processes.h"

namespace kernlane::record {
namespace {

// Nothing if the caller has not spoken yet; an invalid descriptor if it left without sending one.
std::optional<Descriptor> receive_descriptor(const Descriptor& connection) {
  char byte = 0;
  iovec content{&byte, 1};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  msghdr message{.msg_iov = &content,
                 .msg_iovlen = 1,
                 .msg_control = control.data(),
                 .msg_controllen = control.size()};
  const msghdr blank = message;
  ssize_t received = recvmsg(connection.get(), &message, MSG_CMSG_CLOEXEC);
  // Linux looks at the queue first and for the connection's end second. If the caller sends and
  // leaves between the two, it reports the end although a message waits.
  if (received == 0) {
    message = blank;
    received = recvmsg(connection.get(), &message, MSG_CMSG_CLOEXEC);
  }
  if (received < 0 && errno == EAGAIN) return std::nullopt;
  const cmsghdr* rights = received > 0 ? CMSG_FIRSTHDR(&message) : nullptr;
  const bool has_one = rights != nullptr && rights->cmsg_type == SCM_RIGHTS &&
                       rights->cmsg_len >= CMSG_LEN(sizeof(int));
  return has_one ? Descriptor(load_little<int>(CMSG_DATA(rights))) : Descriptor();
}

}  // namespace

Doorway::Doorway() : socket_(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)) {
  std::random_device random;
  name_ = fmt::format("kernlane-{:08x}{:08x}{:08x}", random(), random(), random());
  sockaddr_un address{.sun_family = AF_UNIX};
  std::ranges::copy(name_, address.sun_path + 1);
  const auto size = static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + 1 + name_.size());
  if (!socket_.valid() || bind(socket_.get(), reinterpret_cast<sockaddr*>(&address), size) != 0 ||
      listen(socket_.get(), SOMAXCONN) != 0) {
    throw Error("record", "cannot open a Unix socket: " + system_message(errno),
                "Allow Unix sockets in this sandbox");
  }
}

std::vector<Doorway::Arrival> Doorway::take_arrivals() {
  std::vector<Arrival> arrivals;
  const auto has_spoken = [&](const Caller& caller) {
    const std::optional<Descriptor> memory = receive_descriptor(caller.connection);
    if (!memory) return false;
    Arrival& arrival = arrivals.emplace_back(
        Arrival{caller.pid, memory->valid() ? RingReader::map(*memory) : nullptr});
    // The kernel's word holds across namespaces, but gVisor may give 0, or the launcher's own id.
    if (arrival.ring && (caller.pid == 0 || caller.pid == getpid()))
      arrival.pid = arrival.ring->pid();
    return true;
  };
  std::erase_if(callers_, has_spoken);
  while (true) {
    Descriptor connection(accept4(socket_.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
    if (!connection.valid()) return arrivals;
    ucred peer{};
    socklen_t size = sizeof peer;
    if (getsockopt(connection.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0) continue;
    // A program may change its user, and then only its ancestry vouches for it.
    if (peer.uid != geteuid() && !is_descendant(peer.pid, getpid())) continue;
    if (Caller caller{peer.pid, std::move(connection)}; !has_spoken(caller))
      callers_.push_back(std::move(caller));
  }
}

}  // namespace kernlane::record
