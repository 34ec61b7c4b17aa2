#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/core_tables.h"

namespace kernlane::chrome {

// A JSON value: a string's content, a number's digits, or any other value as compact JSON.
struct Value {
  std::string_view text;
  ArgumentKind kind = ArgumentKind::kText;
};

struct Member {
  std::string_view key;
  Value value;
};

// One event as the file has it. What it lacks is empty.
struct RawEvent {
  Value phase;
  Value category;
  Value name;
  Value pid;
  Value tid;
  Value time;
  Value duration;
  Value id;
  std::vector<Member> arguments;
};

// How much room parse() needs after its text. It may read it.
inline constexpr size_t kParserPadding = 64;

class EventParser {
 public:
  using Visit = std::function<void(RawEvent&)>;

  // Without `keeps_nested`, arguments that are arrays or objects are checked but come empty, all
  // but a launch's grid and block.
  explicit EventParser(bool keeps_nested);
  EventParser(EventParser&&) noexcept;
  EventParser& operator=(EventParser&&) noexcept;
  ~EventParser();

  // Returns false, perhaps after some visits, unless all of `array` is a valid array of objects.
  bool parse(std::string_view array, const Visit& visit);
  // The same for one object, which needs no padding.
  bool parse_one(std::string_view object, const Visit& visit);

 private:
  class Walk;
  std::unique_ptr<Walk> walk_;
  std::string wrapped_;
};

}  // namespace kernlane::chrome
