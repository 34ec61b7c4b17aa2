#include "armnn_encoder.h"

#include <bit>

namespace kernlane::test::wire {
namespace {

uint32_t message_id(const Dialect& dialect, uint32_t index) {
  return dialect.is_extended ? 90 - (7 * index) : index;
}

// A record's fixed fields, and the pool after them that its offsets lead into.
class Record {
 public:
  Record(const Dialect& dialect, size_t fixed_size)
      : fields(dialect), pool_(dialect), origin_(dialect.has_pool_offsets ? 0 : fixed_size) {}

  // Adds an offset, and returns the place that it leads to.
  Bytes& point() {
    fields.u32(origin_ + pool_.size());
    return pool_;
  }
  std::string text() const { return fields.text + pool_.text; }

  Bytes fields;

 private:
  Bytes pool_;
  size_t origin_;
};

std::string group_record(const Dialect& dialect, const Group& group) {
  Record record(dialect, 8);
  record.fields.pair(group.uid, group.size);
  record.point().str(group.name);
  return record.text();
}

std::string counter_record(const Dialect& dialect, const Counter& counter) {
  Record record(dialect, 32);
  record.fields.pair(counter.max_uid, counter.uid).pair(counter.device, counter.set);
  record.fields.pair(counter.counter_class, counter.interpolation);
  record.fields.u64(std::bit_cast<uint64_t>(counter.multiplier));
  record.point().str(counter.name);
  record.point().str(counter.description);
  if (counter.units.empty()) {
    record.fields.u32(0);
  } else {
    record.point().str(counter.units);
  }
  return record.text();
}

std::string category_record(const Dialect& dialect, const Category& category) {
  std::vector<std::string> counters;
  for (const Counter& counter : category.counters) {
    const size_t copies = dialect.has_pool_offsets ? 1U + counter.max_uid - counter.uid : 1U;
    counters.insert(counters.end(), copies, counter_record(dialect, counter));
  }
  Record record(dialect, 12);
  if (dialect.has_pool_offsets) record.fields.pair(category.device, category.set);
  record.fields.pair(counters.size(), 0);
  Bytes& pool = record.point();
  for (size_t index = 0; index < counters.size(); ++index) pool.u32(0);
  record.point().str(category.name);
  for (size_t index = 0; index < counters.size(); ++index) {
    pool.set_u32(4 * index, pool.size());
    pool.raw(counters[index]);
  }
  return record.text();
}

}  // namespace

std::vector<Dialect> dialects() {
  const Dialect v20_05{"v20_05", false, false, false, 8, 8};
  const Dialect v20_02{"v20_02", true, false, false, 8, 8};
  const Dialect v19_11{"v19_11", true, false, false, 8, 8, kMessageDirectory};
  // The new messages under the old directory, with each kind of thread id.
  const Dialect mixed_pthread{"mixed_pthread", false, false, true, 8, 8};
  const Dialect mixed_declared{"mixed_declared_tid", false, false, true, 4, 4};
  const Dialect mixed_undeclared{"mixed_undeclared_tid", false, false, true, 8, 4};
  std::vector<Dialect> all;
  for (Dialect dialect : {v19_11, v20_02, v20_05, mixed_pthread, mixed_declared, mixed_undeclared,
                          Dialect{}, Dialect{.name = "extended", .is_extended = true},
                          Dialect{.name = "numbered", .numbers_packets = true}}) {
    all.push_back(dialect);
    dialect.is_big_endian = true;
    all.push_back(dialect);
  }
  return all;
}

Bytes& Bytes::number(uint64_t value, size_t width) {
  for (size_t index = 0; index < width; ++index)
    text += static_cast<char>(value >> (8 * (is_big_endian_ ? width - 1 - index : index)));
  return *this;
}

Bytes& Bytes::str(std::string_view value) {
  u32(value.size() + 1).raw(value).text.append(4 - (value.size() % 4), '\0');
  return *this;
}

Bytes& Bytes::raw(std::string_view value) {
  text += value;
  return *this;
}

void Bytes::set_u32(size_t position, size_t value) {
  const std::string word = u32(value).text.substr(size() - 4);
  text.replace(position, 4, word).resize(size() - 4);
}

std::string metadata(const Dialect& dialect, const Client& client) {
  constexpr size_t kFixedSize = 40;
  constexpr uint32_t kVersion = 1 << 22;
  Bytes body(dialect);
  Bytes pool(dialect);
  body.u32(0x45495434).u32(kVersion).u32(4096).u32(client.pid);
  for (const std::string& text : {client.info, client.hardware, client.software, client.process}) {
    const bool is_absent = text.empty() && dialect.has_pool_offsets;
    body.u32(is_absent ? 0 : kFixedSize + pool.size());
    if (!is_absent) pool.raw(text).number(0, 1);
  }
  body.u32(kFixedSize + pool.size()).u32(0).raw(pool.text);

  std::vector<uint32_t> headers = {kMetadata, 0x10000,    kCounterDirectory,
                                   0x30000,   kSelection, kMessageDirectory};
  if (dialect.declares_attributes)
    headers.insert(headers.end(),
                   {0x50000, 0x60000, 0x70000, kPeriodic, kBeforeJob, kAfterJob, kMessages});
  body.pair(headers.size(), 0);
  for (const uint32_t header : headers) body.u32(header).u32(kVersion);
  return body.text;
}

std::string counter_directory(const Dialect& dialect, const Directory& directory) {
  constexpr size_t kHeaderSize = 24;
  std::array<std::vector<std::string>, 3> tables;
  for (const Group& device : directory.devices) tables[0].push_back(group_record(dialect, device));
  for (const Group& set : directory.sets) tables[1].push_back(group_record(dialect, set));
  for (const Category& category : directory.categories)
    tables[2].push_back(category_record(dialect, category));

  const size_t tables_size = 4 * (tables[0].size() + tables[1].size() + tables[2].size());
  Bytes header(dialect);
  Bytes offsets(dialect);
  std::string pool;
  for (const std::vector<std::string>& records : tables) {
    const size_t start = offsets.size();
    header.pair(records.size(), 0).u32(dialect.has_pool_offsets ? start : kHeaderSize + start);
    for (const std::string& record : records) {
      offsets.u32(dialect.has_pool_offsets ? pool.size() : tables_size - start + pool.size());
      pool += record;
    }
  }
  return header.text + offsets.text + pool;
}

std::string message_directory(const Dialect& dialect) {
  Bytes body(dialect);
  body.number(4, 1).number(8, 1).number(dialect.declared_thread_size, 1);
  body.u32(dialect.is_extended ? 6 : 5);
  const auto declare = [&](uint32_t index, std::string_view name, std::string types) {
    if (dialect.is_extended) types += "isF";
    std::string arguments = "a";
    for (size_t count = 1; count < types.size(); ++count) arguments += ",a";
    body.u32(message_id(dialect, index)).str(name).str("shown name").str(types).str(arguments);
  };
  if (dialect.is_extended) declare(5, "declareNovelty", "lLst");
  declare(0, "declareLabel", "ps");
  declare(1, "declareEntity", "p");
  declare(2, "declareEventClass", dialect.declares_attributes ? "pp" : "p");
  declare(3, "declareRelationship", dialect.declares_attributes ? "Ipppp" : "Ippp");
  declare(4, "declareEvent", "@tp");
  // Every release so far leaves out the last four bytes.
  return body.text.substr(0, body.size() - (dialect.is_extended ? 0 : 4));
}

std::string selection(const Dialect& dialect, uint32_t period, const std::vector<uint16_t>& uids) {
  Bytes body(dialect);
  body.u32(period);
  for (const uint16_t uid : uids) body.number(uid, 2);
  return body.text;
}

std::string capture(const Dialect& dialect, const std::vector<uint64_t>& stamps,
                    const Values& values) {
  Bytes body(dialect);
  for (const uint64_t stamp : stamps) body.u64(stamp);
  for (const auto& [uid, value] : values) body.number(uid, 2).u32(value);
  return body.text;
}

Bytes& Messages::start(uint32_t index) { return body_.u32(message_id(dialect_, index)); }

Messages& Messages::end() {
  if (dialect_.is_extended) body_.u32(7).str("a later argument").u64(std::bit_cast<uint64_t>(0.5));
  return *this;
}

Messages& Messages::label(uint64_t guid, std::string_view text) {
  start(0).u64(guid).str(text);
  return end();
}

Messages& Messages::entity(uint64_t guid) {
  start(1).u64(guid);
  return end();
}

Messages& Messages::event_class(uint64_t guid, uint64_t name) {
  start(2).u64(guid);
  if (dialect_.sends_attributes) body_.u64(name);
  return end();
}

Messages& Messages::relationship(uint32_t kind, uint64_t guid, uint64_t head, uint64_t tail,
                                 uint64_t attribute) {
  start(3).u32(kind).u64(guid).u64(head).u64(tail);
  if (dialect_.sends_attributes) body_.u64(attribute);
  return end();
}

Messages& Messages::event(uint64_t time, uint64_t thread, uint64_t guid) {
  start(4).u64(time).number(thread, dialect_.thread_size).u64(guid);
  return end();
}

Messages& Messages::unknown(std::string_view text) {
  start(5).u64(1).u64(2).str(text).number(3, dialect_.thread_size);
  return end();
}

Stream& Stream::add(uint32_t header, std::string_view body) {
  Bytes frame(dialect);
  if (dialect.numbers_packets && header >> 26 == 1) {
    frame.u32(header).u32(body.size() | 1U << 24).u32(sequences.at(header & 0xff)++);
  } else {
    frame.u32(header).u32(body.size());
  }
  bytes.append(frame.text).append(body);
  return *this;
}

Stream& Stream::greet(const Client& client) {
  return add(kMetadata, metadata(dialect, client))
      .add(kMessageDirectory, message_directory(dialect));
}

}  // namespace kernlane::test::wire
