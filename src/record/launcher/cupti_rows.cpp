#include "record/launcher/cupti_rows.h"

#include "base/bytes.h"

namespace kernlane::record {
namespace {

// So much stays in the nearest caches while each column passes over it.
constexpr size_t kPileBytes = size_t{24} << 10;
constexpr size_t kCellsPerBlock = size_t{1} << 18;

// Four-byte fields are sign-extended, as nvprof stores them.
template <class Stored>
void gather(const char* field, size_t stride, size_t count, int64_t* values) {
  for (size_t row = 0; row < count; ++row)
    values[row] = load_little<Stored>(field + (row * stride));
}

}  // namespace

bool CuptiRows::define_string(uint32_t slot, std::string_view text) {
  if (slot >= wire::kStringSlots) return false;
  slots_.resize(wire::kStringSlots);
  slots_[slot] = writer_.string(text);
  return true;
}

void CuptiRows::start_pile(const wire::CuptiLayout& layout, size_t record_size, Pile& pile) const {
  const TableSchema& table = *find_table(layout.table);
  std::vector<ColumnInfo> columns;
  for (const wire::CuptiField& field : layout.fields) {
    // A later field may lie in what was padding, so the size alone does not tell. nvprof's Version
    // is CUPTI's API version.
    const FieldSchema& declared = *table.find(field.name);
    if (field.offset + field.size > record_size || static_cast<uint32_t>(declared.since) > version_)
      continue;
    pile.fields.push_back(&field);
    if (field.is_string) pile.string_offsets.push_back(field.offset);
    columns.push_back({field.name, storage_of(declared.type)});
  }
  pile.record_size = record_size;
  pile.batch.reset(writer_.source(), table.name, columns);
}

bool CuptiRows::add(std::string_view record) {
  const uint32_t kind = record.size() > sizeof(uint32_t) ? load_little<uint32_t>(record.data()) : 0;
  if (kind >= piles_.size() || record.size() > wire::kLargestCuptiRecord) return false;
  Pile& pile = piles_[kind];
  if (pile.record_size == 0) {
    const wire::CuptiLayout* layout = wire::find_layout(kind);
    if (layout == nullptr) return false;
    start_pile(*layout, record.size(), pile);
  }
  if (record.size() != pile.record_size) return false;

  char* copy = pile.records.extend(record.size());
  std::memcpy(copy, record.data(), record.size());
  // Now, since the slot may be given to another text by the next record.
  for (const uint16_t offset : pile.string_offsets) {
    const uint64_t slot = load_little<uint64_t>(copy + offset) - 1;
    const field::String name = slot < slots_.size() ? slots_[slot] : field::String{};
    std::memcpy(copy + offset, &name.id, sizeof name.id);
  }
  if (pile.records.size() < kPileBytes) return true;
  take_apart(pile);
  if (pile.batch.rows >= kRowsPerBlock || pile.batch.rows * pile.fields.size() >= kCellsPerBlock)
    send(pile);
  return true;
}

void CuptiRows::take_apart(Pile& pile) {
  const size_t stride = pile.record_size;
  const size_t count = pile.records.size() / stride;
  for (size_t index = 0; index < pile.fields.size(); ++index) {
    const size_t size = pile.fields[index]->size;
    const char* first = pile.records.data() + pile.fields[index]->offset;
    BatchColumn& column = pile.batch.columns[index];
    if (holds_bytes(column.info.storage)) {
      for (size_t row = 0; row < count; ++row) column.push_bytes({first + (row * stride), size});
    } else if (size == sizeof(int64_t)) {
      gather<int64_t>(first, stride, count, column.values.extend(count));
    } else if (size == sizeof(int32_t)) {
      gather<int32_t>(first, stride, count, column.values.extend(count));
    } else if (size == sizeof(uint16_t)) {
      gather<uint16_t>(first, stride, count, column.values.extend(count));
    } else {
      gather<uint8_t>(first, stride, count, column.values.extend(count));
    }
  }
  pile.batch.rows += count;
  pile.records.clear();
}

void CuptiRows::send(Pile& pile) {
  writer_.send(pile.batch);
  pile.batch.clear();
}

void CuptiRows::flush() {
  for (Pile& pile : piles_) {
    if (!pile.records.empty()) take_apart(pile);
    send(pile);
  }
}

}  // namespace kernlane::record
