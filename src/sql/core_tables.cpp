// Makes a table of each one in KERNLANE_CORE_TABLES.

#include <fmt/core.h>

#include <array>

#include "model/names.h"
#include "sql/catalog.h"

namespace kernlane::sql {
namespace {

using kernlane::name_of;

std::string_view name_of(ArgumentKind kind) {
  static constexpr std::array<std::string_view, 3> kNames = {"text", "number", "json"};
  return kNames[static_cast<size_t>(kind)];
}

std::string_view name_of(DeviceEventKind kind) {
  static constexpr auto kNames = std::to_array<std::string_view>(
      {"unknown", "host-to-device", "device-to-host", "cpu-fault", "gpu-faults", "thrashing",
       "throttling", "remote-map", "device-to-device", "preemption", "reading"});
  static_assert(kNames.size() == static_cast<size_t>(DeviceEventKind::kReading) + 1);
  return kNames[static_cast<size_t>(kind)];
}

#define KERNLANE_TABLE_OF(Struct, IdType, member, ...) \
  [[maybe_unused]] constexpr std::string_view table_of(IdType /*id*/) { return #member; }
KERNLANE_CORE_TABLES(KERNLANE_TABLE_OF)
KERNLANE_TABLE_OF(Source, SourceId, sources, "")
#undef KERNLANE_TABLE_OF
constexpr std::string_view table_of(ArgumentSetId /*id*/) { return ""; }

// What must be loaded for a table to have all its rows, or a column its values. A peer's device is
// found with the copies, and a thread that only captured a graph with the links.
NeedBits needs_of(std::string_view table_or_column) {
  static constexpr auto kNeeds = std::to_array<std::pair<std::string_view, NeedBits>>({
      {"threads", kLinks},       {"devices", kCopies},       {"streams", kStreams},
      {"shapes", kShapes},       {"copies", kCopies},        {"replays", kLinks},
      {"arguments", kArguments}, {"device_events", kGrids},  {"correlation", kLinks},
      {"launch", kLinks},        {"stream", kStreams},       {"shape", kShapes},
      {"grid_id", kGrids},       {"parent_grid_id", kGrids}, {"external_id", kArguments},
      {"sequence", kArguments},  {"status", kStatuses},      {"first_launch", kLinks},
      {"end_launch", kLinks},    {"first_capture", kLinks},  {"end_capture", kLinks},
  });
  for (const auto& [name, needs] : kNeeds) {
    if (name == table_or_column) return needs;
  }
  return 0;
}

// A column that was not loaded is empty, and reads as NULL.
template <class T, class Convert>
ReadValue read_each(std::span<const T> values, Convert convert) {
  return [values, convert](RowNumber row) {
    return row < values.size() ? Value{convert(values[row])} : Value{};
  };
}

template <class T>
ReadValue read_integers(std::span<const T> values, std::optional<T> none = std::nullopt) {
  return read_each(values, [none](T value) {
    return value == none ? Value{} : Value{static_cast<int64_t>(value)};
  });
}

// A declared column. Its type chooses among the overloads of TableMaker::add.
struct Declared {
  std::string_view name;
  std::string_view meaning;
};

class TableMaker {
 public:
  TableMaker(const Trace& trace, Tables& tables, Declared table, size_t rows)
      : trace_(trace),
        table_(tables.emplace_back(table.name, table.meaning, [rows] { return rows; })) {
    table_.needs = needs_of(table.name);
  }

  void finish() { table_.add_duration(); }

  void add(Declared column, const Buffer<int64_t>& values) {
    if (column.name == "start" || column.name == "end" || column.name.ends_with("time")) {
      push(column, "_ns", ColumnType::kInteger,
           read_each<Nanos>(values, [origin = origin_of(trace_)](Nanos time) {
             return time == kNever ? Value{} : time_since(origin, time);
           }));
    } else {
      add_integers<int64_t>(column, values, column.name == "inferences_run", kNotCounted);
    }
  }

  void add(Declared column, const Buffer<uint32_t>& values) {
    if (column.name == "sequence") {
      push({column.name, "PyTorch's Sequence number, which pairs forward with backward"}, "",
           ColumnType::kInteger, read_each<uint32_t>(values, [](uint32_t value) {
             return value == 0 ? Value{} : Value{int64_t{value} - 1};
           }));
    } else {
      add_integers<uint32_t>(column, values, column.name != "raw" && column.name != "status",
                             kNoNumber);
    }
  }

  void add(Declared column, const Buffer<uint64_t>& values) {
    add_integers<uint64_t>(column, values, column.name == "guid", kNoGuid);
  }

  void add(Declared column, const Buffer<uint16_t>& values) {
    push(column, "", ColumnType::kInteger, read_integers<uint16_t>(values));
  }

  void add(Declared column, const Buffer<bool>& values) {
    push(column, "", ColumnType::kInteger, read_integers<bool>(values));
  }

  void add(Declared column, const Buffer<double>& values) {
    push(column, "", ColumnType::kReal, read_each<double>(values, std::identity()));
  }

  void add(Declared column, const Buffer<StringId>& values) {
    push(column, "", ColumnType::kText,
         read_each<StringId>(values, [&strings = trace_.strings](StringId id) {
           return id.valid() ? Value{strings[id]} : Value{};
         }));
  }

  void add(Declared column, const Buffer<Dimensions>& values) {
    for (size_t axis = 0; const char letter : {'x', 'y', 'z'}) {
      push({column.name, fmt::format("{}, along {}", column.meaning, letter)},
           std::string{'_', letter}, ColumnType::kInteger,
           read_each<Dimensions>(values, [axis](Dimensions size) { return int64_t{size[axis]}; }));
      ++axis;
    }
  }

  template <class Tag>
  void add(Declared column, const Buffer<Id<Tag>>& ids) {
    static_assert(sizeof(Id<Tag>) == sizeof(uint32_t));
    // Both ends of the link to a set of arguments have one name, for JOIN … USING.
    if (std::is_same_v<Id<Tag>, ArgumentSetId>) column.name = "arguments";
    push(column, "_id", ColumnType::kInteger,
         read_integers<uint32_t>({reinterpret_cast<const uint32_t*>(ids.data()), ids.size()},
                                 Id<Tag>::kNone));
    table_.columns.back().refers_to = table_of(Id<Tag>{});
  }

  template <class Enum>
    requires std::is_enum_v<Enum>
  void add(Declared column, const Buffer<Enum>& values) {
    static_assert(sizeof(Enum) == 1);
    add_names(column, {reinterpret_cast<const uint8_t*>(values.data()), values.size()},
              [](uint8_t value) { return unless_empty(name_of(static_cast<Enum>(value))); });
  }

 private:
  void add_names(Declared column, std::span<const uint8_t> values, Value (*name)(uint8_t)) {
    push(column, "", ColumnType::kText, read_each(values, name));
  }

  // The model's meanings say where 0 stands for "none".
  template <class T>
  void add_integers(Declared column, std::span<const T> values, bool can_be_none, T none) {
    constexpr std::string_view kOrZero = ", or 0";
    if (column.meaning.ends_with(kOrZero)) {
      column.meaning.remove_suffix(kOrZero.size());
      return push(column, "", ColumnType::kInteger, read_integers<T>(values, 0));
    }
    push(column, "", ColumnType::kInteger,
         read_integers<T>(values, can_be_none ? std::optional(none) : std::nullopt));
  }

  void push(Declared column, std::string_view suffix, ColumnType type, ReadValue read) {
    table_.columns.push_back({std::string(column.name).append(suffix), type,
                              std::string(column.meaning), std::move(read), needs_of(column.name)});
  }

  const Trace& trace_;
  Table& table_;
};

template <class RowId>
void add_order(Tables& tables, const Trace& trace, Declared table, Declared column,
               const Buffer<RowId>& order) {
  TableMaker(trace, tables, table, order.size()).add(column, order);
  tables.back().needs = kLinks;
}

}  // namespace

void add_core_tables(const Trace& trace, Tables& tables) {
#define KERNLANE_ADD_COLUMN(type, name, meaning) maker.add({#name, meaning}, table.name);
#define KERNLANE_ADD_TABLE(Struct, IdType, member, COLUMNS, meaning)   \
  {                                                                    \
    const Struct& table = trace.member;                                \
    TableMaker maker(trace, tables, {#member, meaning}, table.size()); \
    COLUMNS(KERNLANE_ADD_COLUMN)                                       \
    maker.finish();                                                    \
  }
  KERNLANE_CORE_TABLES(KERNLANE_ADD_TABLE)
#undef KERNLANE_ADD_TABLE
#undef KERNLANE_ADD_COLUMN

  add_order(tables, trace,
            {"launch_order", "GPU work by the thread and start of its launch, if there are ranges"},
            {"op", "The work"}, trace.launch_order);
  add_order(tables, trace, {"capture_order", "Replays by the thread and time of their capture"},
            {"replay", "The replay"}, trace.capture_order);
}

}  // namespace kernlane::sql
