// Makes a table of each declared table of records, over the batches in Trace::details.

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cctype>

#include "base/key_map.h"
#include "model/activity.h"
#include "model/meta.h"
#include "model/timeline_tables.h"
#include "sql/catalog.h"
#include "sql/record_meanings.h"

namespace kernlane::sql {
namespace {

// The batches of one table, as one run of rows.
class Records {
 public:
  struct Place {
    size_t batch;
    uint32_t row;
  };

  Records(const Trace& trace, const TableSchema& schema) : columns_(schema.fields.size()) {
    for (const Batch& batch : trace.details) {
      if (batch.schema != &schema) continue;
      sources_.push_back(batch.source);
      starts_.push_back(starts_.back() + batch.rows);
      for (size_t index = 0; const FieldSchema& field : schema.fields) {
        const BatchColumn* column = batch.find(field.name);
        const bool fits =
            column != nullptr &&
            (column->info.storage == storage_of(field.type) ||
             (holds_bytes(column->info.storage) && holds_bytes(storage_of(field.type))));
        columns_[index++].push_back(fits ? column : nullptr);
      }
    }
  }

  size_t size() const { return starts_.back(); }

  Place locate(RowNumber row) {
    if (row < starts_[last_] || row >= starts_[last_ + 1])
      last_ = static_cast<size_t>(std::ranges::upper_bound(starts_, row) - starts_.begin()) - 1;
    return {last_, static_cast<uint32_t>(row - starts_[last_])};
  }

  SourceId source(Place place) const { return sources_[place.batch]; }

  // Null where the record has no value.
  const BatchColumn* column(size_t field, Place place) const {
    const BatchColumn* found = columns_[field][place.batch];
    return found == nullptr || std::ranges::binary_search(found->nulls, place.row) ? nullptr
                                                                                   : found;
  }

 private:
  std::vector<size_t> starts_ = {0};
  std::vector<SourceId> sources_;
  std::vector<std::vector<const BatchColumn*>> columns_;  // By field, then by batch.
  size_t last_ = 0;
};

// For each source, its strings by their numbers.
using SourceStrings = std::vector<tsl::robin_map<uint64_t, std::string_view, KeyHash>>;

SourceStrings read_strings(const Trace& trace) {
  SourceStrings strings(trace.sources.size());
  trace.for_each_detail<activity::StringTable>([&](SourceId source, const auto& row) {
    if (row._id_ != 0) strings[source.value].emplace(static_cast<uint64_t>(row._id_), row.value);
  });
  return strings;
}

struct FieldReader {
  const Trace& trace;
  Lazy<Records> records;
  Lazy<SourceStrings> strings;
  size_t field;
  FieldType type;

  Value operator()(RowNumber row) const {
    const Records::Place place = records->locate(row);
    const BatchColumn* column = records->column(field, place);
    if (column == nullptr) return {};
    const int64_t value = column->values[place.row];
    switch (type) {
      case FieldType::kU32:
        return Value{int64_t{static_cast<uint32_t>(value)}};
      case FieldType::kI32:
        return Value{int64_t{static_cast<int32_t>(value)}};
      case FieldType::kReal:
        return Value{std::bit_cast<double>(value)};
      case FieldType::kBlob:
      case FieldType::kText:
        return Value{column->bytes_at(place.row)};
      case FieldType::kTime:
        return time_of(records->source(place), value);
      case FieldType::kString:
        return string_of(records->source(place), value);
      default:
        return Value{value};
    }
  }

  Value time_of(SourceId source, Nanos time) const {
    if (time <= 0 || time == kNever) return {};
    return time_since(origin_of(trace), saturating_add(time, trace.sources[source.value].shift));
  }

  Value string_of(SourceId source, int64_t number) const {
    const auto& known = (*strings)[source.value];
    const auto found = known.find(static_cast<uint64_t>(number));
    return found == known.end() ? Value{} : Value{found->second};
  }
};

std::string snake_case(std::string_view name) {
  std::string words;
  for (bool follows_lower = false; const char letter : name) {
    const auto byte = static_cast<unsigned char>(letter);
    if (follows_lower && std::isupper(byte) != 0) words += '_';
    words += static_cast<char>(std::tolower(byte));
    follows_lower = std::islower(byte) != 0;
  }
  return words;
}

// A prefix for each family keeps these apart from each other and from the core tables.
std::pair<std::string, std::string> name_and_meaning(const TableSchema& table) {
  const std::string name = snake_case(table.name);
  if (is_timeline(table)) {
    return {name.starts_with("timeline_") ? name : "timeline_" + name,
            fmt::format("Arm NN's stream: the {} records", table.name)};
  }
  if (is_activity(table) && &table != &activity::StringTable::schema)
    return {"cupti_" + name, fmt::format("CUPTI's {} activity records", table.name)};
  if (const std::string_view meaning = meaning_of(table); !meaning.empty())
    return {"record_" + name, std::string(meaning)};
  return {"record_" + name, fmt::format("The {} records of the .klt format", table.name)};
}

TableColumn describe(const TableSchema& table, const FieldSchema& field, FieldType type,
                     ReadValue read) {
  TableColumn column{std::string(field.name == "id" ? "local_id" : field.name),
                     ColumnType::kInteger, fmt::format("The record's {}", field.name),
                     std::move(read)};
  if (const std::string_view meaning = meaning_of(table, field.name); !meaning.empty())
    column.meaning = meaning;
  if (type == FieldType::kTime) {
    column.name += "_ns";
    column.meaning += ", from the trace's start";
  }
  if (type == FieldType::kString) column.needs = kRecordStrings;
  if (type == FieldType::kString || type == FieldType::kText) column.type = ColumnType::kText;
  if (type == FieldType::kBlob) column.type = ColumnType::kBlob;
  if (type == FieldType::kReal) column.type = ColumnType::kReal;
  return column;
}

}  // namespace

void add_record_tables(const Trace& trace, Tables& tables) {
  const Lazy<SourceStrings> strings([&trace] { return read_strings(trace); });
  for (const TableSchema* schema : declared_tables()) {
    const Lazy<Records> records([&trace, schema] { return Records(trace, *schema); });
    const auto [name, meaning] = name_and_meaning(*schema);
    Table& table = tables.emplace_back(name, meaning, [records] { return records->size(); });
    table.records = schema;
    const auto source = [records](RowNumber row) {
      return Value{int64_t{records->source(records->locate(row)).value}};
    };
    table.columns.push_back({"source_id", ColumnType::kInteger,
                             "The source within which its numbers have meaning", source, 0,
                             "sources"});
    for (size_t index = 0; const FieldSchema& field : schema->fields) {
      // A snapshot's times are those of other clocks.
      const FieldType type = schema == &meta::ClockSnapshot::schema ? FieldType::kI64 : field.type;
      table.columns.push_back(
          describe(*schema, field, type, FieldReader{trace, records, strings, index++, type}));
    }
    table.add_duration();
  }
}

}  // namespace kernlane::sql
