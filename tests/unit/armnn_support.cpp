#include "armnn_support.h"

#include <fmt/format.h>

#include <algorithm>

#include "formats/armnn/decoder.h"

namespace kernlane::test {
namespace {

template <class... Fields>
std::string line(std::string_view kind, const Fields&... fields) {
  std::string text(kind);
  ((text += fmt::format("|{}", fields)), ...);
  return text;
}

struct Recorder final : armnn::Listener {
  template <class... Fields>
  void add(std::string_view kind, const Fields&... fields) {
    heard.lines.push_back(line(kind, fields...));
  }

  void on_client(timeline::Client row) override {
    add("client", row.pid, row.info, row.hardware, row.software, row.process);
  }
  void on_directory(const armnn::CounterDirectory& directory) override {
    for (const auto& row : directory.devices) add("device", row.uid, row.cores, row.name);
    for (const auto& row : directory.sets) add("set", row.uid, row.count, row.name);
    for (const auto& row : directory.categories)
      add("category", row.name, row.device, row.counterSet);
    for (const auto& row : directory.counters) {
      add("counter", row.category, row.uid, row.maxUid, row.name, row.description, row.units,
          row.counterClass, row.interpolation, row.multiplier, row.device, row.counterSet);
    }
  }
  void on_selection(uint32_t period, std::span<const uint16_t> uids) override {
    add("selection", period, fmt::to_string(fmt::join(uids, ",")));
  }
  void on_sample(timeline::CounterSample row) override {
    add("sample", row.phase, static_cast<uint64_t>(row.timestamp), row.job, row.uid, row.value,
        row.previous);
  }
  void on_label(timeline::Label row) override { add("label", row.guid, row.text); }
  void on_entity(timeline::Entity row) override { add("entity", row.guid); }
  void on_event_class(timeline::EventClass row) override { add("class", row.guid, row.name); }
  void on_event(timeline::Event row) override {
    add("event", static_cast<uint64_t>(row.timestamp), row.thread, row.guid);
  }
  void on_relationship(timeline::Relationship row) override {
    add("link", row.kind, row.guid, row.head, row.tail, row.attribute);
  }
  void on_loss(const LossKind& kind, int64_t count, uint64_t offset) override {
    heard.losses[std::string(kind.name)] += count;
    heard.loss_offsets.push_back(offset);
  }

  Heard heard;
};

class ScriptWriter {
 public:
  ScriptWriter(const wire::Dialect& dialect, Random& random)
      : dialect_(dialect), random_(random), stream_(dialect) {}

  Script write(size_t packets) {
    const wire::Client client{word<uint32_t>(), text(), text(), text(), text()};
    expect("client", client.pid, client.info, client.hardware, client.software, client.process);
    send(wire::kMetadata, metadata(dialect_, client));
    if (!is_mixed() && !dialect_.is_extended && random_.one_in(3)) send_messages();
    send(wire::kMessageDirectory, message_directory(dialect_));
    send_directory();
    for (size_t count = 0; count < packets; ++count) {
      const size_t choice = random_.below(10);
      if (choice == 0) send(wire::kMetadata, metadata(dialect_, client));
      if (choice == 1) send(wire::kMessageDirectory, message_directory(dialect_));
      if (choice == 2) send_selection();
      if (choice == 3 || choice == 4) send_capture();
      if (choice > 4) send_messages();
    }
    script_.bytes = stream_.bytes;
    return script_;
  }

 private:
  bool is_mixed() const { return dialect_.declares_attributes != dialect_.sends_attributes; }

  template <class Word>
  Word word() {
    return static_cast<Word>(random_.integer());
  }

  // Where only a packet's fit tells its layout, a number that could pass for a message id would
  // make the stream ambiguous.
  uint64_t guid() { return word<uint64_t>() | (is_mixed() ? 0x1000'0000'1000U : 0U); }

  std::string text() {
    std::string chosen = random_.bytes(random_.below(random_.one_in(20) ? 200 : 10));
    std::ranges::replace(chosen, '\0', ' ');
    return chosen;
  }

  template <class... Fields>
  void expect(std::string_view kind, const Fields&... fields) {
    script_.lines.push_back(line(kind, fields...));
  }

  void send(uint32_t header, std::string_view body) {
    script_.ends.push_back({stream_.add(header, body).bytes.size(), script_.lines.size()});
  }

  std::vector<wire::Group> groups(std::string_view kind) {
    std::vector<wire::Group> chosen(random_.below(4));
    for (wire::Group& group : chosen) {
      group = {word<uint16_t>(), word<uint16_t>(), text()};
      expect(kind, group.uid, group.size, group.name);
    }
    return chosen;
  }

