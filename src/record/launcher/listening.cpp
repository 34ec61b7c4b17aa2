#include "record/launcher/listening.h"

#include <fmt/core.h>
#include <poll.h>
#include <sys/signalfd.h>

#include <array>
#include <csignal>
#include <filesystem>

#include "base/error.h"
#include "formats/klt/writer.h"
#include "record/armnn/server.h"
#include "record/launcher/counting_sink.h"
#include "record/launcher/trace_file.h"

namespace kernlane::record {
namespace {

// While this lives, the signals that ask for an end make a descriptor readable, and do no more.
class StopSignals {
 public:
  StopSignals() {
    sigset_t handled;
    sigemptyset(&handled);
    sigaddset(&handled, SIGINT);
    sigaddset(&handled, SIGTERM);
    // Under nohup it is ignored on purpose.
    if (struct sigaction action{};
        sigaction(SIGHUP, nullptr, &action) == 0 && action.sa_handler != SIG_IGN)
      sigaddset(&handled, SIGHUP);
    sigprocmask(SIG_BLOCK, &handled, &previous_);
    signals_ = Descriptor(signalfd(-1, &handled, SFD_CLOEXEC | SFD_NONBLOCK));
  }
  StopSignals(const StopSignals&) = delete;
  StopSignals& operator=(const StopSignals&) = delete;
  ~StopSignals() {
    for (signalfd_siginfo signal{}; read(signals_.get(), &signal, sizeof signal) > 0;) {
    }
    sigprocmask(SIG_SETMASK, &previous_, nullptr);
  }

  int descriptor() const { return signals_.get(); }

 private:
  sigset_t previous_{};
  Descriptor signals_;
};

ArmnnSocket take_socket() {
  ArmnnSocket socket = ArmnnSocket::bind();
  if (socket.failure != 0) throw Error("listen", socket.cause(), socket.remedy());
  return socket;
}

class Listening {
 public:
  Listening(const Request& request, const Collector::Say& say)
      : request_(request),
        say_(say),
        plan_{request.armnn, request.admits_any_user ? Audience::kAnyUser : Audience::kSameUser,
              getpid()},
        relay_(take_socket(), plan_),
        file_(expand_output_name(request.output, getpid()), request.force),
        writer_(file_),
        sink_(writer_),
        collector_(sink_, std::filesystem::path(file_.path()).filename(), kNoProgram, {}, nullptr,
                   say),
        server_(relay_, plan_, collector_, [&say](const timeline::Client& client) {
          say(fmt::format("Process {} ({}) has connected.", client.pid, client.process));
        }) {}

  Outcome run() {
    if (file_.failure() != 0) fail_to_write(file_.path(), file_.failure());
    file_.keep();
    say_(fmt::format("Listening for Arm NN programs, into {}. Start them now; Ctrl-C stops.",
                     file_.path()));
    const bool has_lost_relay = !follow();
    server_.finish();
    collector_.finish(std::nullopt);
    writer_.finish();
    if (file_.failure() != 0) {
      say_(fmt::format("{}: cannot write: {}. The trace holds what was written before.",
                       file_.path(), system_message(file_.failure())));
    }
    std::error_code missing;
    return {has_lost_relay || file_.failure() != 0 ? 1 : 0,          false,      file_.path(),
            std::filesystem::is_regular_file(file_.path(), missing), sink_.rows, sink_.marker_rows};
  }

 private:
  // Returns false if the relay has gone.
  bool follow() {
    Timer flush(kFlushPeriod);
    const Timer deadline(request_.duration.value_or(kLatest));
    while (!deadline.is_due() && file_.failure() == 0 &&
           server_.closed_count() < request_.client_limit.value_or(SIZE_MAX)) {
      std::array<pollfd, 2> watched = {
          {{signals_.descriptor(), POLLIN, 0}, {relay_.descriptor(), POLLIN, 0}}};
      poll(watched.data(), watched.size(),
           std::min(flush.milliseconds_left(), deadline.milliseconds_left()));
      if (watched[0].revents != 0) break;
      if (!server_.drain()) collector_.sources().end_the_idle();
      if (relay_.descriptor() < 0) return false;
      if (flush.rings()) {
        server_.flush();
        collector_.flush();
      }
    }
    return true;
  }

  const Request& request_;
  const Collector::Say& say_;
  RelayPlan plan_;
  RelayProcess relay_;
  StopSignals signals_;
  TraceFile file_;
  klt::Writer writer_;
  CountingSink sink_;
  Collector collector_;
  ArmnnServer server_;
};

}  // namespace

Outcome run_listening(const Request& request, const std::function<void(const std::string&)>& say) {
  expand_output_name(request.output, 0);  // Wrong usage comes before any other fault.
  return Listening(request, say).run();
}

}  // namespace kernlane::record
