#pragma once

// What the page can ask of the server, apart from how it travels.

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "result/table.h"
#include "view/json.h"

namespace kernlane::view {

class Session;

// Becomes a reply of this status, whose message the page shows. UsageError is a 400, and Error a
// 422.
class HttpError : public std::runtime_error {
 public:
  HttpError(int code, const std::string& message) : std::runtime_error(message), status(code) {}
  int status;
};
[[noreturn]] void bad_request(const std::string& message);
[[noreturn]] void not_found(const std::string& message);

// A request's parameters. One that is malformed, or required and missing, is a 400.
class Request {
 public:
  using Parameters = std::multimap<std::string, std::string, std::less<>>;

  explicit Request(Parameters parameters) : parameters_(std::move(parameters)) {}

  bool has(std::string_view name) const { return parameters_.contains(name); }
  std::string text(std::string_view name) const;
  std::optional<std::string> optional_text(std::string_view name) const;
  // Every value of a parameter that may be repeated.
  std::vector<std::string> texts(std::string_view name) const;

  int64_t integer(std::string_view name, int64_t least = INT64_MIN, int64_t most = INT64_MAX) const;
  std::optional<int64_t> optional_integer(std::string_view name, int64_t least = INT64_MIN,
                                          int64_t most = INT64_MAX) const;
  // "1,2,3". None if it is missing or empty.
  std::vector<int64_t> integers(std::string_view name, int64_t least = INT64_MIN,
                                int64_t most = INT64_MAX) const;
  // Finite.
  double number(std::string_view name) const;
  // "1" or "0". False if it is missing.
  bool flag(std::string_view name) const { return optional_integer(name, 0, 1) == 1; }

 private:
  Parameters parameters_;
};

struct Reply {
  std::string content_type;
  std::string body;

  static Reply json(Json& written) { return {"application/json", written.take()}; }
  static Reply bytes(std::string bytes) { return {"application/octet-stream", std::move(bytes)}; }
  static Reply table(const ResultTable& table);
  static Reply document(const Document& document);
};

class Routes {
 public:
  // Handlers run on several threads at once.
  using Handler = std::function<Reply(const Session&, const Request&)>;

  // The page's getJson("timeline/tracks") reaches get("timeline/tracks", …).
  void get(std::string path, Handler handler) { handlers_[std::move(path)] = std::move(handler); }
  // Null if there is none.
  const Handler* find(std::string_view path) const;

 private:
  std::map<std::string, Handler, std::less<>> handlers_;
};

}  // namespace kernlane::view
