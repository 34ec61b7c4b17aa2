#pragma once

// Opens a trace of any format, reads its tables, runs reports, and writes it in another format.
// docs/library.md is the manual.

#include <chrono>
#include <filesystem>
#include <memory>
#include <optional>
#include <string_view>

#include "kernlane/common.h"

namespace KERNLANE_NAMESPACE {

// The result of a report or a query. It is cheap to copy, and outlives its Trace.
class Table {
 public:
  struct Data;
  explicit Table(std::shared_ptr<const Data> data) : data_(std::move(data)) {}

  class Row {
   public:
    // Each throws Error if there is no such column, and the typed ones if its value is of another
    // type or is NULL. real() takes integers too.
    Value operator[](std::string_view column) const;
    int64_t integer(std::string_view column) const;
    double real(std::string_view column) const;
    std::string text(std::string_view column) const;
    bool is_null(std::string_view column) const { return (*this)[column].index() == 0; }
    std::vector<Value> values() const { return values_; }

   private:
    friend class Table;
    std::shared_ptr<const Data> data_;
    std::vector<Value> values_;
  };

  class Iterator {
   public:
    using value_type = Row;
    using difference_type = std::ptrdiff_t;

    Iterator() = default;
    Iterator(const Table* table, size_t row) : table_(table), row_(row) {}
    Row operator*() const { return (*table_)[row_]; }
    Iterator& operator++() {
      ++row_;
      return *this;
    }
    Iterator operator++(int) { return {table_, row_++}; }
    bool operator==(const Iterator&) const = default;

   private:
    const Table* table_ = nullptr;
    size_t row_ = 0;
  };

  // As in CSV and JSON.
  const std::vector<std::string>& columns() const;
  size_t size() const;
  bool empty() const { return size() == 0; }
  Row operator[](size_t row) const;
  Iterator begin() const { return {this, 0}; }
  Iterator end() const { return {this, size()}; }

  // `format` is table, csv, json or markdown.
  std::string to_string(std::string_view format = "table") const;

 private:
  std::shared_ptr<const Data> data_;
};

// The command line's filters. They lie behind a pointer, so that more can come.
class Options {
 public:
  Options();
  Options(const Options& other);
  Options& operator=(const Options& other);
  ~Options();

  // From the trace's start.
  Options& from(std::chrono::nanoseconds time);
  Options& to(std::chrono::nanoseconds time);
  // Each call adds one.
  Options& device(uint32_t number);
  Options& stream(uint32_t number);
  Options& process(std::string id_or_file);
  // process, thread, device, stream or shape.
  Options& by(std::string_view key);

  Options& name(std::string pattern);
  Options& range(std::string name);
  Options& top(size_t rows);
  Options& mangled(bool keeps = true);
  // For Trace::write(): replace a file that exists.
  Options& force(bool replaces = true);

 private:
  friend class Trace;
  struct State;
  std::unique_ptr<State> state_;
};

// Files or folders, read as one trace. Each call reads the columns that it needs from them, so they
// must stay as they are. One thread at a time may use a Trace.
class Trace {
 public:
  static Trace open(const std::filesystem::path& path);
  static Trace open_all(const std::vector<std::filesystem::path>& paths);

  Trace(Trace&&) noexcept;
  Trace& operator=(Trace&&) noexcept;
  ~Trace();

  static std::vector<std::string> report_names();
  // An option that means nothing for the report is an error.
  Table report(std::string_view name, const Options& options = {}) const;
  // Whatever was dropped or repaired. See it before trusting a number.
  Table losses() const { return report("losses"); }

  // The tables that `kernlane query --schema` lists.
  static std::vector<std::string> table_names();
  Table table(std::string_view name) const;
  Table query(std::string_view sql) const;

  // As `kernlane convert` does, with from(), to(), mangled() and force(). Returns its warnings.
  std::vector<std::string> write(const std::filesystem::path& path,
                                 const Options& options = {}) const;

  // What reading has had to say so far, such as of a file in a folder that did not open.
  const std::vector<std::string>& warnings() const;

 private:
  struct State;
  explicit Trace(std::unique_ptr<State> state);
  std::unique_ptr<State> state_;
};

}  // namespace KERNLANE_NAMESPACE
