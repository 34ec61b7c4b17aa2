#include "formats/armnn/decoder.h"

#include <utility>
#include <vector>

#include "formats/armnn/metadata.h"
#include "model/loss_kinds.h"

namespace kernlane::armnn {

void Decoder::feed(std::string_view bytes) {
  if (fault() != Framer::Fault::kNone) return;
  framer_.feed(bytes, [this](const Packet& packet) { take(packet); });
  if (fault() == Framer::Fault::kWrongMagic) lose(loss::kForeignStream);
  if (fault() == Framer::Fault::kOversizedPacket) lose(loss::kOversizedPacket);
}

void Decoder::finish() {
  if (framer_.is_inside_packet()) lose(loss::kCutPacket);
}

void Decoder::lose(const LossKind& kind, int64_t count) {
  listener_.on_loss(kind, count, framer_.offset());
}

void Decoder::take(const Packet& packet) {
  check_sequence(packet);
  bool is_sound = true;
  switch (packet.kind) {
    case PacketKind::kMetadata:
      is_sound = take_metadata(packet);
      break;
    case PacketKind::kCounterDirectory:
      is_sound = take_counter_directory(packet);
      break;
    case PacketKind::kPeriodicSelection:
      is_sound = take_selection(packet);
      break;
    case PacketKind::kJobSelection:
      break;  // Each capture names its job, so the echo adds nothing.
    case PacketKind::kMessageDirectory:
      is_sound = is_message_directory(packet) ? take_message_directory(packet)
                                              : take_capture(packet, Sampling::kPeriodic);
      break;
    case PacketKind::kMessages:
      runtime_.layout.adapt_to(packet);
      is_sound = runtime_.layout.decode(packet, listener_);
      break;
    case PacketKind::kPeriodicCapture:
      is_sound = take_capture(packet, Sampling::kPeriodic);
      break;
    case PacketKind::kBeforeJobCapture:
      is_sound = take_capture(packet, Sampling::kBeforeJob);
      break;
    case PacketKind::kAfterJobCapture:
      is_sound = take_capture(packet, Sampling::kAfterJob);
      break;
    default:
      lose(loss::kUnknownPacket);
  }
  if (!is_sound) lose(loss::kMalformedPacket);
}

void Decoder::check_sequence(const Packet& packet) {
  if (!packet.sequence) return;
  uint32_t& next =
      runtime_.next_sequences.try_emplace(packet.stream, *packet.sequence).first->second;
  if (const auto gap = static_cast<int32_t>(*packet.sequence - next); gap > 0)
    lose(loss::kDroppedPacket, gap);
  next = *packet.sequence + 1;
}

bool Decoder::take_metadata(const Packet& packet) {
  const std::optional<Metadata> metadata = decode_metadata(packet);
  if (!metadata) {
    if (!std::exchange(has_client_, true)) listener_.on_client({});
    return false;
  }
  // A client repeats its metadata until it is acknowledged.
  if (!std::exchange(has_client_, true) || metadata->client.pid != runtime_.pid) {
    runtime_ = {metadata->client.pid, MessageLayout::usual(metadata->lists_timeline_messages)};
    listener_.on_client(metadata->client);
  }
  return !metadata->is_damaged;
}

bool Decoder::take_counter_directory(const Packet& packet) {
  if (!packet.body.empty() && packet.body == runtime_.directory) return true;
  runtime_.directory = packet.body;
  const CounterDirectory directory = decode_counter_directory(packet);
  for (const timeline::Counter& counter : directory.counters) {
    if (directory.has_old_layout && counter.category == timeline::kRuntimeCategory &&
        counter.counterClass == static_cast<uint32_t>(CounterClass::kDelta))
      runtime_.totals.try_emplace(counter.uid, 0);
  }
  listener_.on_directory(directory);
  return !directory.is_damaged;
}

bool Decoder::take_selection(const Packet& packet) {
  Cursor cursor = packet.cursor();
  const uint32_t period = packet.body.empty() ? 0 : cursor.u32();
  std::vector<uint16_t> uids;
  while (cursor.left() != 0) uids.push_back(cursor.u16());
  if (cursor.is_sound()) listener_.on_selection(period, uids);
  return cursor.is_sound();
}

bool Decoder::take_capture(const Packet& packet, Sampling phase) {
  constexpr size_t kPairSize = 6;
  Cursor cursor = packet.cursor();
  timeline::CounterSample sample{.timestamp = static_cast<int64_t>(cursor.u64()),
                                 .phase = static_cast<uint32_t>(phase)};
  if (phase != Sampling::kPeriodic) sample.job = cursor.u64();
  if (!cursor.is_sound() || cursor.left() % kPairSize != 0) return false;
  while (cursor.left() != 0) {
    sample.uid = cursor.u16();
    sample.value = cursor.u32();
    const auto total = runtime_.totals.find(sample.uid);
    // A value that falls is no running total.
    sample.previous =
        total == runtime_.totals.end() ? 0 : std::exchange(total->second, sample.value);
    if (sample.previous > sample.value) sample.previous = 0;
    listener_.on_sample(sample);
  }
  return true;
}

bool Decoder::take_message_directory(const Packet& packet) {
  std::optional<MessageLayout> layout = MessageLayout::from_directory(packet);
  if (layout) runtime_.layout = std::move(*layout);
  return layout.has_value();
}

}  // namespace kernlane::armnn
