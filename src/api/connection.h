#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "kernlane/database.h"

struct sqlite3;
struct sqlite3_stmt;

namespace kernlane::sqlite {
class Database;
}

namespace kernlane::v1::detail {

class BoundTable;

// A prepared statement. Its failures name the file and `subject`.
class Statement {
 public:
  Statement(Connection& connection, const std::string& sql, std::string subject);

  // Arguments count from 0. Bytes are not copied, and must last until reset().
  void bind(int place, int64_t value);
  void bind_text(int place, std::string_view text);
  void bind_blob(int place, const Blob& blob);
  void bind(int place, const Value& value);

  // Returns whether there is a row. If there is none, or it fails, it is ready for another use.
  bool step();
  void reset();

  int64_t integer(int column) const;
  std::span<const uint8_t> bytes(int column) const;
  Value value(int column) const;

 private:
  struct Finalize {
    void operator()(sqlite3_stmt* statement) const;
  };

  template <class Make>
  void remember(int place, const Make& make);

  Connection& connection_;
  std::string subject_;
  std::unique_ptr<sqlite3_stmt, Finalize> statement_;
  std::vector<Value> arguments_;  // Only for the hook.
  bool has_started_ = false;
};

// An open profile, and its transactions.
class Connection : public std::enable_shared_from_this<Connection> {
 public:
  Connection(std::string path, Database::Access access);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection();

  const std::string& path() const { return path_; }
  // Tells this connection's records from another's.
  uint64_t identity() const { return identity_; }
  BoundTable& bound(const TableInfo& table);

  void run(const std::string& sql);
  int64_t last_row_id() const;
  void set_lock_wait(std::chrono::milliseconds wait);

  // A transaction goes by a serial number, as does each change made in it.
  uint64_t begin();
  void commit(uint64_t serial);
  void rollback(uint64_t serial);
  uint64_t serial_of_change() const { return open_.empty() ? kLasting : open_.back(); }
  bool stands(uint64_t serial) const;
  bool may_be_undone(uint64_t serial) const {
    return !open_.empty() && serial >= open_.front() && stands(serial);
  }
  static constexpr uint64_t kLasting = 1;

  Database::StatementHook hook;

 private:
  friend class Statement;
  struct Close {
    void operator()(sqlite3* handle) const;
  };

  int connect(const std::string& path, int flags);
  [[noreturn]] void fail_with(int status, std::string_view subject);
  void forget_from(uint64_t serial);

  std::string path_;
  uint64_t identity_;
  std::unique_ptr<sqlite::Database> recovered_;
  std::unique_ptr<sqlite3, Close> handle_;
  std::map<const TableInfo*, std::unique_ptr<BoundTable>> tables_;
  std::vector<uint64_t> open_;
  uint64_t last_serial_ = kLasting;
  std::map<uint64_t, uint64_t> undone_;  // From a first serial to a last.
};

}  // namespace kernlane::v1::detail
