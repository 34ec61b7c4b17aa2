#pragma once

// These tests use the public headers alone, and SQLite itself as the witness.

#include <gtest/gtest.h>
#include <kernlane/kernlane.h>

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

namespace library_test {

class InFolder : public testing::Test {
 protected:
  void SetUp() override;
  void TearDown() override;

  std::filesystem::path folder;
  std::filesystem::path path;
};

// Skips if the corpus is missing, and fails instead in CI.
class WithCorpus : public InFolder {
 protected:
  void SetUp() override;

  std::filesystem::path corpus;
};

// Each row as SQLite quotes its values.
std::vector<std::string> rows_of(const std::filesystem::path& database, const std::string& sql);

// The text of the kernlane::Error that it throws, or empty.
std::string error_of(const std::function<void()>& call);
bool has(const std::string& text, std::string_view part);

}  // namespace library_test
