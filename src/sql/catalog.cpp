// Adds to the model's tables what spares a query its joins, and makes the views of GPU work.

#include "sql/catalog.h"

#include <algorithm>
#include <array>

#include "base/demangle.h"

namespace kernlane::sql {
namespace {

using Names = std::initializer_list<std::string_view>;

// The column `target` of the row whose id is in `link`.
TableColumn follow(const TableColumn& link, TableColumn target) {
  target.needs |= link.needs;
  // Neighbouring rows mostly share the link, and the target may itself be reached through others.
  target.read = [read_id = link.read, read = std::move(target.read), last_id = int64_t{-1},
                 last = Value{}](RowNumber row) mutable {
    const Value id = read_id(row);
    if (id.is_null()) return id;
    if (id.integer() != last_id) {
      last = read(static_cast<RowNumber>(id.integer()));
      last_id = id.integer();
    }
    return last;
  };
  return target;
}

// Gives a table columns of the table that one of its links refers to.
class Borrower {
 public:
  Borrower(Tables& tables, Table& table, std::string_view link)
      : table_(table), link_(table[link]), lender_(table_named(tables, link_.refers_to)) {}

  Borrower& take(Names columns) {
    for (const std::string_view column : columns) take(column, column, lender_[column].meaning);
    return *this;
  }

  Borrower& take(std::string_view column, std::string_view name, std::string_view meaning) {
    if (table_.find(name)) return *this;
    TableColumn& taken = table_.columns.emplace_back(follow(link_, lender_[column]));
    taken.name = name;
    taken.meaning = meaning;
    return *this;
  }

