#include "record/armnn/socket.h"

#include <sys/socket.h>
#include <sys/un.h>

#include <algorithm>
#include <cerrno>

#include "base/error.h"

namespace kernlane::record {

ArmnnSocket ArmnnSocket::bind() {
  constexpr std::string_view kName = "gatord_namespace";
  sockaddr_un address{.sun_family = AF_UNIX};
  std::ranges::copy(kName, address.sun_path + 1);
  Descriptor made(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  // Clients give the whole structure's size, so the zeros that follow are part of the name.
  if (!made.valid() ||
      ::bind(made.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) != 0)
    return {.failure = errno};
  return {std::move(made)};
}

bool ArmnnSocket::is_taken() const { return failure == EADDRINUSE; }

std::string ArmnnSocket::cause() const {
  return is_taken() ? "Arm NN's socket is taken by another profiler"
                    : "Arm NN's socket cannot be opened: " + system_message(failure);
}

std::string ArmnnSocket::remedy() const {
  return is_taken() ? "End that one; `ss -xlp | grep gatord` names it"
                    : "Allow Unix sockets in this sandbox";
}

}  // namespace kernlane::record
