#include "record/armnn/relay.h"

#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>
#include <list>
#include <vector>

#include "record/armnn/relayed_client.h"
#include "record/launcher/timer.h"

namespace kernlane::record {
namespace {

constexpr size_t kReadBytes = size_t{256} << 10;

class Relay {
 public:
  Relay(const RelayPlan& plan, Descriptor listener, Descriptor channel)
      : plan_(plan), listener_(std::move(listener)), outbox_(std::move(channel)) {
    if (plan.duration) deadline_.emplace(*plan.duration);
  }

  void run() {
    while (listener_.valid() || outbox_.descriptor() >= 0 || !clients_.empty()) {
      wait();
      if (deadline_ && deadline_->is_due()) quieten_all();
      // Clients first: their sockets hold little, and what does not fit is lost.
      auto event = watched_.begin() + kFirstClient;
      for (RelayedClient& client : clients_) {
        if ((event++)->revents != 0) client.read(buffer_);
      }
      if (watched_[kListener].revents != 0 || is_short_of_descriptors_) accept_some();
      outbox_.send();
      if (listener_.valid() && has_launcher_finished()) retire();
      if (!listener_.valid() && outbox_.empty()) outbox_.close();
      clients_.remove_if([](const RelayedClient& client) { return client.is_closed(); });
    }
  }

 private:
  enum Place : uint8_t { kListener, kChannel, kFirstClient };

  void wait() {
    constexpr int kRetryMilliseconds = 20;
    const auto channel_events =
        static_cast<short>((listener_.valid() ? POLLIN : 0) | (outbox_.empty() ? 0 : POLLOUT));
    watched_ = {{is_short_of_descriptors_ ? -1 : listener_.get(), POLLIN, 0},
                {outbox_.descriptor(), channel_events, 0}};
    for (const RelayedClient& client : clients_)
      watched_.push_back({client.descriptor(), POLLIN, 0});
    const int until_deadline = deadline_ ? deadline_->milliseconds_left() : -1;
    poll(watched_.data(), watched_.size(),
         is_short_of_descriptors_ ? kRetryMilliseconds : until_deadline);
  }

  // Returns whether there may be more.
  bool accept_some() {
    for (int count = 0; count < 16; ++count) {
      Descriptor connection(accept4(listener_.get(), nullptr, nullptr, SOCK_NONBLOCK));
      is_short_of_descriptors_ = !connection.valid() && (errno == EMFILE || errno == ENFILE);
      if (!connection.valid()) return false;
      const Peer peer(connection, plan_.audience, plan_.launcher);
      clients_.emplace_back(std::move(connection), connection_count_++, peer, plan_.request,
                            outbox_);
      if (is_quiet_) clients_.back().quieten();
    }
    return true;
  }

  bool has_launcher_finished() {
    if (outbox_.descriptor() < 0) return true;
    if ((watched_[kChannel].revents & ~POLLOUT) == 0) return false;
    const ssize_t length = recv(outbox_.descriptor(), buffer_.data(), buffer_.size(), MSG_DONTWAIT);
    return length == 0 || (length < 0 && errno != EAGAIN);
  }

  void quieten_all() {
    deadline_.reset();
    is_quiet_ = true;
    for (RelayedClient& client : clients_) client.quieten();
  }

  void retire() {
    // Closing would reset the connections that wait to be accepted. After this, none can join them.
    shutdown(listener_.get(), SHUT_RDWR);
    while (accept_some()) {
    }
    listener_ = {};
    is_short_of_descriptors_ = false;
    for (RelayedClient& client : clients_) {
      // Enough to empty a socket. A client that goes on writing must not keep the launcher.
      for (int turn = 0; turn < 32; ++turn) {
        if (!client.read(buffer_)) break;
      }
      client.abandon();
    }
    deadline_.reset();
  }

  const RelayPlan& plan_;
  Descriptor listener_;
  Outbox outbox_;
  std::list<RelayedClient> clients_;
  std::vector<pollfd> watched_;
  std::vector<char> buffer_ = std::vector<char>(kReadBytes);
  std::optional<Timer> deadline_;
  uint32_t connection_count_ = 0;
  bool is_quiet_ = false;
  bool is_short_of_descriptors_ = false;
};

}  // namespace

void run_relay(const RelayPlan& plan, Descriptor listener, Descriptor channel) {
  Relay(plan, std::move(listener), std::move(channel)).run();
}

}  // namespace kernlane::record
