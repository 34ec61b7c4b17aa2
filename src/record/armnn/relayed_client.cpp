#include "record/armnn/relayed_client.h"

#include <sys/socket.h>

#include <cerrno>

#include "record/launcher/clocks.h"
#include "record/launcher/processes.h"

namespace kernlane::record {

using armnn::PacketKind;
using Fault = armnn::Framer::Fault;
using Worth = Outbox::Worth;

RelayedClient::RelayedClient(Descriptor connection, uint32_t number, const Peer& peer,
                             const ArmnnRequest& request, Outbox& outbox)
    : connection_(std::move(connection)),
      number_(number),
      peer_(peer),
      outbox_(outbox),
      conversation_(request) {}

bool RelayedClient::read(std::span<char> buffer) {
  if (is_closed()) return false;
  const ssize_t length = recv(connection_.get(), buffer.data(), buffer.size(), MSG_DONTWAIT);
  if (length <= 0) {
    if (length == 0 || (errno != EAGAIN && errno != EINTR)) close();
    return false;
  }
  if (framer_.fault() != Fault::kNone) return true;
  arrival_ = read_clock(CLOCK_MONOTONIC_RAW);
  framer_.feed({buffer.data(), static_cast<size_t>(length)},
               [this](const armnn::Packet& packet) { take(packet); });
  if (framer_.fault() != Fault::kNone) {
    post_loss(framer_.fault() == Fault::kWrongMagic ? Kind::kForeignStream : Kind::kOversizedPacket,
              {1, framer_.offset()});
    quieten();
  }
  return true;
}

void RelayedClient::take(const armnn::Packet& packet) {
  if (!conversation_.has_greeted()) greet(packet);
  if (!is_forwarded_) return;
  forward(packet);
  if (packet.kind != PacketKind::kCounterDirectory) return;
  std::vector<std::string> notes;
  answer(conversation_.select(packet, notes));
  for (const std::string& note : notes) post(Kind::kNote, note, Worth::kRare);
}

// The framer has seen to it that the first packet is metadata, though perhaps too short.
void RelayedClient::greet(const armnn::Packet& packet) {
  const armnn::Metadata metadata = armnn::decode_metadata(packet).value_or(armnn::Metadata{});
  peer_.hear_claim(metadata.client.pid);
  const Verdict verdict = peer_.verdict();
  is_forwarded_ = is_wanted_ && verdict != Verdict::kRefused && outbox_.has_room_for(Worth::kRare);
  // Before the answer, which may be all that the process is waiting for.
  const std::string command = is_forwarded_ ? command_line_of(peer_.pid()) : "";
  answer(conversation_.greet(metadata, packet.order, is_forwarded_ && verdict == Verdict::kKept));
  if (is_forwarded_) {
    post(verdict == Verdict::kKept ? Kind::kOpened : Kind::kOpenedUnproven, command,
         Worth::kEssential);
  } else if (verdict == Verdict::kRefused) {
    post(Kind::kRefused, {}, Worth::kBulk);
  }
}

void RelayedClient::forward(const armnn::Packet& packet) {
  const bool is_rare = packet.kind == PacketKind::kCounterDirectory ||
                       packet.kind == PacketKind::kMessageDirectory || framer_.offset() == 0;
  if (!outbox_.has_room_for(is_rare ? Worth::kRare : Worth::kBulk)) {
    if (dropped_.count++ == 0) dropped_.offset = framer_.offset();
    return;
  }
  post_drops();
  post(Kind::kPacket, packet.bytes, Worth::kEssential);
}

void RelayedClient::close() {
  post_drops();
  if (framer_.is_inside_packet()) post_loss(Kind::kCutPacket, {1, framer_.offset()});
  if (is_forwarded_) post(Kind::kClosed, {}, Worth::kEssential);
  connection_ = {};
}

void RelayedClient::quieten() {
  is_wanted_ = false;
  answer(conversation_.quieten());
}

void RelayedClient::abandon() {
  quieten();
  post_drops();
  is_forwarded_ = false;
}

// A client that leaves no room for a few commands is not reading them.
void RelayedClient::answer(std::string_view commands) const {
  if (!commands.empty() && !is_closed())
    send(connection_.get(), commands.data(), commands.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
}

void RelayedClient::post(Kind kind, std::string_view content, Worth worth) {
  if (outbox_.has_room_for(worth)) outbox_.add({kind, 0, number_, peer_.pid(), arrival_}, content);
}

void RelayedClient::post_loss(Kind kind, RelayLoss loss) {
  if (is_forwarded_) {
    post(kind, bytes_of(loss), Worth::kEssential);
  } else if (is_wanted_ && peer_.verdict() != Verdict::kRefused) {
    post(kind, bytes_of(loss), Worth::kRare);
  }
}

void RelayedClient::post_drops() {
  if (dropped_.count != 0) post_loss(Kind::kDroppedPackets, std::exchange(dropped_, {}));
}

}  // namespace kernlane::record
