#include "well_formed.h"

#include <simdjson.h>

#include <stdexcept>
#include <string>

namespace kernlane::fuzz {

void require_json(std::string_view text) {
  static simdjson::dom::parser parser;
  if (const simdjson::error_code error = parser.parse(text.data(), text.size()).error())
    throw std::logic_error(simdjson::error_message(error) + ("\n" + std::string(text)));
}

}  // namespace kernlane::fuzz
