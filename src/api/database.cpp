#include "kernlane/database.h"

#include <fcntl.h>
#include <fmt/core.h>

#include "api/bound_table.h"
#include "api/failure.h"
#include "base/descriptor.h"
#include "formats/nvprof/layout.h"

namespace kernlane::v1 {
namespace detail {

class Cursor {
 public:
  Cursor(Connection& connection, const TableInfo& table, Selection selection)
      : connection_(connection.shared_from_this()),
        table_(connection.bound(table)),
        selection_(std::move(selection)),
        statement_(table_.select(selection_)) {}

  bool fetch(void* record) {
    if (statement_ && !statement_->step()) statement_.reset();
    if (statement_) table_.read(*statement_, record);
    return statement_ != nullptr;
  }

 private:
  std::shared_ptr<Connection> connection_;
  BoundTable& table_;
  Selection selection_;  // The statement points into it.
  std::unique_ptr<Statement> statement_;
};

namespace {

// For use while another failure is on its way. Closing the file rolls back at the latest.
bool try_rollback(Connection& connection, uint64_t serial) noexcept {
  try {
    connection.rollback(serial);
    return true;
  } catch (...) {
    return false;
  }
}

template <class Work>
void all_or_none(Connection& connection, const Work& work) {
  const uint64_t serial = connection.begin();
  try {
    work();
    connection.commit(serial);
  } catch (...) {
    try_rollback(connection, serial);
    throw;
  }
}

}  // namespace

void write(Connection& connection, Write how, const TableInfo& table, void* records, size_t count) {
  BoundTable& bound = connection.bound(table);
  if (count == 1) return bound.write(how, records);
  all_or_none(connection, [&] {
    for (size_t index = 0; index < count; ++index)
      bound.write(how, static_cast<char*>(records) + (index * table.record_size));
  });
}

Standing standing(Connection& connection, const TableInfo& table, const void* record) {
  return connection.bound(table).standing(record);
}

std::shared_ptr<Cursor> select(Connection& connection, const TableInfo& table,
                               const Selection& selection) {
  return std::make_shared<Cursor>(connection, table, selection);
}

bool fetch(Cursor& cursor, void* record) { return cursor.fetch(record); }

size_t count(Connection& connection, const TableInfo& table) {
  return connection.bound(table).count();
}

bool has_table(Connection& connection, const TableInfo& table) {
  return connection.bound(table).is_present();
}

}  // namespace detail

namespace {

using detail::Connection;

std::shared_ptr<Connection> create_with(const std::filesystem::path& path,
                                        const std::vector<std::string>& statements) {
  if (!Descriptor(::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666)).valid())
    fail(path.string(), "cannot create it: " + system_message(errno),
         "Choose a new name in a folder that can be written");
  try {
    auto connection = std::make_shared<Connection>(path, Database::Access::kReadWrite);
    detail::all_or_none(*connection, [&] {
      for (const std::string& statement : statements) connection->run(statement);
    });
    return connection;
  } catch (...) {
    std::error_code ignored;
    std::filesystem::remove(path, ignored);
    throw;
  }
}

}  // namespace

Connection& Records::connection() const {
  if (!connection_)
    fail("database", "this transaction has ended, or the object was moved from",
         "Use the Database itself");
  if (serial_ != 0 && !connection_->stands(serial_))
    fail(connection_->path(), "the transaction was rolled back", "Begin another");
  return *connection_;
}

std::optional<std::string> Records::find_string(StringId id) const {
  std::optional<records::StringTable> found = find<records::StringTable>(id.id);
  return found ? std::optional(std::move(found->value)) : std::nullopt;
}

std::optional<StringId> Records::find_string(std::string_view value) const {
  const auto found =
      first_of(select<records::StringTable>({"value", std::string(value), std::string(value)}));
  return found ? std::optional(StringId{found->_id_}) : std::nullopt;
}

StringId Records::intern(std::string_view value) {
  if (const std::optional<StringId> found = find_string(value)) return *found;
  return {insert(records::StringTable{.value = std::string(value)})._id_};
}

int Records::version() const {
  const auto first = first_of(scan<records::Version>());
  return first ? static_cast<int>(first->version) : 0;
}

Transaction Records::transaction() { return Transaction(connection().shared_from_this()); }

Transaction::Transaction(std::shared_ptr<Connection> connection) : Records(std::move(connection)) {
  serial_ = connection_->begin();
}

Transaction::~Transaction() {
  if (connection_) detail::try_rollback(*connection_, serial_);
}

void Transaction::commit() {
  connection().commit(serial_);
  connection_.reset();
}

void Transaction::rollback() {
  if (connection_) connection_->rollback(serial_);
  connection_.reset();
}

Database Database::create(const std::filesystem::path& path, int version) {
  if (version < nvprof::kOldestWrittenVersion || version > nvprof::kNewestVersion) {
    fail(path.string(), fmt::format("cannot create Version {}", version),
         fmt::format("Give {} to {}, or use create_like()", nvprof::kOldestWrittenVersion,
                     nvprof::kNewestVersion));
  }
  std::vector<std::string> statements = nvprof::table_statements(version);
  std::ranges::move(nvprof::index_statements(version), std::back_inserter(statements));
  return Database(create_with(path, statements));
}

Database Database::create_like(const std::filesystem::path& path, const Database& model) {
  std::vector<std::string> statements;
  for (detail::Statement schema(model.connection(),
                                "SELECT sql FROM sqlite_master WHERE type IN ('table', 'index') "
                                "AND name NOT LIKE 'sqlite%' ORDER BY type DESC, rowid",
                                "");
       schema.step();)
    statements.push_back(std::get<std::string>(schema.value(0)));
  if (const int version = model.version(); version != 0)
    statements.push_back(fmt::format("INSERT INTO Version VALUES({})", version));
  if (model.find_string(StringId{0}))
    statements.push_back(fmt::format("INSERT INTO StringTable VALUES(0, '{}')", nvprof::kNoName));
  return Database(create_with(path, statements));
}

Database Database::open(const std::filesystem::path& path, Access access) {
  auto connection = std::make_shared<Connection>(path, access);
  if (!detail::Statement(
           *connection,
           fmt::format(
               "SELECT 1 FROM sqlite_master WHERE name = 'StringTable' OR (name LIKE '{}%' AND "
               "NOT EXISTS (SELECT 1 FROM sqlite_master WHERE name = 'StringIds'))",
               nvprof::kTablePrefix),
           "")
           .step()) {
    fail(path.string(), "this database is not an nvprof profile",
         "Open other traces with Trace::open()");
  }
  return Database(std::move(connection));
}

void Database::on_statement(StatementHook hook) { connection().hook = std::move(hook); }

void Database::set_lock_wait(std::chrono::milliseconds wait) { connection().set_lock_wait(wait); }

}  // namespace kernlane::v1
