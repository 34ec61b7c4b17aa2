// Preloaded, this makes a socket name the caller as its peer, as some versions of gVisor do.

#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

extern "C" __attribute__((visibility("default"))) int getsockopt(int fd, int level, int optname,
                                                                 void* optval,
                                                                 socklen_t* optlen) noexcept {
  const auto result = static_cast<int>(syscall(SYS_getsockopt, fd, level, optname, optval, optlen));
  if (result == 0 && level == SOL_SOCKET && optname == SO_PEERCRED)
    static_cast<ucred*>(optval)->pid = getpid();
  return result;
}