 private:
  Table& table_;
  TableColumn link_;
  const Table& lender_;
};

// The numbers that reports show, beside the ids. A table comes after those that it borrows from.
void add_places(Tables& tables, Table& table) {
  if (table.find("process_id"))
    Borrower(tables, table, "process_id").take("pid", "process", "Its process's pid");
  for (const std::string_view owner : {"thread_id", "device_id", "runtime_id", "counter_id"}) {
    if (table.find(owner)) Borrower(tables, table, owner).take({"process", "process_id"});
  }
  if (table.find("thread_id"))
    Borrower(tables, table, "thread_id").take("tid", "thread", "The system's id for its thread");
  if (table.find("device_id"))
    Borrower(tables, table, "device_id").take("ordinal", "device", "Its GPU's number");
  if (table.find("stream_id"))
    Borrower(tables, table, "stream_id").take("number", "stream", "Its stream's number");
}

void add_borrowed_columns(Tables& tables) {
  for (Table& table : tables) add_places(tables, table);
  const auto borrow = [&](std::string_view table, std::string_view link) {
    return Borrower(tables, table_named(tables, table), link);
  };
  const Names timing = {"start_ns", "end_ns", "duration_ns", "process", "thread"};
  constexpr std::string_view kNetwork = "Its network's GUID";
  borrow("processes", "source_id").take("name", "origin", "Its file");
  borrow("copies", "from_device_id").take("ordinal", "source_device", "The origin's number");
  borrow("copies", "to_device_id")
      .take("ordinal", "destination_device", "The destination's number");
  borrow("samples", "counter_id")
      .take("category", "category", "Its counter's category")
      .take("name", "name", "Its counter's name")
      .take({"unit", "device"});
  borrow("layers", "network_id").take("guid", "network", kNetwork);
  borrow("workloads", "layer_id").take("name", "name", "Its layer's name").take({"network"});
  borrow("inferences", "network_id").take("guid", "network", kNetwork);
  borrow("inferences", "range_id").take(timing);
  borrow("executions", "workload_id").take({"layer_id", "name", "backend", "network"});
  borrow("executions", "range_id").take(timing);
}

// Each name is demangled when it is first read.
void demangle_kernels(const Trace& trace, Table& ops) {
  struct ShownNames {
    StringPool pool;
    std::vector<StringId> by_symbol;
  };
  const Lazy<ShownNames> shown(
      [&trace] { return ShownNames{{}, std::vector<StringId>(trace.strings.size())}; });
  ops.columns[*ops.find("name")].read = [&trace, shown](RowNumber row) {
    const StringId symbol = trace.gpu_ops.name[{row}];
    if (trace.gpu_ops.kind[{row}] != OpKind::kKernel) return Value{trace.strings[symbol]};
    StringId& name = shown->by_symbol[symbol.value];
    if (!name.valid()) name = shown->pool.intern(demangle(trace.strings[symbol]));
    return Value{shown->pool[name]};
  };
}

Table view_of(const Trace& trace, const Table& ops, OpKind kind, std::string_view name,
              std::string_view meaning) {
  Table view(name, meaning, ops.id_count);
  view.columns[kIdColumn].meaning = "Its id in gpu_ops";
  view.has_row = [&trace, kind](RowNumber row) { return trace.gpu_ops.kind[{row}] == kind; };
  for (const std::string_view column :
       {"name", "start_ns", "end_ns", "duration_ns", "process", "device", "stream", "correlation"})
    view.columns.push_back(ops[column]);
  return view;
}

Tables make_views(const Trace& trace, Tables& tables) {
  const Table& ops = table_named(tables, "gpu_ops");
  Table kernels = view_of(trace, ops, OpKind::kKernel, "kernels", "Runs of kernels");
  for (const TableColumn& column : std::span(table_named(tables, "shapes").columns).subspan(1))
    kernels.columns.push_back(follow(ops["shape_id"], column));

  const auto find_copy = [&ids = trace.copies.op](RowNumber row) {
    const GpuOpId* found = std::ranges::lower_bound(ids, GpuOpId{row});
    return found != ids.end() && found->value == row ? Value{found - ids.begin()} : Value{};
  };
  const TableColumn copy{.read = find_copy, .needs = kCopies};
  const auto add_of_copy = [&](Table& view, std::string_view column, std::string_view name) {
    view.columns.emplace_back(follow(copy, table_named(tables, "copies")[column])).name = name;
  };
  Table memcpys = view_of(trace, ops, OpKind::kMemcpy, "memcpys", "Copies of memory");
  add_of_copy(memcpys, "bytes", "bytes");
  add_of_copy(memcpys, "from_memory", "source_memory");
  add_of_copy(memcpys, "to_memory", "destination_memory");
  add_of_copy(memcpys, "source_device", "source_device");
  add_of_copy(memcpys, "destination_device", "destination_device");
  Table memsets = view_of(trace, ops, OpKind::kMemset, "memsets", "Fills of memory");
  add_of_copy(memsets, "bytes", "bytes");
  add_of_copy(memsets, "to_memory", "destination_memory");

  Tables views = {std::move(kernels), std::move(memcpys), std::move(memsets)};
  for (Table& view : views) {
    for (const std::string_view column :
         {"external_id", "launch_id", "process_id", "device_id", "stream_id", "arguments_id"})
      view.columns.push_back(ops[column]);
  }
  return views;
}

}  // namespace

Tables make_catalog(const Trace& trace, bool mangled) {
  Tables tables;
  add_core_tables(trace, tables);
  add_source_tables(trace, tables);
  if (!mangled) demangle_kernels(trace, table_named(tables, "gpu_ops"));
  add_borrowed_columns(tables);
  add_range_work(trace, tables);
  std::ranges::move(make_views(trace, tables), std::back_inserter(tables));
  add_record_tables(trace, tables);

  constexpr auto kFirst = std::to_array<std::string_view>(
      {"kernels", "memcpys", "memsets", "api_calls", "ranges", "range_ops"});
  for (auto place = tables.begin(); const std::string_view name : kFirst) {
    const auto found = std::ranges::find(tables, name, &Table::name);
    std::rotate(place++, found, found + 1);
  }
  return tables;
}

}  // namespace kernlane::sql
