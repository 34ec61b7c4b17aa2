#include "record/armnn/relay_process.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <filesystem>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "base/error.h"
#include "record/launcher/processes.h"

namespace kernlane::record {
namespace {

constexpr int kListener = 3;
constexpr int kChannel = 4;

[[noreturn]] void fail_to_start() {
  throw Error("Arm NN", "cannot start its server: " + system_message(errno),
              "Check the limits that `ulimit -a` shows");
}

// closefrom() came with glibc 2.34.
void close_from(int first) {
  std::vector<int> open_now;
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd", error))
    open_now.push_back(std::stoi(entry.path().filename()));
  for (const int descriptor : open_now) {
    if (descriptor >= first) close(descriptor);
  }
}

// Whoever waits for the end of one of the launcher's pipes must not wait for the relay.
void keep_only(int listener, int channel) {
  // Either may have the number that the other, or a standard stream, is to get.
  listener = fcntl(listener, F_DUPFD, kChannel + 1);
  channel = fcntl(channel, F_DUPFD, kChannel + 1);
  const int nowhere = open("/dev/null", O_RDWR);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (nowhere < 0 || dup2(nowhere, stream) < 0) close(stream);
  }
  if (listener < 0 || channel < 0) _exit(1);
  if (dup2(listener, kListener) < 0 || dup2(channel, kChannel) < 0) _exit(1);
  close_from(kChannel + 1);
}

[[noreturn]] void become_relay(const RelayPlan& plan, int listener, int channel) {
  // It must outlast its clients, which a scheduler signals at the same moment.
  for (const int signal_number :
       {SIGINT, SIGHUP, SIGQUIT, SIGTERM, SIGPIPE, SIGALRM, SIGUSR1, SIGUSR2})
    std::signal(signal_number, SIG_IGN);
  setsid();
  if (fork() != 0) _exit(0);
  prctl(PR_SET_NAME, "kernlane-relay");
  allow_many_descriptors();
  keep_only(listener, channel);
  [[maybe_unused]] const int ignored = chdir("/");  // So that it keeps no file system busy.
  try {
    run_relay(plan, Descriptor(kListener), Descriptor(kChannel));
  } catch (...) {
    _exit(1);
  }
  _exit(0);
}

}  // namespace

RelayProcess::RelayProcess(ArmnnSocket socket, const RelayPlan& plan) {
  const Descriptor listener = std::move(socket.descriptor);
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, ends.data()) != 0)
    fail_to_start();
  channel_ = Descriptor(ends[0]);
  const Descriptor relays_end(ends[1]);
  if (listen(listener.get(), SOMAXCONN) != 0) fail_to_start();
  const int go_between = fork();
  if (go_between < 0) fail_to_start();
  if (go_between == 0) become_relay(plan, listener.get(), relays_end.get());
  waitpid(go_between, nullptr, 0);
}

RelayProcess::~RelayProcess() { stop(); }

bool RelayProcess::fetch() {
  std::array<char, size_t{64} << 10> part;
  const size_t size_before = fetched_.size();
  for (int turn = 0; turn < 16 && channel_.valid(); ++turn) {
    const ssize_t length = read(channel_.get(), part.data(), part.size());
    if (length > 0) {
      fetched_.append(part.data(), static_cast<size_t>(length));
    } else if (length < 0 && (errno == EAGAIN || errno == EINTR)) {
      break;
    } else {
      channel_ = {};
    }
  }
  return fetched_.size() != size_before;
}

void RelayProcess::visit(const Visit& visit) {
  std::string_view rest = fetched_;
  while (rest.size() >= sizeof(RelayMessage)) {
    const auto message = load_little<RelayMessage>(rest.data());
    if (rest.size() < sizeof message + message.size) break;
    visit(message, rest.substr(sizeof message, message.size));
    rest.remove_prefix(sizeof message + message.size);
  }
  fetched_.erase(0, fetched_.size() - rest.size());
}

void RelayProcess::ask_to_stop() const {
  if (channel_.valid()) shutdown(channel_.get(), SHUT_WR);
}

bool RelayProcess::wait_for_more() {
  constexpr int kPatienceMilliseconds = 10'000;
  pollfd readable{channel_.get(), POLLIN, 0};
  if (channel_.valid() && poll(&readable, 1, kPatienceMilliseconds) == 0) channel_ = {};
  return channel_.valid();
}

void RelayProcess::stop() {
  ask_to_stop();
  while (wait_for_more()) {
    fetch();
    fetched_.clear();
  }
}

}  // namespace kernlane::record
