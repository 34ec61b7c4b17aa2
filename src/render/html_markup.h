#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <string>
#include <string_view>

#include "base/time.h"

namespace kernlane {

// HTML and SVG, built so that text can never become markup: tags and the names of attributes are
// literals, and all else is escaped. It has no `style` attributes, which a strict policy refuses.
class Markup {
 public:
  // A file has no other pages to link to.
  enum class For : uint8_t { kViewer, kFile };

  struct Literal {
    consteval Literal(const char* literal) : text(literal) {}
    std::string_view text;
  };
  // One with an empty value is left out.
  struct Attribute {
    Attribute(Literal key, std::string_view text) : name(key.text), value(text) {}
    Attribute(Literal key, double number);
    std::string_view name;
    std::string value;
  };
  using Attributes = std::initializer_list<Attribute>;
  using Body = std::function<void()>;

  explicit Markup(For reader) : reader_(reader) {}

  void element(Literal tag, Attributes attributes, const Body& body);
  void element(Literal tag, Attributes attributes, std::string_view content = {});
  // In the viewer, a link to one of its pages. In a file, or without a place, only the body.
  void link(std::string_view place, const Body& body);
  // Cut after some thousands of bytes, so that no name can swell a page.
  void text(std::string_view content);
  // A sentence of the command line's, whose `quoted commands` become code.
  void prose(std::string_view sentence);

  bool is_for_viewer() const { return reader_ == For::kViewer; }
  const std::string& str() const { return text_; }

 private:
  void escape(std::string_view content);

  For reader_;
  std::string text_;
};

// The start of a text, cut between characters if it has more than `most` bytes.
std::string abridged(std::string_view text, size_t most);

// Places in the viewer. Times count from the trace's start. The timeline shows `time` with a
// margin, and selects the record or, without one, the time.
std::string timeline_place(TimeSpan time, std::string_view record = {});
std::string named_place(std::string_view page, std::string_view name);

}  // namespace kernlane
