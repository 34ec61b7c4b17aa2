#include "formats/armnn/counter_directory.h"

#include <array>
#include <cmath>
#include <set>
#include <utility>

namespace kernlane::armnn {
namespace {

constexpr size_t kBodyHeaderSize = 24;
constexpr size_t kOffsetSize = 4;
constexpr size_t kCounterSize = 32;

struct OffsetTable {
  size_t count;
  size_t start;
  size_t origin;  // What its offsets count from.
};

class DirectoryParser {
 public:
  explicit DirectoryParser(const Packet& packet)
      : body_(packet.cursor()), allowance_(8 * packet.body.size()) {}

  CounterDirectory parse() {
    Cursor header = body_;
    std::array<OffsetTable, 3> tables{};
    for (OffsetTable& table : tables) table = {header.halves().high, header.u32(), 0};
    if (!header.is_sound()) return {.is_damaged = true};

    directory_.has_old_layout = tables[0].start == 0;
    const size_t pool =
        kBodyHeaderSize + (kOffsetSize * (tables[0].count + tables[1].count + tables[2].count));
    for (OffsetTable& table : tables) {
      if (directory_.has_old_layout) table.start += kBodyHeaderSize;
      table.origin = directory_.has_old_layout ? pool : table.start;
    }

    for_each_record(tables[0], [&](Cursor record) { add_named(record, directory_.devices); });
    for_each_record(tables[1], [&](Cursor record) { add_named(record, directory_.sets); });
    for_each_record(tables[2], [&](Cursor record) { add_category(record); });
    return std::move(directory_);
  }

 private:
  template <class Visit>
  void for_each_record(const OffsetTable& table, const Visit& visit) {
    Cursor offsets = body_.at(table.start);
    for (size_t index = 0; index < table.count; ++index) {
      const size_t offset = offsets.u32();
      if (!check(offsets.is_sound() && spend(kOffsetSize))) return;
      visit(body_.at(table.origin + offset));
    }
  }

  // What the offsets in a record count from.
  size_t origin_of(const Cursor& record, size_t fixed_size) const {
    return record.position() + (directory_.has_old_layout ? fixed_size : 0);
  }

  // Devices and counter sets have one shape.
  template <class Row>
  void add_named(Cursor record, std::vector<Row>& rows) {
    const size_t origin = origin_of(record, 8);
    const auto [uid, count] = record.halves();
    const auto name = text_at(origin + record.u32());
    if (check(record.is_sound() && name)) rows.push_back({0, uid, count, *name});
  }

  void add_category(Cursor record) {
    const size_t origin = origin_of(record, 16);
    const auto [device, set] = directory_.has_old_layout ? record.halves() : Cursor::Halves{};
    const size_t count = record.halves().high;
    const size_t table = origin + record.u32();
    const auto name = text_at(origin + record.u32());
    if (!check(record.is_sound() && name)) return;
    directory_.categories.push_back({0, *name, device, set});
    for_each_record({count, table, table}, [&](Cursor counter) { add_counter(counter, *name); });
  }

  void add_counter(Cursor record, std::string_view category) {
    const size_t origin = origin_of(record, kCounterSize);
    const auto [max_uid, uid] = record.halves();
    const auto [device, set] = record.halves();
    const auto [counter_class, interpolation] = record.halves();
    const auto multiplier = std::bit_cast<double>(record.u64());
    const auto name = text_at(origin + record.u32());
    const auto description = text_at(origin + record.u32());
    const size_t units_offset = record.u32();
    const auto units = units_offset == 0 ? "" : text_at(origin + units_offset);
    if (!check(record.is_sound() && name && description && units && uid <= max_uid &&
               std::isfinite(multiplier)))
      return;
    // 20.02 repeats the record for each core.
    if (!uids_.insert(uid).second) return;
    // The category's name is stored again with each counter.
    if (!check(spend(category.size()))) return;
    directory_.counters.push_back({0, uid, max_uid, category, *name, *description, *units,
                                   counter_class, interpolation, multiplier, device, set});
  }

  std::optional<std::string_view> text_at(size_t position) {
    Cursor place = body_.at(position);
    const std::string_view text = place.counted_text();
    if (!place.is_sound() || !spend(text.size())) return std::nullopt;
    return text;
  }

  // Offsets can all lead to one table or text, which would make the work quadratic.
  bool spend(size_t bytes) {
    allowance_ -= std::min(allowance_, bytes);
    return allowance_ != 0;
  }

  bool check(bool is_sound) {
    directory_.is_damaged |= !is_sound;
    return is_sound;
  }

  Cursor body_;
  size_t allowance_;
  std::set<uint16_t> uids_;
  CounterDirectory directory_;
};

}  // namespace

CounterDirectory decode_counter_directory(const Packet& packet) {
  return DirectoryParser(packet).parse();
}

}  // namespace kernlane::armnn
