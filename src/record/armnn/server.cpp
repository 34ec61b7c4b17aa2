#include "record/armnn/server.h"

#include <fmt/core.h>

#include "model/event_tables.h"
#include "model/loss_kinds.h"
#include "model/timeline/left_off.h"

namespace kernlane::record {

ArmnnServer::ArmnnServer(RelayProcess& relay, const RelayPlan& plan, Collector& collector,
                         Announce announce)
    : relay_(relay),
      audience_(plan.audience),
      starts_timeline_(plan.request.starts_timeline),
      collector_(collector),
      context_{{},
               plan.request.period_micros,
               [&collector](const std::string& text) { collector.note(text); },
               std::move(announce)} {
  collector.sources().expect_late_feeds();
}

bool ArmnnServer::drain() {
  const bool has_news = relay_.fetch();
  if (has_news) {
    context_.clocks.extend();
    relay_.visit(
        [this](const RelayMessage& message, std::string_view content) { take(message, content); });
  }
  if (relay_.descriptor() < 0 && std::exchange(expects_relay_, false)) {
    collector_.note("The process that served Arm NN has ended, so no more of it is recorded.");
    flush();
    for (auto& [number, connection] : connections_) connection.source.abandon_feed();
    closed_count_ += connections_.size();
    connections_.clear();
  }
  return has_news;
}

void ArmnnServer::take(const RelayMessage& message, std::string_view content) {
  using enum RelayMessage::Kind;
  const auto found = connections_.find(message.connection);
  Connection* connection = found != connections_.end() ? &found->second : nullptr;
  switch (message.kind) {
    case kOpened:
      return open(message, content);
    case kOpenedUnproven:
      return collector_.sources().knows(message.pid) ? open(message, content) : refuse(message.pid);
    case kRefused:
      return refuse(message.pid);
    case kPacket:
      if (connection == nullptr) return;
      connection->rows.set_arrival(message.arrival);
      return connection->decoder.feed(content);
    case kNote:
      return collector_.note(std::string(content));
    case kClosed:
      if (connection == nullptr) return;
      connection->rows.write_losses();
      connection->source.end_feed();
      connections_.erase(found);
      ++closed_count_;
      return;
    case kDroppedPackets:
      return lose(message, loss::kDroppedPacket, content);
    case kForeignStream:
      return lose(message, loss::kForeignStream, content);
    case kOversizedPacket:
      return lose(message, loss::kOversizedPacket, content);
    case kCutPacket:
      return lose(message, loss::kCutPacket, content);
  }
}

void ArmnnServer::open(const RelayMessage& message, std::string_view command) {
  ProcessSource& source = collector_.sources().feed_from_armnn(message.pid, command);
  connections_.try_emplace(message.connection, source, context_);
  if (!starts_timeline_) source.transcriber.writer().add(event::Property{kTimelineLeftOff, "true"});
}

void ArmnnServer::explain_abort() const {
  if (client_count() == 0 || !starts_timeline_) return;
  collector_.note(
      "With its timeline on, Arm NN throws when its buffers run out, after 15 unloads, and on a "
      "layer name that is not ASCII. If that ended the program, --no-timeline samples only the "
      "counters.");
}

void ArmnnServer::refuse(int pid) {
  if (std::exchange(has_refused_, true)) return;
  collector_.note(
      audience_ == Audience::kDescendants
          ? fmt::format("Process {} uses Arm NN, but is not known to be part of this program. Such "
                        "processes run on, and are not recorded.",
                        pid)
          : fmt::format("Process {} uses Arm NN, but is another user's. Such processes run on, and "
                        "only --any-user records them.",
                        pid));
}

void ArmnnServer::lose(const RelayMessage& message, const LossKind& kind,
                       std::string_view content) {
  const auto loss = load_little<RelayLoss>(content.data());
  if (const auto found = connections_.find(message.connection); found != connections_.end()) {
    found->second.rows.on_loss(kind, loss.count, loss.offset);
  } else if (loss.offset == 0) {  // It never sent a whole packet, so it has no source.
    collector_.sources().first().transcriber.add_loss(kind);
  }
}

void ArmnnServer::flush() {
  context_.clocks.extend();
  for (auto& [number, connection] : connections_) connection.rows.write_losses();
}

void ArmnnServer::finish() {
  expects_relay_ = false;
  relay_.ask_to_stop();
  while (relay_.wait_for_more()) drain();
  flush();
  if (client_count() == 0) {
    collector_.note(
        "No Arm NN runtime connected while kernlane was recording. A program must set "
        "m_ProfilingOptions.m_EnableProfiling in "
        "the IRuntime::CreationOptions that it creates its runtime with, and leave m_FileOnly "
        "off.");
  }
}

}  // namespace kernlane::record
