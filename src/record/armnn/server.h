#pragma once

#include <map>

#include "formats/armnn/decoder.h"
#include "record/armnn/live_rows.h"
#include "record/armnn/relay_process.h"
#include "record/launcher/collector.h"

namespace kernlane::record {

// Decodes what the relay passes on, into the sources of a recording.
class ArmnnServer {
 public:
  using Announce = std::function<void(const timeline::Client&)>;

  // `announce` hears of each client, and may be empty.
  ArmnnServer(RelayProcess& relay, const RelayPlan& plan, Collector& collector, Announce announce);

  // Never waits. Returns whether anything had come.
  bool drain();
  // To be called before the collector's own.
  void flush();
  // Takes the rest. A process that is still connected stays unfinished.
  void finish();
  // Says what may have made a program abort.
  void explain_abort() const;

  size_t client_count() const { return closed_count_ + connections_.size(); }
  size_t closed_count() const { return closed_count_; }

 private:
  struct Connection {
    Connection(ProcessSource& process, const LiveRows::Context& context)
        : source(process), rows(process, context), decoder(rows) {}

    ProcessSource& source;
    LiveRows rows;
    armnn::Decoder decoder;
  };

  void take(const RelayMessage& message, std::string_view content);
  void open(const RelayMessage& message, std::string_view command);
  void refuse(int pid);
  void lose(const RelayMessage& message, const LossKind& kind, std::string_view content);

  RelayProcess& relay_;
  Audience audience_;
  bool starts_timeline_;
  Collector& collector_;
  LiveRows::Context context_;
  std::map<uint32_t, Connection> connections_;
  size_t closed_count_ = 0;
  bool has_refused_ = false;
  bool expects_relay_ = true;
};

}  // namespace kernlane::record
