#include "mpi/channel.h"

#include <mpi.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdlib>
#include <thread>

namespace kernlane::mpi {
namespace {

// MPI counts in an int.
constexpr size_t kLongestPiece = size_t{1} << 30;
// A message is its length, then a word from the receiver, then its pieces.
enum Tag : uint8_t { kLength, kReady, kPiece };

size_t size_of(MPI_Comm processes) {
  int size = 0;
  MPI_Comm_size(processes, &size);
  return static_cast<size_t>(size);
}

// MPI's own waiting spins, on a core that another process's threads could use.
void await(int from, Tag tag) {
  using namespace std::chrono_literals;
  for (auto pause = 20us;; pause = std::min(2 * pause, 2000us)) {
    int has_come = 0;
    MPI_Iprobe(from, tag, MPI_COMM_WORLD, &has_come, MPI_STATUS_IGNORE);
    if (has_come != 0) return;
    std::this_thread::sleep_for(pause);
  }
}

int piece_at(size_t done, size_t length) {
  return static_cast<int>(std::min(kLongestPiece, length - done));
}

}  // namespace

Channel::Channel(int& argc, char**& argv) {
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  int self = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &self);
  self_ = static_cast<size_t>(self);
  size_ = size_of(MPI_COMM_WORLD);
  MPI_Comm host = MPI_COMM_NULL;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
  size_on_host_ = size_of(host);
  MPI_Comm_free(&host);
}

Channel::~Channel() { MPI_Finalize(); }

void Channel::send(size_t to, std::string_view message) const {
  const int peer = static_cast<int>(to);
  const uint64_t length = message.size();
  MPI_Send(&length, 1, MPI_UINT64_T, peer, kLength, MPI_COMM_WORLD);
  // Unasked, results would pile up at a receiver that is slower than its senders.
  await(peer, kReady);
  MPI_Recv(nullptr, 0, MPI_BYTE, peer, kReady, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  for (size_t done = 0; done < length; done += kLongestPiece)
    MPI_Send(&message[done], piece_at(done, length), MPI_BYTE, peer, kPiece, MPI_COMM_WORLD);
}

std::string Channel::receive(size_t from) const {
  const int peer = static_cast<int>(from);
  uint64_t length = 0;
  await(peer, kLength);
  MPI_Recv(&length, 1, MPI_UINT64_T, peer, kLength, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  std::string message(length, '\0');
  MPI_Send(nullptr, 0, MPI_BYTE, peer, kReady, MPI_COMM_WORLD);
  for (size_t done = 0; done < length; done += kLongestPiece) {
    MPI_Recv(&message[done], piece_at(done, length), MPI_BYTE, peer, kPiece, MPI_COMM_WORLD,
             MPI_STATUS_IGNORE);
  }
  return message;
}

void Channel::abort(int status) const {
  MPI_Abort(MPI_COMM_WORLD, status);
  std::_Exit(status);
}

}  // namespace kernlane::mpi
