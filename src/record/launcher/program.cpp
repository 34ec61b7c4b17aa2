#include "record/launcher/program.h"

#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <sstream>

namespace kernlane::record {
namespace {

// Schedulers warn of a time limit with the last three.
constexpr std::array kForwarded = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGALRM, SIGUSR1, SIGUSR2};

int why_not_runnable(const std::string& path) {
  if (access(path.c_str(), X_OK) != 0) return errno;
  std::error_code error;
  return std::filesystem::is_directory(path, error) ? EISDIR : 0;
}

[[noreturn]] void fail_to_start(const std::string& program) {
  throw Error(program, "cannot start a process: " + system_message(errno),
              "Check the limits that `ulimit -a` shows");
}

// A terminal sends its signals to the whole group, so the program has had them already. Only a
// hang-up goes to the session's leader alone.
bool has_reached_program(const signalfd_siginfo& signal) {
  return signal.ssi_code == SI_KERNEL && signal.ssi_signo != SIGALRM &&
         (signal.ssi_signo != SIGHUP || getsid(0) != getpid());
}

}  // namespace

CannotRun::CannotRun(const std::string& program, int error_number)
    : Error(program,
            error_number == ENOENT ? "no such program"
                                   : "cannot run it: " + system_message(error_number),
            error_number == ENOENT ? "Check the name; a program in this folder needs ./ before it"
                                   : "Check that it is an executable file"),
      status(error_number == ENOENT ? 127 : 126) {}

std::string find_program(const std::string& program) {
  if (program.find('/') != std::string::npos) {
    if (const int error = why_not_runnable(program); error != 0) throw CannotRun(program, error);
    return program;
  }
  const char* path = std::getenv("PATH");
  std::istringstream folders(std::string(path != nullptr ? path : "/bin:/usr/bin") + ":");
  for (std::string folder; !program.empty() && std::getline(folders, folder, ':');) {
    std::string file = std::filesystem::path(folder) / program;
    if (why_not_runnable(file) == 0) return file;
  }
  throw CannotRun(program, ENOENT);
}

Program::Program(const std::vector<std::string>& command, const Environment& added)
    : name_(command.front()) {
  sigset_t handled;
  sigemptyset(&handled);
  sigaddset(&handled, SIGCHLD);
  for (const int signal_number : kForwarded) sigaddset(&handled, signal_number);
  // Signals are read from a descriptor, so no work is ever done in a handler.
  sigprocmask(SIG_BLOCK, &handled, &previous_mask_);
  signals_ = Descriptor(signalfd(-1, &handled, SFD_CLOEXEC | SFD_NONBLOCK));
  // If SIGCHLD were ignored, the program's status would be thrown away.
  const struct sigaction by_default{};
  sigaction(SIGCHLD, &by_default, &previous_child_action_);
  // Orphans then come to the launcher, which can tell whether any are left.
  prctl(PR_SET_CHILD_SUBREAPER, 1);

  std::array<int, 2> ends{};
  if (!signals_.valid() || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    fail_to_start(name_);
  gate_ = Descriptor(ends[0]);
  const Descriptor childs_end(ends[1]);
  pid_ = fork();
  if (pid_ < 0) fail_to_start(name_);
  if (pid_ == 0) run_child(command, added, childs_end.get());
}

Program::~Program() {
  // A second Ctrl-C that is still pending must not replace the program's status.
  for (signalfd_siginfo signal{}; read(signals_.get(), &signal, sizeof signal) > 0;) {
  }
  sigprocmask(SIG_SETMASK, &previous_mask_, nullptr);
}

// The launcher has only one thread, so the child may allocate.
void Program::run_child(const std::vector<std::string>& command, const Environment& added,
                        int gate) const {
  close(gate_.get());
  char go = 0;
  if (read(gate, &go, 1) != 1) _exit(0);
  for (const auto& [name, value] : added) setenv(name.c_str(), value.c_str(), 1);
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (const std::string& argument : command)
    arguments.push_back(const_cast<char*>(argument.c_str()));
  arguments.push_back(nullptr);
  sigaction(SIGCHLD, &previous_child_action_, nullptr);
  sigprocmask(SIG_SETMASK, &previous_mask_, nullptr);
  execvp(arguments[0], arguments.data());
  const int error = errno;
  send(gate, &error, sizeof error, MSG_NOSIGNAL);
  _exit(1);
}

void Program::start() {
  const char go = 1;
  send(gate_.get(), &go, 1, MSG_NOSIGNAL);
  // A successful exec closes the other end without a word.
  int error = 0;
  if (read(gate_.get(), &error, sizeof error) != sizeof error) return;
  if (error != ENOENT) throw CannotRun(name_, error);
  // The file itself was there a moment ago.
  throw CannotRun(name_, "its interpreter or loader was not found",
                  "If it is a script, check its #! line", 127);
}

void Program::handle_signals() {
  for (signalfd_siginfo signal{}; read(signals_.get(), &signal, sizeof signal) > 0;) {
    const auto number = static_cast<int>(signal.ssi_signo);
    if (number == SIGCHLD) {
      collect_children();
    } else if (has_ended()) {
      is_told_to_stop_ = is_told_to_stop_ || (number != SIGUSR1 && number != SIGUSR2);
    } else if (!has_reached_program(signal) && static_cast<int>(signal.ssi_pid) != pid_) {
      kill(pid_, number);
    }
  }
}

void Program::collect_children() {
  int status = 0;
  int child = 0;
  while ((child = waitpid(-1, &status, WNOHANG)) > 0) {
    if (child == pid_) wait_status_ = status;
  }
  has_orphans_ = child == 0;
}

std::optional<int> Program::fatal_signal() const {
  const int status = wait_status_.value_or(0);
  return WIFSIGNALED(status) ? std::optional(WTERMSIG(status)) : std::nullopt;
}

int Program::exit_status() const {
  const std::optional<int> signal_number = fatal_signal();
  return signal_number ? 128 + *signal_number : WEXITSTATUS(wait_status_.value_or(0));
}

}  // namespace kernlane::record
