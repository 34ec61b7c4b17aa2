#pragma once

// Reads and edits nvprof's profiles through typed records. docs/library.md is the manual.

#include <chrono>
#include <filesystem>
#include <functional>
#include <iterator>
#include <memory>
#include <optional>
#include <ranges>

#include "kernlane/records.h"

namespace KERNLANE_NAMESPACE {

namespace detail {

class Connection;
class Cursor;

enum class Write : uint8_t { kInsert, kCopy, kUpdate, kSave, kErase };
enum class Standing : uint8_t { kUnstored, kStored, kDeleted };

// Records whose `column` is from `low` to `high`; all, if it is empty.
struct Selection {
  std::string_view column{};
  Value low{};
  Value high{};
};

void write(Connection& connection, Write how, const TableInfo& table, void* records, size_t count);
Standing standing(Connection& connection, const TableInfo& table, const void* record);
std::shared_ptr<Cursor> select(Connection& connection, const TableInfo& table,
                               const Selection& selection);
bool fetch(Cursor& cursor, void* record);
size_t count(Connection& connection, const TableInfo& table);
bool has_table(Connection& connection, const TableInfo& table);

}  // namespace detail

// Records that are read as they are asked for, once.
template <Record T>
class Scan : public std::ranges::view_interface<Scan<T>> {
 public:
  class Iterator {
   public:
    using value_type = T;
    using difference_type = std::ptrdiff_t;

    Iterator() = default;
    explicit Iterator(std::shared_ptr<detail::Cursor> cursor) : cursor_(std::move(cursor)) {
      ++*this;
    }

    T& operator*() const { return record_; }
    T* operator->() const { return &record_; }
    Iterator& operator++() {
      if (!detail::fetch(*cursor_, &record_)) cursor_.reset();
      return *this;
    }
    void operator++(int) { ++*this; }
    bool operator==(std::default_sentinel_t /*end*/) const { return !cursor_; }

   private:
    std::shared_ptr<detail::Cursor> cursor_;
    mutable T record_;
  };

  explicit Scan(std::shared_ptr<detail::Cursor> cursor) : cursor_(std::move(cursor)) {}

  Iterator begin() const { return Iterator(cursor_); }
  std::default_sentinel_t end() const { return {}; }

  std::vector<T> to_vector() const {
    std::vector<T> all;
    for (const T& record : *this) all.push_back(record);
    return all;
  }

 private:
  std::shared_ptr<detail::Cursor> cursor_;
};

class Transaction;

// The calls of a Database and of a Transaction. One thread at a time may use them.
class Records {
 public:
  // Gives the record its `_id_`. One that is stored already, here or elsewhere, is an error.
  template <Record T>
  void insert(T& record) {
    detail::write(connection(), detail::Write::kInsert, T::table(), &record, 1);
  }
  template <Record T>
  T insert(T&& record) {
    insert(record);
    return std::forward<T>(record);
  }
  // All or none, and much faster than one by one outside a transaction.
  template <std::ranges::contiguous_range Range>
    requires Record<std::remove_reference_t<std::ranges::range_reference_t<Range>>>
  void insert_all(Range&& records) {
    detail::write(connection(), detail::Write::kInsert, std::ranges::range_value_t<Range>::table(),
                  std::ranges::data(records), std::ranges::size(records));
  }
  // Stores a record under the `_id_` that it has, as when it comes from another profile or JSON.
  template <Record T>
  T copy(T record) {
    detail::write(connection(), detail::Write::kCopy, T::table(), &record, 1);
    return record;
  }
  // A record that is deleted, or is not stored here, is an error. So it is for erase().
  template <Record T>
  void update(T& record) {
    detail::write(connection(), detail::Write::kUpdate, T::table(), &record, 1);
  }
  // Updates a stored record, and inserts any other.
  template <Record T>
  void save(T& record) {
    detail::write(connection(), detail::Write::kSave, T::table(), &record, 1);
  }
  template <Record T>
  void erase(T& record) {
    detail::write(connection(), detail::Write::kErase, T::table(), &record, 1);
  }

