#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace kernlane::mpi {

// MPI for the life of the program, as messages of any length between its processes. MPI ends the
// job if a call fails.
class Channel {
 public:
  Channel(int& argc, char**& argv);
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  ~Channel();

  // This process's number, from 0, and how many there are in all and on its host.
  size_t self() const { return self_; }
  size_t size() const { return size_; }
  size_t size_on_host() const { return size_on_host_; }

  void send(size_t to, std::string_view message) const;
  std::string receive(size_t from) const;
  // Ends every process, for when the others would wait for ever.
  [[noreturn]] void abort(int status) const;

 private:
  size_t self_ = 0;
  size_t size_ = 1;
  size_t size_on_host_ = 1;
};

}  // namespace kernlane::mpi
