#pragma once

#include "kernlane/trace.h"
#include "result/table.h"

namespace kernlane::v1 {

struct Table::Data {
  // `owner` keeps alive what the table points into.
  Data(ResultTable made, std::shared_ptr<const void> kept)
      : owner(std::move(kept)), table(std::move(made)) {
    for (const Field& field : table.fields) columns.emplace_back(field.key);
  }

  std::shared_ptr<const void> owner;
  ResultTable table;
  std::vector<std::string> columns;
};

}  // namespace kernlane::v1
