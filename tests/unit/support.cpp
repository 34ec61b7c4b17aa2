#include "support.h"

#include <fcntl.h>

#include <algorithm>
#include <filesystem>
#include <stdexcept>

#include "base/input_file.h"
#include "model/meta.h"

namespace kernlane::test {

std::string Random::bytes(size_t count) {
  std::string text(count, '\0');
  for (char& byte : text) byte = static_cast<char>(below(256));
  return text;
}

std::vector<std::string> describe_rows(const Batch& batch) {
  std::vector<std::string> lines(batch.rows,
                                 batch.table + "@" + std::to_string(batch.source.value));
  for (const BatchColumn& column : batch.columns) {
    for (size_t row = 0; row < batch.rows; ++row) {
      std::string& line = lines[row];
      line += " " + column.info.name + ":" + std::to_string(static_cast<int>(column.info.storage)) +
              "=";
      if (std::ranges::binary_search(column.nulls, row)) line += "null/";
      line += holds_bytes(column.info.storage) ? std::string(column.bytes_at(row))
                                               : std::to_string(column.values[row]);
    }
  }
  return lines;
}

Wanted Collector::wanted(std::string_view table) const {
  return table == meta::Loss::schema.name ? Wanted::everything() : choice;
}

void Collector::consume(const Batch& batch) {
  if (batch.schema == &meta::Loss::schema) {
    for (const auto& loss : Rows<meta::Loss>(batch)) losses[std::string(loss.name)] += loss.count;
  } else {
    for (std::string& line : describe_rows(batch)) rows.push_back(std::move(line));
  }
}

void write_file(const std::string& path, std::string_view bytes) {
  std::filesystem::remove(path);
  const Descriptor file(creat(path.c_str(), 0600));
  if (write_fully(file.get(), bytes) != 0) throw std::runtime_error("cannot write " + path);
}

std::string read_file(const std::string& path) {
  const InputFile file(path, path);
  return file.peek(0, file.size());
}

}  // namespace kernlane::test