  wire::Counter counter(const std::string& category) {
    const auto uid = static_cast<uint16_t>(next_uid_ + random_.below(3000));
    const auto max_uid = static_cast<uint16_t>(uid + random_.below(4));
    next_uid_ = max_uid + 1U;
    wire::Counter row{uid,
                      max_uid,
                      text(),
                      text(),
                      text(),
                      random_.one_in(2),
                      random_.one_in(2),
                      static_cast<double>(random_.integer()) / 1000,
                      word<uint16_t>(),
                      word<uint16_t>()};
    expect("counter", category, uid, max_uid, row.name, row.description, row.units,
           row.counter_class, row.interpolation, row.multiplier, row.device, row.set);
    return row;
  }

  void send_directory() {
    wire::Directory directory{groups("device"), groups("set")};
    directory.categories.resize(random_.below(4));
    for (wire::Category& category : directory.categories) {
      category = {text()};
      if (dialect_.has_pool_offsets) category = {text(), {}, word<uint16_t>(), word<uint16_t>()};
      expect("category", category.name, category.device, category.set);
    }
    for (wire::Category& category : directory.categories) {
      category.counters.resize(random_.below(5));
      for (wire::Counter& row : category.counters) row = counter(category.name);
    }
    send(wire::kCounterDirectory, counter_directory(dialect_, directory));
  }

  void send_selection() {
    const auto period = word<uint32_t>();
    std::vector<uint16_t> uids(random_.below(6));
    for (uint16_t& uid : uids) uid = word<uint16_t>();
    expect("selection", period, fmt::to_string(fmt::join(uids, ",")));
    send(wire::kSelection, selection(dialect_, period, uids));
  }

  void send_capture() {
    const size_t phase = random_.below(3);
    std::vector<uint64_t> stamps = {word<uint64_t>()};
    if (phase != 0) stamps.push_back(word<uint64_t>());
    wire::Values values(random_.below(6));
    for (auto& [uid, value] : values) {
      uid = word<uint16_t>();
      value = word<uint32_t>();
      expect("sample", phase, stamps[0], phase == 0 ? 0 : stamps[1], uid, value, 0);
    }
    const std::array headers = {dialect_.periodic_header, wire::kBeforeJob, wire::kAfterJob};
    send(headers.at(phase), capture(dialect_, stamps, values));
  }

  void add_message(wire::Messages& messages) {
    const uint64_t id = guid();
    const uint64_t first = guid();
    const uint64_t second = guid();
    const uint64_t attribute = dialect_.sends_attributes ? guid() : 0;
    const size_t choice = random_.below(5);
    if (choice == 0) {
      const std::string value = text();
      messages.label(id, value);
      expect("label", id, value);
    } else if (choice == 1) {
      messages.entity(id);
      expect("entity", id);
    } else if (choice == 2) {
      messages.event_class(id, attribute);
      expect("class", id, attribute);
    } else if (choice == 3) {
      const auto kind = static_cast<uint32_t>(random_.below(4));
      messages.relationship(kind, id, first, second, attribute);
      expect("link", kind, id, first, second, attribute);
    } else {
      const uint64_t thread = dialect_.thread_size == 8 ? second : static_cast<uint32_t>(second);
      messages.event(first, thread, id);
      expect("event", first, thread, id);
    }
    if (dialect_.is_extended && random_.one_in(3)) messages.unknown(text());
  }

  void send_messages() {
    wire::Messages messages(dialect_);
    for (size_t count = random_.below(12); count > 0; --count) add_message(messages);
    const size_t stream = dialect_.numbers_packets ? random_.below(3) : 0;
    send(wire::kMessages | static_cast<uint32_t>(stream), messages.take());
  }

  wire::Dialect dialect_;
  Random& random_;
  wire::Stream stream_;
  Script script_;
  size_t next_uid_ = 0;
};

}  // namespace

Heard decode(std::string_view bytes) {
  Recorder recorder;
  armnn::Decoder decoder(recorder);
  decoder.feed(bytes);
  decoder.finish();
  return recorder.heard;
}

Heard decode_in_pieces(std::string_view bytes, Random& random) {
  Recorder recorder;
  armnn::Decoder decoder(recorder);
  const size_t limit = size_t{2} << random.below(12);
  while (!bytes.empty()) {
    // A copy of its own, so that a sanitizer sees any use outside the piece or after the call.
    const std::string_view piece = bytes.substr(0, random.below(limit));
    const std::vector<char> copy(piece.begin(), piece.end());
    decoder.feed({copy.data(), copy.size()});
    bytes.remove_prefix(piece.size());
  }
  decoder.finish();
  return recorder.heard;
}

Script::PacketEnd Script::end_before(size_t position) const {
  const auto after = std::ranges::upper_bound(ends, position, {}, &PacketEnd::bytes);
  return after == ends.begin() ? PacketEnd{} : after[-1];
}

Script random_script(const wire::Dialect& dialect, Random& random, size_t packets) {
  return ScriptWriter(dialect, random).write(packets);
}

}  // namespace kernlane::test
