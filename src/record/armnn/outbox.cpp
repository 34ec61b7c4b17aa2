#include "record/armnn/outbox.h"

#include <sys/socket.h>

#include <cerrno>

#include "base/bytes.h"

namespace kernlane::record {
namespace {

constexpr size_t kChunkBytes = size_t{256} << 10;
constexpr size_t kMostBulkBytes = size_t{64} << 20;
constexpr size_t kMostBytes = size_t{68} << 20;

}  // namespace

bool Outbox::has_room_for(Worth worth) const {
  return worth == Worth::kEssential ||
         bytes_ < (worth == Worth::kBulk ? kMostBulkBytes : kMostBytes);
}

void Outbox::add(RelayMessage message, std::string_view content) {
  if (!channel_.valid()) return;
  message.size = static_cast<uint32_t>(content.size());
  const size_t size = sizeof message + content.size();
  if (chunks_.empty()) {
    chunks_.emplace_back();
  } else if (chunks_.back().size() + size > kChunkBytes) {
    chunks_.emplace_back().reserve(kChunkBytes);
  }
  chunks_.back().append(bytes_of(message)).append(content);
  bytes_ += size;
}

void Outbox::send() {
  while (!chunks_.empty()) {
    const std::string& chunk = chunks_.front();
    const ssize_t length = ::send(channel_.get(), chunk.data() + sent_, chunk.size() - sent_,
                                  MSG_NOSIGNAL | MSG_DONTWAIT);
    if (length < 0) {
      if (errno == EPIPE || errno == ECONNRESET) close();
      return;
    }
    sent_ += static_cast<size_t>(length);
    bytes_ -= static_cast<size_t>(length);
    if (sent_ < chunk.size()) return;
    chunks_.pop_front();
    sent_ = 0;
  }
}

void Outbox::close() {
  channel_ = {};
  chunks_.clear();
  sent_ = bytes_ = 0;
}

}  // namespace kernlane::record
