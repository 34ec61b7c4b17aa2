#include "formats/chrome/event_parser.h"

#include <fmt/core.h>
#include <simdjson.h>

#include <algorithm>
#include <deque>

#include "formats/chrome/mender.h"
#include "formats/chrome/numbers.h"

namespace kernlane::chrome {
namespace {

namespace json = simdjson::ondemand;

static_assert(kParserPadding >= simdjson::SIMDJSON_PADDING);

void append_quoted(std::string_view content, std::string& text) {
  text += '"';
  for (const char letter : content) {
    if (letter == '"' || letter == '\\') text += '\\';
    if (static_cast<uint8_t>(letter) < ' ') {
      text += fmt::format("\\u{:04x}", static_cast<int>(letter));
    } else {
      text += letter;
    }
  }
  text += '"';
}

Value* place_for(std::string_view key, RawEvent& event) {
  if (key == "ph") return &event.phase;
  if (key == "ts") return &event.time;
  if (key == "cat") return &event.category;
  if (key == "pid") return &event.pid;
  if (key == "tid") return &event.tid;
  if (key == "dur") return &event.duration;
  if (key == "name") return &event.name;
  return key == "id" || key == "id2" ? &event.id : nullptr;
}

// Keys are short and hardly ever escaped, so they are used where they lie.
bool read_key(json::field& field, std::string_view& key) {
  const char* const start = field.key().raw();
  const char* end = start;
  while (*end != '"' && *end != '\\') ++end;
  key = {start, end};
  return *end == '"' || !field.unescaped_key().get(key);
}

// The token of a number or a literal has the spaces after it.
bool read_word(json::value& value, json::json_type type, Value& into) {
  const std::string_view token = value.raw_json_token();
  size_t length = 0;
  if (type == json::json_type::number) {
    length = number_length(token);
  } else {
    for (const std::string_view literal : {"true", "false", "null"})
      length = token.starts_with(literal) ? literal.size() : length;
  }
  into = {{token.data(), length},
          type == json::json_type::number ? ArgumentKind::kNumber : ArgumentKind::kJson};
  return length != 0 && skip_spaces(token, length) == token.size();
}

}  // namespace

// Every value is checked, wanted or not, so that all commands count the same repairs.
class EventParser::Walk {
 public:
  explicit Walk(bool keeps_nested) : keeps_nested_(keeps_nested) {}

  bool parse(std::string_view text, const Visit& visit) {
    json::document document;
    json::array events;
    if (parser_.iterate(text.data(), text.size(), text.size() + kParserPadding).get(document) ||
        document.get_array().get(events))
      return false;
    for (auto element : events) {
      json::object object;
      if (element.get_object().get(object) || !read_event(object)) return false;
      visit(event_);
    }
    return document.current_location().error() == simdjson::OUT_OF_BOUNDS;
  }

 private:
  // Calls visit(key, value) until it returns false.
  template <class Visitor>
  static bool for_each_member(json::object& object, const Visitor& visit) {
    for (auto result : object) {
      json::field field;
      std::string_view key;
      if (std::move(result).get(field) || !read_key(field, key) || !visit(key, field.value()))
        return false;
    }
    return true;
  }

  bool read_event(json::object& object) {
    event_ = {.arguments = std::move(event_.arguments)};
    event_.arguments.clear();
    nested_used_ = 0;
    return for_each_member(object, [&](std::string_view key, json::value& value) {
      Value unwanted;
      if (Value* place = place_for(key, event_)) {
        const bool is_valid = read(value, 1, true, *place);
        if (place->kind == ArgumentKind::kJson && place->text == "null") *place = {};
        return is_valid;
      }
      json::object arguments;
      if (key != "args" || !value.raw_json_token().starts_with('{'))
        return read(value, 1, false, unwanted);
      return !value.get_object().get(arguments) &&
             for_each_member(arguments, [&](std::string_view name, json::value& argument) {
               return read(argument, 2, keeps_nested_ || name == "grid" || name == "block",
                           event_.arguments.emplace_back(Member{name, {}}).value);
             });
    });
  }

  bool read(json::value& value, size_t depth, bool keeps_nested, Value& into) {
    json::json_type type = json::json_type::null;
    if (value.type().get(type)) return false;
    if (type == json::json_type::string) return !value.get_string().get(into.text);
    if (type != json::json_type::array && type != json::json_type::object)
      return read_word(value, type, into);
    into.kind = ArgumentKind::kJson;
    if (!keeps_nested) return write(value, depth, nullptr);
    if (nested_used_ == nested_.size()) nested_.emplace_back();
    std::string& text = nested_[nested_used_++];
    text.clear();
    const bool is_valid = write(value, depth, &text);
    into.text = text;
    return is_valid;
  }

  // Appends the value to `text`, if there is one, in a form that no editor's habits change.
  bool write(json::value& value, size_t depth, std::string* text) {
    json::json_type type = json::json_type::null;
    if (value.type().get(type)) return false;
    if (type == json::json_type::array)
      return depth < kDeepestNesting && write_array(value, depth + 1, text);
    if (type == json::json_type::object)
      return depth < kDeepestNesting && write_object(value, depth + 1, text);
    Value scalar;
    if (!read(value, depth, false, scalar)) return false;
    if (text == nullptr) return true;
    if (scalar.kind == ArgumentKind::kText) append_quoted(scalar.text, *text);
    if (scalar.kind == ArgumentKind::kNumber) append_number(scalar.text, *text);
    if (scalar.kind == ArgumentKind::kJson) *text += scalar.text;
    return true;
  }

  bool write_array(json::value& value, size_t depth, std::string* text) {
    json::array array;
    if (value.get_array().get(array)) return false;
    if (text != nullptr) *text += '[';
    for (bool is_first = true; auto result : array) {
      if (text != nullptr && !std::exchange(is_first, false)) *text += ',';
      json::value element;
      if (std::move(result).get(element) || !write(element, depth, text)) return false;
    }
    if (text != nullptr) *text += ']';
    return true;
  }

  bool write_object(json::value& value, size_t depth, std::string* text) {
    json::object object;
    std::vector<std::string> members;
    const auto add = [&](std::string_view key, json::value& inner) {
      if (text == nullptr) return write(inner, depth, nullptr);
      append_quoted(key, members.emplace_back());
      return write(inner, depth, &(members.back() += ':'));
    };
    if (value.get_object().get(object) || !for_each_member(object, add)) return false;
    if (text == nullptr) return true;
    std::ranges::sort(members);
    *text += '{';
    for (const std::string& member : members)
      text->append(&member == members.data() ? "" : ",") += member;
    *text += '}';
    return true;
  }

  bool keeps_nested_;
  json::parser parser_;
  RawEvent event_;
  std::deque<std::string> nested_;
  size_t nested_used_ = 0;
};

EventParser::EventParser(bool keeps_nested) : walk_(std::make_unique<Walk>(keeps_nested)) {}
EventParser::EventParser(EventParser&&) noexcept = default;
EventParser& EventParser::operator=(EventParser&&) noexcept = default;
EventParser::~EventParser() = default;

bool EventParser::parse(std::string_view array, const Visit& visit) {
  return walk_->parse(array, visit);
}

bool EventParser::parse_one(std::string_view object, const Visit& visit) {
  wrapped_.assign("[").append(object).append("]").append(kParserPadding, ' ');
  return parse({wrapped_.data(), object.size() + 2}, visit);
}

}  // namespace kernlane::chrome