  template <Record T>
  bool exists(const T& record) const {
    return detail::standing(connection(), T::table(), &record) == detail::Standing::kStored;
  }
  template <Record T>
  bool is_deleted(const T& record) const {
    return detail::standing(connection(), T::table(), &record) == detail::Standing::kDeleted;
  }

  template <Record T>
  std::optional<T> find(int64_t id) const {
    return first_of(select<T>({"_id_", id, id}));
  }
  template <Record T>
    requires(T::kIndex == "correlationId")
  std::vector<T> find_by_correlation(uint32_t id) const {
    return select<T>({T::kIndex, int64_t{id}, int64_t{id}}).to_vector();
  }
  template <Record T>
    requires(T::kIndex == "timestamp")
  std::vector<T> find_by_timestamp(int64_t time) const {
    return between<T>(time, time).to_vector();
  }
  template <Record T>
    requires(T::kIndex == "start")
  std::vector<T> find_by_start(int64_t time) const {
    return between<T>(time, time).to_vector();
  }

  // In the order of `_id_`. A table that the file lacks is empty.
  template <Record T>
  Scan<T> scan() const {
    return select<T>({});
  }
  // Those whose timestamp or start is from `first` to `last`, in that order.
  template <Record T>
    requires(T::kIndex == "timestamp" || T::kIndex == "start")
  Scan<T> between(int64_t first, int64_t last) const {
    return select<T>({T::kIndex, first, last});
  }
  template <Record T>
  size_t count() const {
    return detail::count(connection(), T::table());
  }
  // Older Versions lack some tables.
  template <Record T>
  bool has_table() const {
    return detail::has_table(connection(), T::table());
  }

  std::optional<std::string> find_string(StringId id) const;
  std::optional<StringId> find_string(std::string_view value) const;
  // Finds the string, or adds it.
  StringId intern(std::string_view value);

  // 0 if the file does not say.
  int version() const;

  // Transactions nest, and must end in the reverse order.
  [[nodiscard]] Transaction transaction();

 protected:
  explicit Records(std::shared_ptr<detail::Connection> connection)
      : connection_(std::move(connection)) {}
  // Throws if this was moved from, or is a transaction that has ended.
  detail::Connection& connection() const;

  std::shared_ptr<detail::Connection> connection_;
  uint64_t serial_ = 0;  // A transaction's.

 private:
  template <Record T>
  Scan<T> select(const detail::Selection& selection) const {
    return Scan<T>(detail::select(connection(), T::table(), selection));
  }
  template <Record T>
  static std::optional<T> first_of(const Scan<T>& scan) {
    const auto first = scan.begin();
    return first == scan.end() ? std::nullopt : std::optional(std::move(*first));
  }
};

// Rolls back unless it is committed. While it lasts, the Database's own calls are part of it.
class Transaction : public Records {
 public:
  Transaction(Transaction&&) noexcept = default;
  Transaction& operator=(Transaction&&) = delete;
  ~Transaction();

  void commit();
  void rollback();

 private:
  friend class Records;
  explicit Transaction(std::shared_ptr<detail::Connection> connection);
};

class Database : public Records {
 public:
  enum class Access : uint8_t { kReadOnly, kReadWrite };
  using StatementHook = std::function<void(std::string_view sql, std::span<const Value> arguments)>;

  // With every table and index of a Version from 11 to 28. The file must not exist.
  static Database create(const std::filesystem::path& path, int version = 26);
  // With the tables, indexes and Version of another profile, of any Version.
  static Database create_like(const std::filesystem::path& path, const Database& model);
  static Database open(const std::filesystem::path& path, Access access = Access::kReadOnly);

  // Called before each statement runs. An empty hook removes it.
  void on_statement(StatementHook hook);
  // How long a call waits for another program's lock before it fails. The default is a second.
  void set_lock_wait(std::chrono::milliseconds wait);

 private:
  using Records::Records;
};

}  // namespace KERNLANE_NAMESPACE
