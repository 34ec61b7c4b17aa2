#include "record/inject/handover.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <algorithm>
#include <cstring>

#include "base/descriptor.h"
#include "record/inject/process.h"

namespace kernlane::inject {
namespace {

// The limit on file sizes holds for shared memory too, and passing it would kill the program.
size_t allowed_ring_bytes() {
  rlimit limit{};
  getrlimit(RLIMIT_FSIZE, &limit);
  size_t bytes = wire::kRingBytes;
  while (bytes != 0 && wire::kHeaderBytes + bytes > limit.rlim_cur) bytes /= 2;
  return bytes >= wire::kHeaderBytes ? bytes : 0;
}

Descriptor connect_to_launcher() {
  Descriptor connection(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0));
  if (connection.get() < 0) return {};
  const timeval patience{1, 0};
  setsockopt(connection.get(), SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
  sockaddr_un address{.sun_family = AF_UNIX};
  const size_t length = std::min(std::strlen(socket_name()), sizeof address.sun_path - 1);
  std::memcpy(address.sun_path + 1, socket_name(), length);
  const auto size = static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + 1 + length);
  if (connect(connection.get(), reinterpret_cast<sockaddr*>(&address), size) != 0) return {};
  return connection;
}

bool send_descriptor(const Descriptor& connection, const Descriptor& memory) {
  char byte = 0;
  iovec content{&byte, 1};
  alignas(cmsghdr) char control[CMSG_SPACE(sizeof(int))] = {};
  msghdr message{.msg_iov = &content,
                 .msg_iovlen = 1,
                 .msg_control = control,
                 .msg_controllen = sizeof control};
  cmsghdr* rights = CMSG_FIRSTHDR(&message);
  *rights = {.cmsg_len = CMSG_LEN(sizeof(int)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
  const int number = memory.get();
  std::memcpy(CMSG_DATA(rights), &number, sizeof number);
  return sendmsg(connection.get(), &message, MSG_NOSIGNAL) == 1;
}

}  // namespace

// A connection that ends without a ring tells the launcher that a process went unrecorded.
wire::RingHeader* hand_over_new_ring() {
  const Descriptor connection = connect_to_launcher();
  const size_t ring_bytes = allowed_ring_bytes();
  if (!connection.valid() || ring_bytes == 0) return nullptr;

  const size_t bytes = wire::kHeaderBytes + ring_bytes;
  const Descriptor memory(memfd_create("kernlane", MFD_CLOEXEC | MFD_ALLOW_SEALING));
  if (!memory.valid() || ftruncate(memory.get(), static_cast<off_t>(bytes)) != 0 ||
      fcntl(memory.get(), F_ADD_SEALS, F_SEAL_SHRINK) != 0) {
    return nullptr;
  }
  void* mapping = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, memory.get(), 0);
  if (mapping == MAP_FAILED) return nullptr;
  auto* header = static_cast<wire::RingHeader*>(mapping);
  header->protocol = wire::kProtocol;
  header->ring_bytes = ring_bytes;
  header->pid = getpid();
  if (send_descriptor(connection, memory)) return header;
  munmap(mapping, bytes);
  return nullptr;
}

}  // namespace kernlane::inject
