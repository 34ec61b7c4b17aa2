#include "counters/apart.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>

#include "base/bytes.h"
#include "base/output.h"

namespace kernlane::counters {
namespace {

constexpr unsigned kPatienceSeconds = 30;

[[noreturn]] void answer_and_exit(int pipe, const std::function<std::string()>& ask) {
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  if (const int nowhere = open("/dev/null", O_WRONLY); nowhere >= 0) {
    for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) dup2(nowhere, stream);
  }
  // Under another recording, the driver would otherwise load the injected library here.
  unsetenv("CUDA_INJECTION64_PATH");
  sigset_t fatal;
  sigemptyset(&fatal);
  for (const int signal : {SIGALRM, SIGPROF, SIGSEGV, SIGBUS, SIGABRT, SIGFPE}) {
    std::signal(signal, SIG_DFL);
    sigaddset(&fatal, signal);
  }
  pthread_sigmask(SIG_UNBLOCK, &fatal, nullptr);
  alarm(kPatienceSeconds);
  try {
    const std::string answer = ask();
    // The length goes last, and shows that the answer is whole.
    write_fully(pipe, answer);
    write_fully(pipe, bytes_of(answer.size()));
  } catch (...) {
    _exit(1);
  }
  _exit(0);
}

}  // namespace

std::optional<std::string> ask_apart(const std::function<std::string()>& ask) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return std::nullopt;
  const Descriptor answers(ends[0]);
  const int child = fork();
  if (child == 0) answer_and_exit(ends[1], ask);
  close(ends[1]);
  std::string answer;
  std::array<char, 16384> part{};
  for (ssize_t length = 0; (length = read(answers.get(), part.data(), part.size())) != 0;) {
    if (length > 0) answer.append(part.data(), static_cast<size_t>(length));
    if (length < 0 && errno != EINTR) break;
  }
  if (child > 0) waitpid(child, nullptr, 0);
  if (answer.size() < sizeof(size_t)) return std::nullopt;
  const size_t length = answer.size() - sizeof(size_t);
  if (load_little<size_t>(&answer[length]) != length) return std::nullopt;
  answer.resize(length);
  return answer;
}

void start_short_step() {
  const itimerval processor_time{.it_interval = {}, .it_value = {.tv_sec = 2, .tv_usec = 0}};
  setitimer(ITIMER_PROF, &processor_time, nullptr);
  alarm(kPatienceSeconds);
}

}  // namespace kernlane::counters
